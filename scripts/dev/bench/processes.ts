// The time, CPU and memory of a process.
import { readFileSync } from "node:fs";
import type { Json } from "../../../tests/support/herdr/wire";
import type { World } from "../../../tests/support/world";

const LINUX = process.platform === "linux";
/** The unit of the times in /proc, whatever the kernel's own clock. */
const TICK_MS = 10;
const LONGEST_MS = 300_000;

/** Runs a command that must succeed, and gives its milliseconds from start to exit. */
export function timed(w: World, argv: string[], cwd: string = w.home): { took: number; stdout: string } {
  const began = performance.now();
  const { success, stdout, stderr } = Bun.spawnSync(argv, { cwd, env: w.env, timeout: LONGEST_MS });
  const took = performance.now() - began;
  if (!success) throw new Error(`${argv.join(" ")} failed:\n${stdout}${stderr}`);
  return { took, stdout: stdout.toString() };
}

function ps(field: string, pid: number): string {
  return Bun.spawnSync(["ps", "-o", `${field}=`, "-p", String(pid)]).stdout.toString();
}

/** User and system milliseconds so far, of all its threads. */
export function cpuOf(pid: number): number {
  if (!LINUX) {
    const parts = ps("time", pid).split(":");
    return parts.reduce((total, part) => total * 60 + Number(part), 0) * 1000;
  }
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  const [user, system] = stat.slice(stat.lastIndexOf(")")).split(" ").slice(12, 14);
  return (Number(user) + Number(system)) * TICK_MS;
}

/** macOS gives only the present resident size. */
function memoryOf(pid: number, file: string, field: string): number {
  if (!LINUX) return Number(ps("rss", pid)) * 1024;
  return Number(new RegExp(`^${field}:\\s*(\\d+)`, "m").exec(readFileSync(`/proc/${pid}/${file}`, "utf8"))?.[1]) * 1024;
}

/** Read from the live process. The figure that `wait4` gives is never less than its parent's, which is this program. */
export const peakMemoryOf = (pid: number): number => memoryOf(pid, "status", "VmHWM");
/** With shared pages divided among those that share them, so that many processes can be summed. */
export const shareOfMemory = (pid: number): number => memoryOf(pid, "smaps_rollup", "Pss");

/** A step of a pipe whose stdin stays open, so that it is still there to be measured after its last record. */
export class HeldStep implements AsyncDisposable {
  /** What it has printed, and when by the wall clock. */
  readonly printed: { record: Json; at: number }[] = [];
  readonly pid: number;
  private readonly child: Bun.Subprocess<"pipe", "pipe", "inherit">;

  constructor(w: World, argv: string[], records: object[]) {
    this.child = Bun.spawn(argv, { cwd: w.home, env: w.env, stdin: "pipe", stdout: "pipe", stderr: "inherit" });
    this.pid = this.child.pid;
    this.child.stdin.write(records.map((record) => `${JSON.stringify(record)}\n`).join(""));
    this.child.stdin.flush();
    this.collect();
  }

  private async collect(): Promise<void> {
    let rest = "";
    for await (const text of this.child.stdout.pipeThrough(new TextDecoderStream())) {
      const at = Date.now();
      const lines = (rest + text).split("\n");
      rest = lines.pop() ?? "";
      for (const line of lines) this.printed.push({ record: JSON.parse(line), at });
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.child.kill();
    await this.child.exited;
  }
}
