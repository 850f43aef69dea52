// The agents of a fault run, and what is done to them. Every fault is counted only once it has struck.
import { appendFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type AgentEvent, ownFile } from "../support/agent/log";
import { call, isListening } from "../support/herdr/wire";
import type { Job, PaneHandle, Result, World } from "../support/world";
import { composerOf, type Draft, holds } from "./audit";
import type { Strike } from "./plan";

class Tally extends Map<string, number> {
  add(what: string, count = 1): void {
    this.set(what, (this.get(what) ?? 0) + count);
  }
}

/** A pane's shell notes every line that is no command, such as a mission that was typed into it. */
const SHELL_TRAP = `trap 'case $BASH_COMMAND in *mission-[0-9]*) echo "$BASH_COMMAND" >>~/shell-lines ;; esac' DEBUG\n`;

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

export class Fleet {
  readonly struck = new Tally();
  /** What the binaries answered. */
  readonly answers = new Tally();
  readonly drafts: Draft[] = [];
  /** The restart or handoff that is under way. */
  upheaval: Promise<unknown> | null = null;
  /** How many dispatchers are running at each agent. */
  private readonly dispatchers = new Tally();
  private readonly pending = new Map<string, Draft>();
  private readonly events: AgentEvent[] = [];
  private logOffset = 0;

  constructor(
    readonly w: World,
    readonly names: string[],
    /** A file for every command and fault, to chase a count to its cause. */
    private readonly trace?: string,
  ) {}

  async start(): Promise<void> {
    const { w } = this;
    w.write(".bashrc", w.read(".bashrc") + SHELL_TRAP);
    for (const name of this.names) {
      w.write(`${name}/README.md`, "");
      await w.must(["create_session.sh", name, "--backend", name.replace(/-.*/, ""), "--cwd", w.path(name)]);
    }
    w.env.HERDR_SESSION = w.session;
  }

  /** The agents' own log. Only its new lines are parsed. */
  log(): AgentEvent[] {
    const bytes = readFileSync(ownFile(this.w.home, "log.jsonl")).subarray(this.logOffset);
    const whole = bytes.subarray(0, bytes.lastIndexOf(10) + 1);
    this.logOffset += whole.length;
    for (const line of whole.toString().split("\n")) if (line) this.events.push(JSON.parse(line));
    return this.events;
  }

  savedDrafts(): string {
    const folder = join(this.w.state, ".drover/drafts");
    const files = existsSync(folder) ? readdirSync(folder).filter((file) => file.endsWith(".txt")) : [];
    return files.map((file) => this.w.read(join(folder, file))).join("");
  }

  shellLines(): string[] {
    return existsSync(this.w.path("shell-lines")) ? this.w.read("shell-lines").trimEnd().split("\n") : [];
  }

  note(fields: object): void {
    if (this.trace) appendFileSync(this.trace, `${JSON.stringify({ at: Date.now(), ...fields })}\n`);
  }

  /** Starts a command. `typesAt` names the agents that it may type at. */
  launch(argv: string[], typesAt: string[], stdin?: string): { job: Job; done: Promise<Result> } {
    const began = Date.now();
    for (const name of typesAt) {
      this.dispatchers.add(name);
      const draft = this.pending.get(name);
      if (draft && !draft.shown) draft.raced = true;
    }
    const job = this.w.start(argv, { stdin, timeoutMs: 300_000 });
    const done = job.done.then((result) => {
      for (const name of typesAt) this.dispatchers.add(name, -1);
      this.note({ began, argv, status: result.status, records: result.records, stderr: result.stderr });
      return result;
    });
    return { job, done };
  }

  /** Brings these agents back, as a user does after a crash. */
  async resume(names: string[], ...flags: string[]): Promise<Result> {
    const result = await this.launch(["resume_session.sh", ...names, ...flags], flags.length > 0 ? names : []).done;
    // The guard rightly takes this many deaths in mid-turn for a loop.
    for (const { reason, name } of result.records)
      if (reason === "suspended") await this.w.must(["restart-guard", "reset", name]);
    return result;
  }

  eatEnter(name: string): void {
    this.w.write(ownFile(this.w.home, `eat-enter-${this.pidOf(name)}`), "");
  }

  /** A fault that finds no server or no pane does not strike. */
  async strike(strike: Strike, name: string, crash: boolean): Promise<void> {
    const began = Date.now();
    const kind = await this.attempt(strike, name, crash).catch(
      (error) => void this.note({ strike, name, error: `${error}` }),
    );
    if (!kind) return;
    this.struck.add(kind);
    this.note({ began, struck: kind, name });
  }

  /** The author of the draft presses Enter. */
  async sendDraft(name: string): Promise<boolean> {
    const draft = this.pending.get(name);
    const pane = await this.paneOf(name).catch(() => null);
    // Nobody sends a draft that a mission's text has been put beside.
    if (!draft || !pane || composerOf(this.log(), draft.pid) !== draft.text || this.dispatchers.get(name)) return false;
    await pane.keys("enter").catch(() => {});
    return true;
  }

  private async attempt(strike: Strike, name: string, crash: boolean): Promise<string | null> {
    if (strike === "restart" || strike === "handoff") {
      if (this.upheaval) return null;
      const upheaval = strike === "restart" ? this.restart(crash) : this.handOff();
      this.upheaval = upheaval.catch(() => {}).finally(() => (this.upheaval = null));
      return upheaval;
    }
    const pane = await this.paneOf(name);
    if (strike === "draft") return this.typeDraft(name, pane);
    if (strike === "move") return pane.move().then(() => "panes moved");
    if (strike === "close") return pane.close().then(() => "panes closed");
    return this.quit(name, pane, crash);
  }

  private async restart(crash: boolean): Promise<string> {
    const old = this.names.map((name) => this.pidOf(name));
    await (crash ? this.w.killServer() : this.w.stopServer());
    await this.w.until(() => !old.some(isAlive), "the agents to end with their server");
    await this.resume(this.names, "--continue");
    return crash ? "servers killed" : "servers stopped";
  }

  private async handOff(): Promise<string> {
    await this.w.call("server.live_handoff");
    await this.w.until(() => isListening(this.w.socket), "the next server");
    // herdr has lost the screens of full-screen programs, and has them drawn again for the first client.
    const client = this.w.attach({ cols: 146, rows: 40 });
    const drawn = async (name: string) => /[❯›─]/.test(await (await this.paneOf(name)).screen());
    await this.w
      .until(
        () => Promise.all(this.names.map((name) => drawn(name).catch(() => true))).then((all) => !all.includes(false)),
        "the screens",
        10_000,
      )
      .catch(() => {});
    client.kill();
    return "servers handed off";
  }

  /** Leaves the shell in the agent's terminal, or a stranger. */
  private async quit(name: string, pane: PaneHandle, replace: boolean): Promise<string | null> {
    if (this.dispatchers.get(name) || this.upheaval) return null;
    const pid = this.pidOf(name);
    process.kill(pid, "SIGTERM");
    await this.w.until(() => !isAlive(pid), "the agent to end");
    if (!replace) return "agents ended, leaving a shell";
    await pane.submit(`env -u DROVER_AGENT_NAME ${name.replace(/-.*/, "")}`);
    return "agents replaced by a stranger";
  }

  private async typeDraft(name: string, pane: PaneHandle): Promise<string | null> {
    const earlier = this.pending.get(name);
    const pid = this.pidOf(name);
    const last = this.log().findLast((event) => event.pid === pid && event.event !== "composer");
    const isOpen = last && !["start", "session", "dialog"].includes(last.event) && composerOf(this.log(), pid) === "";
    if (this.upheaval || !isOpen || (earlier && this.isWaiting(earlier))) return null;
    const text = `half a thought, number ${this.drafts.length + 1};`;
    const draft = { text, pid, raced: Boolean(this.dispatchers.get(name)), shown: false };
    this.drafts.push(draft);
    this.pending.set(name, draft);
    await pane.type(text);
    const seen = async () => !this.isWaiting(draft) || holds(await pane.screen(), draft);
    draft.shown = await this.w.until(seen, "the draft", 5000).catch(() => false);
    // A dialog that opened just then has swallowed it.
    if (!draft.shown) this.pending.delete(name);
    return draft.shown ? (draft.raced ? "drafts typed while a dispatcher ran" : "drafts typed") : null;
  }

  /** Whether the draft has been neither sent nor saved, and its agent lives. */
  private isWaiting({ text, pid }: Draft): boolean {
    const sent = this.log().some((event) => event.event === "prompt" && event.text.includes(text));
    return !sent && isAlive(pid) && !holds(this.savedDrafts(), { text });
  }

  pidOf(name: string): number {
    return this.log().findLast(({ event, env }) => event === "start" && env.DROVER_AGENT_NAME === name)?.pid as number;
  }

  /** Found by the agent's pid, without Drover. */
  private async paneOf(name: string): Promise<PaneHandle> {
    const pid = this.pidOf(name);
    const panes = (await this.w.panes()).filter(({ cwd }) => cwd === this.w.path(name));
    for (const pane of panes.toReversed()) {
      const { process_info: info } = await call(this.w.socket, "pane.process_info", { pane_id: pane.pane_id });
      if (info.foreground_processes?.some((one: { pid: number }) => one.pid === pid)) return this.w.pane(pane);
    }
    throw new Error(`No pane holds ${name}`);
  }
}
