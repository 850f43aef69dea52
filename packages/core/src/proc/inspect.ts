// What a live process holds. Each answer is null where the system does not tell.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { basename } from "node:path";
import { type ProcessId, systemTool } from "./identity";

const SHELLS = /^-?(?:(?:ba|da|z|k|mk|c|tc|a|fi|elvi|xon|pw)?sh|nu)$/;

/** Whether a process name or an argv[0] is a shell's. */
export function isShell(name: string): boolean {
  return SHELLS.test(basename(name));
}

/** The environment that a process was started with. Linux only. */
export function environmentOf(pid: number): Record<string, string> | null {
  try {
    const entries = readFileSync(`/proc/${pid}/environ`, "utf8").split("\0");
    const pairs = entries.filter((entry) => entry.includes("=")).map((entry) => entry.split(/=(.*)/s, 2));
    return pairs.length > 0 ? Object.fromEntries(pairs) : null;
  } catch {
    return null;
  }
}

function linkTarget(path: string): string[] {
  try {
    return [readlinkSync(path)];
  } catch {
    return [];
  }
}

export function openFiles(pid: number): string[] | null {
  try {
    if (process.platform === "linux") {
      return readdirSync(`/proc/${pid}/fd`).flatMap((fd) => linkTarget(`/proc/${pid}/fd/${fd}`));
    }
    const lines = systemTool("/usr/sbin/lsof", "-nPw", "-Fn", "-p", String(pid)).split("\n");
    return lines.filter((line) => line.startsWith("n/")).map((line) => line.slice(1));
  } catch {
    return null;
  }
}

/** About when it started, by today's wall clock. Good for comparing with a file's time, never for identity. */
export function startedAt({ start }: ProcessId): number {
  if (process.platform !== "linux") return Number(start) * 1000;
  const uptime = Number.parseFloat(readFileSync("/proc/uptime", "utf8"));
  return Date.now() - uptime * 1000 + Number(start) * 10;
}
