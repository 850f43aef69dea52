import { constants } from "node:os";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

/** From now on a signal does not end this process. The first aborts the result, with its name as the reason. */
export function catchSignals(): AbortSignal {
  const controller = new AbortController();
  for (const name of SIGNALS) process.on(name, () => controller.abort(name));
  return controller.signal;
}

/** The status that a shell gives for that signal. */
export function signalStatus(name: NodeJS.Signals): number {
  return 128 + constants.signals[name];
}

/** Signals a process, or with a negative number a group. One that has gone already needs no signal. */
export function signalQuietly(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // What is still running afterwards is found, and reported, by the cleanup.
  }
}
