// What herdr believes about the agent in one pane: its kind, state, name and session.
import type { Json } from "../wire";
import type { Pane } from "./pane";
import { foregroundGroup, foregroundProcesses } from "./processes";
import { judge, KINDS, kindOf, type State } from "./rules";

/** herdr's own delays are 3.3 s, 0.3 s and 0.3 s. A program that sets its terminal up is believed sooner. */
const SETTLE_MS = { drawn: 100, silent: 2000 };
const STALE_MS = 100;
const AFTERGLOW_MS = 100;

export interface AgentSession {
  source: string;
  agent: string;
  kind: "id" | "path";
  value: string;
}

export class Occupant {
  kind?: string;
  name?: string;
  session?: AgentSession;
  rule?: string;
  changeSeq = 0;
  /** A turn ended while nobody looked. */
  unseen = false;
  /** Set from `agent.start` until the agent is ready, to the time at which the name lapses. */
  launchDeadline?: number;
  interactiveReady = false;
  /** A state that an integration reported, which overrides the screen. */
  report?: { source: string; agent: string; state: State };
  /** Faults. */
  forcedStatus?: string;
  keepListed = false;

  private state: State = "unknown";
  private group?: number;
  private foundAt = 0;
  private lostAt?: number;
  private readonly sequences = new Map<string, number>();

  constructor(private readonly pane: Pane) {}

  get agent(): string | undefined {
    return this.pane.session.blind ? undefined : (this.kind ?? this.report?.agent);
  }

  get listed(): boolean {
    return !this.pane.session.blind && Boolean(this.agent ?? this.name);
  }

  get status(): string {
    if (this.pane.session.blind) return this.pane.session.blind.status;
    return this.forcedStatus ?? (this.state === "idle" && this.unseen ? "done" : this.state);
  }

  /** True while time alone, with no output, will change the answer. */
  get unsettled(): boolean {
    return this.lostAt !== undefined || (this.kind !== undefined && this.state === "unknown");
  }

  foregroundKind(): string | undefined {
    const shell = this.pane.pid;
    return shell === undefined ? undefined : foregroundProcesses(shell).map(kindOf).find(Boolean);
  }

  /** Lists the agent that a restore is about to launch. */
  expect(kind: string): void {
    this.kind = kind;
    this.state = "idle";
  }

  launched(): void {
    this.kind = undefined;
    this.state = "unknown";
  }

  look(hadOutput: boolean): void {
    if (this.pane.pid === undefined) return;
    const now = Date.now();
    const group = foregroundGroup(this.pane.pid);
    const recheck = group !== this.group || this.unsettled || (!this.kind && (hadOutput || group !== this.pane.pid));
    const present = recheck ? this.foregroundKind() : this.kind;
    this.group = group;
    if (this.kind && present !== this.kind) this.lose(now);
    else if (present) this.follow(present, now, hadOutput);
    else if (this.lostAt !== undefined && now - this.lostAt >= STALE_MS + AFTERGLOW_MS) {
      this.lostAt = undefined;
      this.setState("unknown");
    }
    if (this.launchDeadline !== undefined && now > this.launchDeadline) this.name = this.launchDeadline = undefined;
  }

  private follow(kind: string, now: number, hadOutput: boolean): void {
    this.lostAt = undefined;
    if (!this.kind) {
      this.kind = kind;
      this.foundAt = now;
      this.setState("unknown");
      this.pane.announce("pane.agent_detected", { agent: kind });
    }
    const { screen } = this.pane;
    if (this.report?.source.startsWith("herdr:")) this.setState(this.report.state);
    else if (this.state === "unknown" ? now - this.foundAt >= this.settleMs() : hadOutput) {
      const { rule, state } = judge(kind, screen.title, screen.read({ source: "detection" }).text);
      this.rule = rule;
      if (state !== "unknown") this.setState(state);
    }
  }

  private settleMs(): number {
    const { bracketedPaste, title } = this.pane.screen;
    return bracketedPaste || title ? SETTLE_MS.drawn : SETTLE_MS.silent;
  }

  private lose(now: number): void {
    this.lostAt ??= now;
    if (this.keepListed || now - this.lostAt < STALE_MS) return;
    const agent = this.kind;
    this.setState("idle");
    this.kind = this.name = this.session = this.report = this.launchDeadline = undefined;
    this.interactiveReady = false;
    this.lostAt = now - STALE_MS;
    this.pane.announce("pane.agent_detected", { agent, released: true, final_status: this.status });
    this.pane.session.changed();
  }

  setState(state: State): void {
    if (state === this.state) return;
    this.unseen = state === "idle" && this.state !== "unknown" && this.pane.tab !== this.pane.session.focused?.active;
    this.state = state;
    this.changeSeq = ++this.pane.session.stateChanges;
    if (state === "idle" && this.launchDeadline !== undefined) {
      this.launchDeadline = undefined;
      this.interactiveReady = true;
    }
  }

  private inOrder({ source, seq }: Json): boolean {
    const last = this.sequences.get(source);
    if (last !== undefined && !(seq > last)) return false;
    if (typeof seq === "number") this.sequences.set(source, seq);
    return true;
  }

  private takeSession({ source, agent, agent_session_id, agent_session_path, session_start_source }: Json): void {
    if (source !== `herdr:${agent}` || !KINDS.includes(agent) || (this.kind && this.kind !== agent)) return;
    const kind = agent === "pi" && agent_session_path ? "path" : "id";
    const value = kind === "path" ? agent_session_path : agent_session_id;
    const replacing = ["clear", "resume", "compact", ...(agent === "codex" ? ["startup"] : [])];
    const replaces = agent === "pi" || this.session?.agent !== agent || replacing.includes(session_start_source);
    if (!value || !replaces) return;
    this.session = { source, agent, kind, value };
    this.pane.session.changed();
  }

  reportSession(params: Json): void {
    if (this.inOrder(params)) this.takeSession(params);
  }

  reportState(params: Json): void {
    const { source, agent, state } = params;
    if (!this.inOrder(params)) return;
    this.takeSession(params);
    const screenDecides =
      ["herdr:claude", "herdr:codex"].includes(source) || (this.session && this.session.source !== source);
    if (screenDecides) return;
    this.report = { source, agent, state };
    this.setState(state);
  }

  release({ source }: Json): void {
    if (source !== undefined && this.report?.source !== source) return;
    this.report = undefined;
    this.setState("unknown");
  }
}
