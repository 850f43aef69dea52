// What a scenario runs in: `await using w = await world()` gives a throwaway HOME, a herdr server and scripted agents.
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { standInHerdr } from "./herdr/install";
import { quote } from "./herdr/server/persist";
import { call, exchange, HARNESS_ID, isListening, type Json } from "./herdr/wire";
import { type Env, Job, type Result, type RunOptions, run, TerminalJob, type TerminalOptions } from "./world/commands";
import { disposableSession } from "./world/disposable";
import { Faults } from "./world/faults";
import { configText, makeHome } from "./world/home";
import { idOf, PaneHandle, type PaneLike } from "./world/pane";
import { endProcesses, listenerOf, processesOf, reap } from "./world/reaper";
import { until } from "./world/until";

export { HerdrError } from "./herdr/wire";
export type { Env, Job, PaneHandle, Result, RunOptions };
export { quote, until };

function findRealHerdr(): string | undefined {
  const wanted = process.env.HERDR_BIN;
  if (wanted === "stand-in") return undefined;
  const found = Bun.which(wanted || "herdr");
  if (wanted && !found) throw new Error(`HERDR_BIN is ${wanted}, which is not a program`);
  return found ? resolve(found) : undefined;
}

/** From HERDR_BIN or PATH. `HERDR_BIN=stand-in` picks the stand-in even where herdr is installed. */
export const REAL_HERDR: string | undefined = findRealHerdr();
/** Conditions for `test.skipIf`. */
export const standInOnly: boolean = REAL_HERDR !== undefined;
export const realHerdrOnly: boolean = REAL_HERDR === undefined;

export interface WorldOptions {
  /** False leaves the server to `startServer` or to a script under test. */
  server?: boolean;
  /** By default `test`, and on real herdr a name that herdr-throwaway picks: read `w.session`. */
  session?: string;
  /** TOML, merged over the test defaults. */
  config?: string;
  env?: Env;
  standIn?: boolean;
  /** Puts the agents' programs into the folder, in place of the scripted ones. */
  agents?: (binDir: string) => unknown;
  /** Runs just before the server starts. */
  prepare?: (w: World) => unknown;
}

export interface PaneOptions {
  cwd?: string;
  env?: Record<string, string>;
  /** The pane's label. */
  label?: string;
  /** Splits this pane, rather than open a workspace. */
  beside?: PaneLike;
  focus?: boolean;
}

export interface Repo {
  path: string;
  git(...args: string[]): Promise<string>;
  /** Writes and commits the files, and returns the commit's id. */
  commit(files: Record<string, string>, message?: string): Promise<string>;
}

export class World implements AsyncDisposable {
  readonly home: string;
  /** The first folder on PATH: it holds `herdr` and the agents. */
  readonly bin: string;
  readonly env: Env;
  readonly herdr: string;
  readonly configPath: string;
  readonly state: string;
  readonly until = until;
  private removeSession?: () => Promise<unknown>;

  constructor(
    readonly kind: "real" | "stand-in",
    public session: string,
  ) {
    ({ home: this.home, bin: this.bin, env: this.env } = makeHome());
    this.herdr = join(this.bin, "herdr");
    this.configPath = this.path(".config/herdr/config.toml");
    this.state = this.path(".local/state/herdr-pm");
  }

  path(...parts: string[]): string {
    return resolve(this.home, ...parts);
  }

  write(file: string, content: string | Uint8Array, mode?: number): string {
    const path = this.path(file);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { mode });
    return path;
  }

  read(file: string): string {
    return readFileSync(this.path(file), "utf8");
  }

  // Commands

  private placed<T extends { env?: Env; cwd?: string }>(options: T): T {
    return { ...options, env: { ...this.env, ...options.env }, cwd: this.path(options.cwd ?? ".") };
  }

  run(argv: string[], options: RunOptions = {}): Promise<Result> {
    return run(argv, this.placed(options));
  }

  sh(script: string, options: RunOptions = {}): Promise<Result> {
    return this.run(["bash", "-o", "pipefail", "-c", script], options);
  }

  start(argv: string[], options: RunOptions = {}): Job {
    return new Job(argv, this.placed(options));
  }

  terminal(argv: string[], options: TerminalOptions = {}): TerminalJob {
    return new TerminalJob(argv, this.placed(options));
  }

  /** Runs a command that must succeed, and returns its output. */
  async must(argv: string[], options: RunOptions = {}): Promise<string> {
    const { status, stdout, stderr } = await this.run(argv, options);
    if (status !== 0) throw new Error(`${argv.join(" ")} exited ${status}\n${stdout}${stderr}`);
    return stdout.trimEnd();
  }

  git(cwd: string, ...args: string[]): Promise<string> {
    return this.must(["git", ...args], { cwd });
  }

  /** A repository on `main`, with one commit that holds README.md and mission.md. */
  async repo(name = "repo"): Promise<Repo> {
    const path = this.path(name);
    const git = (...args: string[]): Promise<string> => this.git(path, ...args);
    const commit = async (files: Record<string, string>, message = "Change"): Promise<string> => {
      for (const [file, text] of Object.entries(files)) this.write(join(path, file), text);
      await git("add", "--", ...Object.keys(files));
      await git("commit", "-qm", message);
      return git("rev-parse", "HEAD");
    };
    await this.git(this.home, "init", "-q", path);
    await commit({ "README.md": "# A project\n", "mission.md": "Tidy the README.\n" }, "Begin");
    return { path, git, commit };
  }

  /** The pids of all that runs in this world. */
  processes(): number[] {
    return processesOf(this.home);
  }

  // The server

  socketOf(session: string): string {
    const dir = join(this.env.XDG_CONFIG_HOME ?? this.path(".config"), "herdr");
    return join(dir, session === "default" ? "" : `sessions/${session}`, "herdr.sock");
  }

  get socket(): string {
    return this.socketOf(this.session);
  }

  call(method: string, params: Json = {}): Promise<Json> {
    return call(this.socket, method, params);
  }

  callAt(socket: string, method: string, params: Json = {}): Promise<Json> {
    return call(socket, method, params);
  }

  /** The whole reply, whether a result or an error. */
  request(method: string, params: Json = {}): Promise<Json> {
    return exchange(this.socket, { id: HARNESS_ID, method, params });
  }

  get faults(): Faults {
    return new Faults(this.socket);
  }

  faultsAt(socket: string): Faults {
    return new Faults(socket);
  }

  async startServer({ env, session = this.session }: { env?: Env; session?: string } = {}): Promise<void> {
    if (session === this.session) this.env.HERDR_SESSION = session;
    const server = this.start([this.herdr, "--session", session, "server"], { env });
    const answers = (): Promise<boolean> => call(this.socketOf(session), "workspace.list").then(Boolean, () => false);
    await until(async () => !server.running || (await answers()), `the server of ${session}`);
    if (!server.running) throw new Error(`The server of ${session} did not start:\n${(await server.done).stderr}`);
  }

  /** Gets the session from herdr-throwaway, which picks its name. */
  async startDisposable(program: string): Promise<void> {
    const { name, remove } = await disposableSession(this, program);
    this.session = this.env.HERDR_SESSION = name;
    this.removeSession = remove;
  }

  serverPid(session = this.session): Promise<number> {
    return until(() => listenerOf(this.home, this.socketOf(session)), `a server for ${session}`);
  }

  async stopServer(session = this.session): Promise<void> {
    const pid = await this.serverPid(session);
    await this.must([this.herdr, "session", "stop", session]);
    await until(() => !this.processes().includes(pid), "the server to end");
  }

  /** kill -9. Whatever herdr had not saved is lost: see `saved`. */
  async killServer(session = this.session): Promise<void> {
    const pid = await this.serverPid(session);
    process.kill(pid, "SIGKILL");
    await until(() => !this.processes().includes(pid), "the server to die");
    // Its socket closes a moment later, and a supervisor may already have started another.
    const socket = this.socketOf(session);
    await until(async () => !(await isListening(socket)) || (listenerOf(this.home, socket) ?? pid) !== pid);
  }

  /** Stops the server if it runs, which saves its panes, and starts it again. */
  async restartServer(options: { env?: Env } = {}): Promise<void> {
    if (await isListening(this.socket)) await this.stopServer();
    await this.startServer(options);
  }

  /** Waits until herdr's session.json holds this text, such as an agent's session id. */
  async saved(text: string, session = this.session): Promise<void> {
    const file = join(dirname(this.socketOf(session)), "session.json");
    await until(() => this.read(file).includes(text), `${text} in ${file}`);
  }

  attach(options: TerminalOptions = {}): TerminalJob {
    return this.terminal([this.herdr, "--session", this.session], options);
  }

  // Panes

  async panes(): Promise<Json[]> {
    return (await this.call("pane.list")).panes;
  }

  pane(pane: PaneLike): PaneHandle {
    const id = idOf(pane);
    const socket = (pane as Json).socket ?? this.socket;
    return new PaneHandle(socket, id.startsWith("term_") ? { terminal_id: id } : { pane_id: id });
  }

  /** A new pane whose shell shows its prompt. */
  async shell({ cwd = ".", env, label, beside, focus }: PaneOptions = {}): Promise<PaneHandle> {
    const params = { cwd: this.path(cwd), env, focus };
    const made = beside
      ? await this.call("pane.split", { ...params, direction: "right", target_pane_id: await this.pane(beside).id() })
      : await this.call("workspace.create", params);
    const pane = new PaneHandle(this.socket, made.pane ?? made.root_pane);
    if (label) await this.call("pane.rename", { pane_id: pane.pane, label });
    await pane.waitFor("$");
    return pane;
  }

  /** A new pane with an agent in it that herdr has recognised, unless `ready` is false. */
  async agent(options: PaneOptions & { backend?: string; args?: string[]; ready?: boolean } = {}): Promise<PaneHandle> {
    const { backend = "claude", args = [], ready = true } = options;
    const pane = await this.shell(options);
    await pane.submit([backend, ...args].map(quote).join(" "));
    if (!ready) return pane;
    await pane.waitStatus("idle", "done", "blocked", "working");
    // herdr calls an agent idle before it has drawn anything.
    if (backend !== "hermes") await pane.waitFor(/[❯›─]/);
    return pane;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    try {
      // First, because a test may have left the server frozen, or under a supervisor that would start it again.
      await endProcesses(this.home);
      await this.removeSession?.();
    } finally {
      await reap(this.home);
    }
  }
}

async function scriptedAgents(binDir: string): Promise<void> {
  await (await import("./agent/install")).installScriptedAgents(binDir);
}

const announced = new Set<string>();

export async function world(options: WorldOptions = {}): Promise<World> {
  const real = options.standIn ? undefined : REAL_HERDR;
  const program = real ?? (await standInHerdr());
  if (!announced.has(program)) console.error(real ? `Server: real herdr (${real})` : "Server: the stand-in herdr");
  announced.add(program);

  const w = new World(real ? "real" : "stand-in", options.session ?? "test");
  try {
    Object.assign(w.env, options.env);
    symlinkSync(program, w.herdr);
    w.write(w.configPath, await configText(options.config));
    await (options.agents ?? scriptedAgents)(w.bin);
    await options.prepare?.(w);
    if (options.server === false) return w;
    await (real && options.session === undefined ? w.startDisposable(real) : w.startServer());
    return w;
  } catch (error) {
    await w[Symbol.asyncDispose]();
    throw error;
  }
}
