// Running commands, on pipes or on a terminal.
import { Screen } from "../herdr/server/screen";
import { PATIENCE_MS } from "./until";

export type Env = Record<string, string | undefined>;

export interface RunOptions {
  /** Text or bytes to send, or "pipe" to write them later. */
  stdin?: string | Uint8Array;
  env?: Env;
  cwd?: string;
  /** A command that runs longer is killed, and fails the test. */
  timeoutMs?: number;
}

export interface Result {
  /** As a shell gives it: 128 and the signal's number after a signal. */
  status: number;
  signal: Bun.Subprocess["signalCode"];
  stdout: string;
  stderr: string;
  /** The lines of stdout that are JSON objects. */
  records: any[];
  record: any;
}

/** How long output is awaited after the exit, in case something left running holds the pipe. */
const DRAIN_MS = 2000;

function recordsIn(stdout: string): any[] {
  return stdout.split("\n").flatMap((line) => {
    try {
      return line.startsWith("{") ? [JSON.parse(line)] : [];
    } catch {
      return [];
    }
  });
}

export class Job {
  stdout = "";
  stderr = "";
  readonly pid: number;
  readonly done: Promise<Result>;
  private readonly child: Bun.Subprocess<"pipe", "pipe", "pipe">;

  constructor(argv: string[], { stdin, env, cwd, timeoutMs }: RunOptions) {
    const input = stdin === undefined ? "ignore" : stdin === "pipe" ? "pipe" : new Blob([stdin]);
    this.child = Bun.spawn(argv, { env, cwd, stdin: input as "pipe", stdout: "pipe", stderr: "pipe", detached: true });
    this.pid = this.child.pid;
    this.done = this.finish(argv, timeoutMs);
  }

  get records(): any[] {
    return recordsIn(this.stdout);
  }

  get running(): boolean {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  write(text: string): void {
    this.child.stdin.write(text);
    this.child.stdin.flush();
  }

  end(): void {
    this.child.stdin.end();
  }

  kill(signal: NodeJS.Signals = "SIGTERM"): void {
    this.child.kill(signal);
  }

  private async collect(name: "stdout" | "stderr"): Promise<void> {
    const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    for await (const chunk of this.child[name]) this[name] += decoder.decode(chunk, { stream: true });
  }

  private async finish(argv: string[], timeoutMs?: number): Promise<Result> {
    const drained = Promise.all([this.collect("stdout"), this.collect("stderr")]);
    let late = false;
    const giveUp = (): void => {
      late = true;
      this.kill("SIGKILL");
    };
    const timer = timeoutMs === undefined ? undefined : setTimeout(giveUp, timeoutMs);
    const status = await this.child.exited;
    clearTimeout(timer);
    await Promise.race([drained, new Promise((resolve) => setTimeout(resolve, DRAIN_MS).unref())]);
    const { stdout, stderr, records } = this;
    if (late) throw new Error(`${argv.join(" ")} still ran after ${timeoutMs} ms\n${stdout}${stderr}`);
    return { status, signal: this.child.signalCode, stdout, stderr, records, record: records[0] };
  }
}

export function run(argv: string[], options: RunOptions): Promise<Result> {
  return new Job(argv, { timeoutMs: 2 * PATIENCE_MS, ...options }).done;
}

export interface TerminalOptions {
  cols?: number;
  rows?: number;
  env?: Env;
  cwd?: string;
}

export class TerminalJob {
  /** All that it wrote, escapes included. */
  output = "";
  readonly pid: number;
  readonly done: Promise<{ status: number; signal: Result["signal"]; screen: string; output: string }>;
  private readonly child: Bun.Subprocess;
  private readonly emulator: Screen;

  constructor(argv: string[], { cols = 100, rows = 30, env, cwd }: TerminalOptions) {
    const decoder = new TextDecoder();
    const drained = Promise.withResolvers<void>();
    this.emulator = new Screen({ cols, rows }, (bytes) => this.type(bytes));
    const data = (_: unknown, bytes: Uint8Array): void => {
      this.output += decoder.decode(bytes, { stream: true });
      this.emulator.write(bytes);
    };
    this.child = Bun.spawn(argv, { env, cwd, terminal: { cols, rows, data, exit: () => drained.resolve() } });
    this.pid = this.child.pid;
    this.done = this.child.exited.then(async (status) => {
      await Promise.race([drained.promise, Bun.sleep(DRAIN_MS)]);
      this.child.terminal?.close();
      return { status, signal: this.child.signalCode, screen: this.screen(), output: this.output };
    });
  }

  /** The text on the terminal and in its scrollback. */
  screen(): string {
    return this.emulator.read({ source: "recent", lines: 1000 }).text;
  }

  type(text: string): void {
    if (!this.child.terminal?.closed) this.child.terminal?.write(text);
  }

  kill(signal: NodeJS.Signals = "SIGTERM"): void {
    this.child.kill(signal);
  }
}
