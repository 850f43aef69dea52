// A process is its pid, its start time and the boot that it ran in. None of them depends on the wall clock's zone.
import { readFileSync } from "node:fs";
import { Exit, errorCode, errorMessage, Failure } from "../cli/failure";
import { isFields } from "../cli/record";

export interface ProcessId {
  pid: number;
  /** Opaque: clock ticks since boot on Linux, seconds since 1970 on macOS. */
  start: string;
  boot: string;
}

export function isPid(value: unknown): value is number {
  return typeof value === "number" && Number.isInteger(value) && value > 0 && value < 2 ** 31;
}

export function isProcessId(value: unknown): value is ProcessId {
  return isFields(value) && isPid(value.pid) && typeof value.start === "string" && typeof value.boot === "string";
}

export function sameProcess(a: ProcessId | null | undefined, b: ProcessId | null | undefined): boolean {
  return !!a && !!b && a.pid === b.pid && a.start === b.start && a.boot === b.boot;
}

export interface ProcStat {
  state: string;
  parent: number;
  group: number;
  /** The foreground process group of its terminal. */
  foreground: number;
  start: string;
}

/** Reads `/proc/PID/stat`. The name in parentheses can hold anything, so fields count from the last `)`. */
export function parseProcStat(text: string): ProcStat | null {
  const fields = text.slice(text.lastIndexOf(")") + 2).split(" ");
  const [state = "", parent, group, , , foreground] = fields;
  const start = fields[19] ?? "";
  if (!/^\d+$/.test(start)) return null;
  return { state, parent: Number(parent), group: Number(group), foreground: Number(foreground), start };
}

/** Reads `ps -o state=,ppid=,pgid=,tpgid=,lstart=` as run in the C locale and UTC. */
export function parsePsLine(text: string): ProcStat | null {
  const [, state = "", parent, group, foreground, date] =
    /^\s*(\S)\S*\s+(\d+)\s+(\d+)\s+(-?\d+)\s+(.*\d)/.exec(text) ?? [];
  const start = Date.parse(`${date} UTC`) / 1000;
  if (Number.isNaN(start)) return null;
  return { state, parent: Number(parent), group: Number(group), foreground: Number(foreground), start: String(start) };
}

/** The output of a system tool, in a fixed locale and time zone. */
export function systemTool(...argv: string[]): string {
  return Bun.spawnSync(argv, { env: { LC_ALL: "C", TZ: "UTC" }, timeout: 5000, stderr: "ignore" }).stdout.toString();
}

let boot: string | undefined;

export function bootId(): string {
  boot ||= (
    process.platform === "linux"
      ? readFileSync("/proc/sys/kernel/random/boot_id", "utf8")
      : systemTool("/usr/sbin/sysctl", "-n", "kern.bootsessionuuid")
  ).trim();
  if (!boot) throw new Failure(Exit.unknown, "process_unreadable", "Cannot read the id of this boot");
  return boot;
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) !== "ESRCH";
  }
}

/** Null if there is no such process, or only its zombie. Throws if it is there but cannot be read. */
export function statProcess(pid: number): ProcStat | null {
  let stat: ProcStat | null = null;
  let cause = "its record is not understood";
  try {
    stat =
      process.platform === "linux"
        ? parseProcStat(readFileSync(`/proc/${pid}/stat`, "latin1"))
        : parsePsLine(systemTool("/bin/ps", "-o", "state=,ppid=,pgid=,tpgid=,lstart=", "-p", String(pid)));
  } catch (error) {
    cause = errorMessage(error);
  }
  if (stat) return stat.state === "Z" || stat.state === "X" ? null : stat;
  if (!exists(pid)) return null;
  throw new Failure(Exit.unknown, "process_unreadable", `Cannot read process ${pid} (${cause})`);
}

/** The process that has this pid now. Null if none has. Throws if it cannot be read. */
export function identify(pid: number): ProcessId | null {
  const stat = isPid(pid) ? statProcess(pid) : null;
  return stat && { pid, start: stat.start, boot: bootId() };
}

export function liveness(id: ProcessId): "alive" | "ended" | "unknown" {
  try {
    return id.boot === bootId() && sameProcess(id, identify(id.pid)) ? "alive" : "ended";
  } catch {
    return "unknown";
  }
}
