// Child processes with a bound on their time and on their output.
import { errorCode, errorMessage, failure } from "../cli/failure";
import { MIB } from "../cli/text";

export interface RunOptions {
  /** 30 s unless given. */
  timeout?: number;
  cwd?: string;
  /** The whole environment. Ours unless given. */
  env?: Record<string, string | undefined>;
  stdin?: string | Uint8Array;
  /** Of each stream. 64 MiB unless given. */
  maxBytes?: number;
  /** Gives the child a process group of its own, so that reaching a bound ends what it started too. */
  group?: boolean;
}

export interface Ran {
  /** Null if a signal ended it or a bound was reached. */
  status: number | null;
  stdout: string;
  stderr: string;
  timedOut: boolean;
  overflowed: boolean;
}

/** How long to wait for the end of output after the exit, since a grandchild may hold the pipe open for ever. */
const DRAIN = 1000;

function start(
  argv: string[],
  { cwd, env, stdin, group }: RunOptions,
): Bun.Subprocess<Bun.Spawn.Writable, "pipe", "pipe"> {
  try {
    const input = stdin === undefined ? "ignore" : Buffer.from(stdin);
    return Bun.spawn(argv, { cwd, env: env ?? process.env, stdin: input, stderr: "pipe", detached: group });
  } catch (error) {
    const reason = errorCode(error) === "ENOENT" ? "program_not_found" : "program_failed";
    throw failure(reason, `Cannot run ${argv[0]}${cwd ? ` in ${cwd}` : ""} (${errorMessage(error)})`);
  }
}

function signalGroup(group: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-group, signal);
  } catch {
    // It has just ended by itself.
  }
}

const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** A group of its own is out of Ctrl-C's reach, so a signal that ends us is passed on to it. Gives the undoing. */
function tieToUs(group: number): () => void {
  const release = (): void => {
    for (const signal of ENDING_SIGNALS) process.off(signal, passOn);
  };
  const passOn = (signal: NodeJS.Signals): void => {
    release();
    signalGroup(group, "SIGTERM");
    // Unless the program handles it too, the signal now has its usual effect.
    if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
  };
  for (const signal of ENDING_SIGNALS) process.prependListener(signal, passOn);
  return release;
}

/** Runs a program, never through a shell. Throws only if it cannot be started. */
export async function run(argv: string[], options: RunOptions = {}): Promise<Ran> {
  const { timeout = 30_000, maxBytes = 64 * MIB } = options;
  const child = start(argv, options);
  const bounds = { timedOut: false, overflowed: false };
  const stop = (bound: keyof typeof bounds): void => {
    bounds[bound] = true;
    if (child.exitCode !== null || child.signalCode !== null) return;
    if (options.group) signalGroup(child.pid, "SIGKILL");
    else child.kill("SIGKILL");
  };
  const release = options.group ? tieToUs(child.pid) : undefined;
  const stdout: Uint8Array[] = [];
  const stderr: Uint8Array[] = [];
  const collect = async (stream: AsyncIterable<Uint8Array>, chunks: Uint8Array[]): Promise<void> => {
    let size = 0;
    for await (const chunk of stream) {
      size += chunk.length;
      if (size > maxBytes) return stop("overflowed");
      chunks.push(chunk);
    }
  };
  const drained = Promise.all([collect(child.stdout, stdout), collect(child.stderr, stderr)]);
  let timer = setTimeout(() => stop("timedOut"), timeout);
  await child.exited;
  release?.();
  clearTimeout(timer);
  const gaveUp = Promise.withResolvers<void>();
  timer = setTimeout(gaveUp.resolve, DRAIN);
  await Promise.race([drained, gaveUp.promise]);
  clearTimeout(timer);
  return {
    status: bounds.timedOut || bounds.overflowed ? null : child.exitCode,
    stdout: Buffer.concat(stdout).toString(),
    stderr: Buffer.concat(stderr).toString(),
    ...bounds,
  };
}
