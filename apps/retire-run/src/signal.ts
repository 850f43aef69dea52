// Signals one exact process.
import { dlopen } from "bun:ffi";
import { closeSync } from "node:fs";
import { constants } from "node:os";
import { Exit, Failure, failure, usageError } from "@drover/core/cli/failure";
import { liveness, type ProcessId } from "@drover/core/proc/identity";

const PIDFD_SEND_SIGNAL = 424;
const PIDFD_OPEN = 434;

export interface Signal {
  name: string;
  number: number;
}

export function parseSignal(text: string): Signal {
  const wanted = `SIG${text.toUpperCase().replace(/^SIG/, "")}`;
  const found = Object.entries(constants.signals).find(([name, number]) => name === wanted || String(number) === text);
  if (!found) throw usageError(`--signal takes a signal's name or number, such as TERM or USR1, not "${text}"`);
  return { name: found[0].slice("SIG".length), number: found[1] };
}

type Syscall = (number: number, first: number, second: number) => number;

function linuxSyscall(): Syscall | null {
  if (process.platform !== "linux") return null;
  try {
    const { symbols } = dlopen("libc.so.6", { syscall: { args: ["i64", "i64", "i64", "i64", "i64"], returns: "i32" } });
    return (number, first, second) => symbols.syscall(number, first, second, 0, 0);
  } catch {
    return null;
  }
}

function isAlive(run: ProcessId): boolean {
  const state = liveness(run);
  if (state === "unknown") throw new Failure(Exit.unknown, "process_unreadable", `Cannot read process ${run.pid}`);
  return state === "alive";
}

function kill(pid: number, signal: Signal): boolean {
  try {
    return process.kill(pid, signal.number);
  } catch {
    return false;
  }
}

/**
 * Gives the means by which the signal went, or null if the run had ended. The descriptor is opened before the identity
 * is checked, so it cannot lead to a later holder of the pid.
 */
export function sendSignal(run: ProcessId, signal: Signal): "pidfd" | "kill" | null {
  const syscall = linuxSyscall();
  const pidfd = syscall?.(PIDFD_OPEN, run.pid, 0) ?? -1;
  try {
    if (!isAlive(run)) return null;
    if (pidfd >= 0 && syscall?.(PIDFD_SEND_SIGNAL, pidfd, signal.number) === 0) return "pidfd";
    if (pidfd < 0 && kill(run.pid, signal)) return "kill";
    if (!isAlive(run)) return null;
    throw failure("signal_failed", `The system refused to send ${signal.name} to process ${run.pid}`);
  } finally {
    if (pidfd >= 0) closeSync(pidfd);
  }
}
