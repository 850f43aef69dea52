// A stand-in launchd that runs real child processes. It follows the manuals and the reconstructed output in
// tests/fixtures/launchd-print.reconstructed.jsonl: none of it was compared with a Mac.
import { openSync, readFileSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import type { World } from "../world";
import { MARK } from "../world/reaper";
import { Gate, type TestManager } from "./manager";
import { parsePlist } from "./plist";

const DOMAIN = `gui/${process.getuid?.()}`;
const CRASHES = ["SIGILL", "SIGTRAP", "SIGABRT", "SIGFPE", "SIGBUS", "SIGSEGV", "SIGSYS"];
const SIGNAL_WORDS: Record<string, string> = { SIGTERM: "Terminated", SIGKILL: "Killed", SIGABRT: "Abort trap" };

type Reply = { status: number; stdout?: string; stderr?: string };

class LaunchJob {
  child?: Bun.Subprocess;
  scheduled?: Timer;
  private runs = 0;
  private last = "last exit code = (never exited)";
  private leaving = false;

  constructor(
    private readonly w: World,
    private readonly path: string,
    readonly plist: any,
  ) {}

  start(): void {
    if (this.child) return;
    clearTimeout(this.scheduled);
    this.scheduled = undefined;
    const { ProgramArguments, EnvironmentVariables, StandardOutPath } = this.plist;
    const { home } = this.w;
    const env = { PATH: "/usr/bin:/bin:/usr/sbin:/sbin", HOME: home, [MARK]: home, ...EnvironmentVariables };
    const log = StandardOutPath ? openSync(StandardOutPath, "a") : "ignore";
    const child = Bun.spawn(ProgramArguments, { env, cwd: "/", stdio: ["ignore", log, log], detached: true });
    const began = Date.now();
    this.child = child;
    this.runs++;
    child.exited.then(() => this.ended(child, began));
  }

  private ended({ pid, exitCode, signalCode }: Bun.Subprocess, began: number): void {
    this.child = undefined;
    const { KeepAlive, AbandonProcessGroup, ThrottleInterval = 10 } = this.plist;
    try {
      if (!AbandonProcessGroup) process.kill(-pid, "SIGKILL");
    } catch {
      // The group is empty.
    }
    this.last = signalCode
      ? `last terminating signal = ${SIGNAL_WORDS[signalCode] ?? "Signal"}: ${constants.signals[signalCode]}`
      : `last exit code = ${exitCode}${exitCode === 75 ? ": EX_TEMPFAIL" : ""}`;
    const again =
      KeepAlive === true ||
      KeepAlive?.SuccessfulExit === (exitCode === 0) ||
      KeepAlive?.Crashed === CRASHES.includes(signalCode ?? "");
    if (!again || this.leaving) return;
    this.scheduled = setTimeout(() => this.start(), Math.max(0, began + ThrottleInterval * 1000 - Date.now()));
  }

  async leave(): Promise<void> {
    this.leaving = true;
    clearTimeout(this.scheduled);
    this.child?.kill("SIGTERM");
    await this.child?.exited;
  }

  print(): string {
    const { Label, ProgramArguments, KeepAlive } = this.plist;
    const block = (name: string, lines: string[]) => [`${name} = {`, ...lines.map((line) => `\t${line}`), "}"];
    const conditions = { "successful exit": KeepAlive?.SuccessfulExit, "after crash": KeepAlive?.Crashed };
    const semaphores = Object.entries(conditions).flatMap(([name, on]) =>
      on === undefined ? [] : `${name} => ${+on}`,
    );
    const atRest = this.scheduled ? "spawn scheduled" : "not running";
    const lines = [
      `path = ${this.path}`,
      `state = ${this.child ? (this.leaving ? "SIGTERMed" : "running") : atRest}`,
      ...block("arguments", ProgramArguments),
      `runs = ${this.runs}`,
      ...(this.child ? [`pid = ${this.child.pid}`] : []),
      this.last,
      ...(semaphores.length > 0 ? block("semaphores", semaphores) : []),
      ...block("resource coalition", ["state = active", "active count = 1"]),
      `properties = ${KeepAlive === true ? "keepalive | " : ""}runatload | inferred program`,
    ];
    return `${block(`${DOMAIN}/${Label}`, lines).join("\n")}\n`;
  }
}

export class StandInLaunchd implements TestManager {
  readonly kind = "launchd";
  readonly gate: Gate;
  private readonly jobs = new Map<string, LaunchJob>();
  private readonly server: Bun.Server<undefined>;

  constructor(private readonly w: World) {
    const unix = w.path("launchd.sock");
    const fetch = async (request: Request) => Response.json(this.launchctl(...((await request.json()) as string[])));
    this.server = Bun.serve({ unix, fetch });
    this.gate = new Gate(w, "launchctl", [process.execPath, join(import.meta.dir, "launchctl.ts"), unix]);
  }

  launchctl(...[verb, target = "", path = ""]: string[]): Reply {
    if (verb === "bootstrap") return this.bootstrap(target, path);
    const label = target.slice(`${DOMAIN}/`.length);
    const job = target.startsWith(`${DOMAIN}/`) ? this.jobs.get(label) : undefined;
    if (!job) return { status: verb === "bootout" ? 3 : 113, stderr: `Could not find service "${label}"\n` };
    if (verb === "print") return { status: 0, stdout: job.print() };
    if (verb === "kickstart") job.start();
    else if (verb === "bootout") job.leave().then(() => this.jobs.delete(label));
    else return { status: 64, stderr: `The stand-in has no verb ${verb}\n` };
    return { status: 0 };
  }

  private bootstrap(domain: string, path: string): Reply {
    try {
      const job = new LaunchJob(this.w, path, parsePlist(readFileSync(path, "utf8")));
      const { Label, RunAtLoad, KeepAlive } = job.plist;
      if (domain !== DOMAIN || this.jobs.has(Label)) throw new Error("wrong domain, or loaded already");
      this.jobs.set(Label, job);
      if (RunAtLoad || KeepAlive) job.scheduled = setTimeout(() => job.start(), 50);
      return { status: 0 };
    } catch (error) {
      return { status: 5, stderr: `Bootstrap failed: 5: Input/output error (${error})\n` };
    }
  }

  flags(job: string): string[] {
    return ["--label", job];
  }

  fileOf(job: string): string {
    return this.w.path(`Library/LaunchAgents/${job}.plist`);
  }

  async start(job: string): Promise<void> {
    if (!this.jobs.has(job)) this.bootstrap(DOMAIN, this.fileOf(job));
    this.jobs.get(job)?.start();
  }

  async unload(job: string): Promise<void> {
    await this.jobs.get(job)?.leave();
    this.jobs.delete(job);
  }

  async pid(job: string): Promise<number> {
    return this.jobs.get(job)?.child?.pid ?? 0;
  }

  async isDown(job: string): Promise<boolean> {
    return !this.jobs.get(job)?.child && !this.jobs.get(job)?.scheduled;
  }

  /** The world ends the processes. This only keeps them from being restarted. */
  async [Symbol.asyncDispose](): Promise<void> {
    for (const job of this.jobs.values()) job.leave();
    await this.server.stop(true);
  }
}
