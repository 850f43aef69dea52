// Runs one command in a session, passes its output on, and keeps the evidence.
import { join } from "node:path";
import { Exit, Failure } from "@drover/core/cli/failure";
import { STDERR, STDOUT, write } from "@drover/core/cli/terminal";
import { commandEnv } from "./environment";
import { Evidence, ending, KEPT_BYTES, tolerating } from "./evidence";
import { signalQuietly, signalStatus } from "./interrupt";
import type { Throwaway } from "./registry";
import { takeSnapshot } from "./snapshot";

export interface Step {
  argv: string[];
  cwd: string;
  started: string;
  /** The rest is absent while it runs, and for good if we were killed. */
  ms?: number;
  status?: number;
  ended_by?: "timeout" | NodeJS.Signals;
  after?: string;
  before?: string;
}

export interface StepOptions {
  timeout: number;
  signal: AbortSignal;
  /** Whether what the command leaves running in its process group is ended with it. */
  last: boolean;
}

/** How long a command has to end after a signal, and its output after its end. */
const GRACE = 3000;
const DRAIN = 250;

/** Checked before a session is made for it. */
export function checkCommand([program = ""]: string[], path: string | undefined): void {
  if (program === "herdr" || Bun.which(program, { PATH: path })) return;
  throw new Failure(127, "command_not_found", `Cannot run ${program}: no such program, or it is not executable`);
}

class Tee {
  private chunks: Uint8Array[] = [];
  private total = 0;
  private held = 0;
  /** When the last bytes were passed on. */
  active = performance.now();
  readonly done: Promise<void>;

  constructor(stream: AsyncIterable<Uint8Array>, fd: number, onBrokenPipe: () => void) {
    this.done = this.copy(stream, fd, onBrokenPipe);
  }

  get text(): string {
    return ending(Buffer.concat(this.chunks).subarray(-KEPT_BYTES), this.total > KEPT_BYTES);
  }

  private async copy(stream: AsyncIterable<Uint8Array>, fd: number, onBrokenPipe: () => void): Promise<void> {
    for await (const chunk of stream) {
      this.chunks.push(chunk);
      this.total += chunk.length;
      this.held += chunk.length;
      while (this.held - (this.chunks[0]?.length ?? 0) >= KEPT_BYTES) this.held -= this.chunks.shift()?.length ?? 0;
      try {
        write(fd, chunk);
      } catch {
        onBrokenPipe();
      }
      this.active = performance.now();
      // A command that never pauses would otherwise keep timers and signals waiting.
      await new Promise(setImmediate);
    }
  }
}

/** Waits for the end of the output. A background job may hold the pipes open, so a silence counts as the end too. */
async function drain(tees: Tee[]): Promise<void> {
  const done = Promise.all(tees.map((tee) => tee.done)).then(() => true);
  for (let round = 0; round < GRACE / DRAIN; round++) {
    const since = performance.now();
    if (await Promise.race([done, Bun.sleep(DRAIN)])) return;
    if (tees.every((tee) => tee.active < since)) return;
  }
}

type Outcome = Pick<Step, "ended_by"> & { status: number; ms: number; stdout: string; stderr: string };

/** In a process group of its own, so that one signal reaches a whole pipeline. */
function spawn(argv: string[], env: Record<string, string>): Bun.Subprocess<"inherit", "pipe", "pipe"> {
  const start = (words: string[]): ReturnType<typeof spawn> =>
    Bun.spawn(words, { env, stdio: ["inherit", "pipe", "pipe"], detached: true });
  try {
    return start(argv);
  } catch {
    // A shell runs a script that has no #! line, and otherwise gives the usual message and status.
    return start(["/bin/sh", "-c", 'exec "$@"', "herdr-throwaway", ...argv]);
  }
}

async function execute(
  argv: string[],
  env: Record<string, string>,
  { timeout, signal, last }: StepOptions,
): Promise<Outcome> {
  const began = performance.now();
  const child = spawn(argv, env);
  const tell = (name: NodeJS.Signals): void => signalQuietly(-child.pid, name);
  const stdout = new Tee(child.stdout, STDOUT, () => tell("SIGPIPE"));
  const stderr = new Tee(child.stderr, STDERR, () => {});
  let ended_by: Step["ended_by"];
  let timer = setTimeout(() => end("timeout"), timeout);
  const end = (cause: NonNullable<Step["ended_by"]>): void => {
    if (ended_by) return;
    ended_by = cause;
    tell(cause === "timeout" ? "SIGTERM" : cause);
    clearTimeout(timer);
    timer = setTimeout(() => tell("SIGKILL"), GRACE);
  };
  const interrupted = (): void => end(signal.reason);
  signal.addEventListener("abort", interrupted);
  if (signal.aborted) interrupted();

  const exit = await child.exited;
  const ms = Math.round(performance.now() - began);
  clearTimeout(timer);
  signal.removeEventListener("abort", interrupted);
  await drain([stdout, stderr]);
  if (last || ended_by) tell("SIGKILL");
  const status = ended_by === "timeout" ? Exit.timeout : ended_by ? signalStatus(ended_by) : exit;
  return { status, ended_by, ms, stdout: stdout.text, stderr: stderr.text };
}

export async function runStep(
  session: Throwaway,
  socket: string,
  argv: string[],
  options: StepOptions,
): Promise<Step & { status: number }> {
  const evidence = new Evidence(session);
  const folder = evidence.next("commands");
  const before = await takeSnapshot(evidence, socket, `before ${folder}`);
  const step: Step = { argv, cwd: process.cwd(), started: new Date().toISOString(), before };
  evidence.data(join(folder, "command.json"), step);

  const { stdout, stderr, ...outcome } = await execute(argv, commandEnv({ ...session, socket }), options);
  await tolerating(async () => {
    evidence.text(join(folder, "stdout.txt"), stdout);
    evidence.text(join(folder, "stderr.txt"), stderr);
    step.after = await takeSnapshot(evidence, socket, `after ${folder}`);
    evidence.data(join(folder, "command.json"), { ...step, ...outcome });
  });
  return { ...step, ...outcome };
}
