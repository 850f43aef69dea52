// Reads `systemctl show`. The verdict comes from the unit's state, since systemd has applied its own policy by then.
import { type Ending, type Run, replaced, unknown, unreadable, type Verdict } from "./manager";

const NEEDED = ["Id", "LoadState", "ActiveState", "SubState", "MainPID", "InvocationID", "ExecMainPID"] as const;
const OTHERS = [
  "ExecMainCode",
  "ExecMainStatus",
  "ExecMainStartTimestampMonotonic",
  "ExecMainExitTimestampMonotonic",
  "InactiveEnterTimestampMonotonic",
  "RestartUSec",
  "NRestarts",
  "StartLimitIntervalUSec",
  "StartLimitBurst",
  "Job",
  "FragmentPath",
  "WantedBy",
  "RequiredBy",
  "TriggeredBy",
] as const;

export const PROPERTIES: string = [...NEEDED, ...OTHERS].join(",");

export type Unit = Record<(typeof NEEDED)[number], string> &
  Partial<Record<(typeof OTHERS)[number], string>> & { startQueued?: boolean };

export function parseShow(text: string): Unit {
  const pairs = text.split("\n").flatMap((line) => (line ? [line.split(/=(.*)/s, 2)] : []));
  const unit = Object.fromEntries(pairs);
  if (NEEDED.every((key) => key in unit) && Object.keys(unit).length === pairs.length) return unit as Unit;
  throw unreadable("systemctl's answer is not the record of one unit");
}

const SECONDS: Record<string, number> = {
  us: 1e-6,
  ms: 1e-3,
  s: 1,
  min: 60,
  h: 3600,
  d: 86_400,
  w: 604_800,
  month: 2_629_800,
  y: 31_557_600,
};

/** Microseconds for a span such as `1min 30s`. */
export function parseSpan(text = "0"): number {
  if (text === "infinity") return Number.POSITIVE_INFINITY;
  const parts = [...text.matchAll(/([\d.]+)([a-z]+)/g)];
  return parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (SECONDS[unit] ?? 0) * 1e6, 0);
}

/** For a run that came with no invocation id. A pid alone could be a successor's, so its start must agree too. */
export function invocationOf(run: Run, unit: Unit, alive: boolean): string | null {
  if (unit.MainPID === String(run.pid)) return alive ? unit.InvocationID || null : null;
  const lag = Number(unit.ExecMainStartTimestampMonotonic) / 1e6 - Number(run.start) / 100;
  return unit.ExecMainPID === String(run.pid) && lag > -0.02 && lag < 1 ? unit.InvocationID || null : null;
}

function endingOf({ ExecMainCode, ExecMainStatus = "" }: Unit): Ending | undefined {
  if (!/^\d+$/.test(ExecMainStatus)) return undefined;
  if (ExecMainCode === "1") return { code: Number(ExecMainStatus) };
  return ExecMainCode === "2" || ExecMainCode === "3" ? { signal: Number(ExecMainStatus) } : undefined;
}

/**
 * systemd does not show its count of recent starts. But the limit cannot bite once the interval has passed since our
 * run's start, nor, with a burst above one, since the run before ours ended. `before` was read while ours ran.
 */
function mayHitStartLimit(unit: Unit, before: Unit | null): boolean {
  const [interval, burst] = [parseSpan(unit.StartLimitIntervalUSec), Number(unit.StartLimitBurst)];
  if (!interval || !burst) return false;
  const due = Number(unit.ExecMainExitTimestampMonotonic) + parseSpan(unit.RestartUSec);
  if (due - Number(unit.ExecMainStartTimestampMonotonic) > interval) return false;
  if (burst === 1 || before?.SubState !== "running") return true;
  const earlierEnd = Number(before.InactiveEnterTimestampMonotonic);
  return earlierEnd !== 0 && due - earlierEnd <= interval;
}

function restarting(unit: Unit, before: Unit | null): Verdict {
  const ending = endingOf(unit);
  const why = unit.SubState.includes("auto-restart")
    ? `systemd will start it again after ${unit.RestartUSec}`
    : "systemd has a start queued";
  if (!mayHitStartLimit(unit, before)) return { result: "restarting", why, ending };
  const spent = Number(unit.NRestarts) + 1 >= Number(unit.StartLimitBurst);
  const result = spent ? "unknown" : "restarting";
  return { result, why: `${why}, unless its start limit forbids that`, ending, provisional: true };
}

export interface SeenUnit {
  unit: Unit;
  before: Unit | null;
  /** Whether some other process has our run's pid now. */
  pidReused: boolean;
}

/** What follows the end of our run. */
export function judgeUnit(run: Run, { unit, before, pidReused }: SeenUnit): Verdict {
  const [main, last] = [Number(unit.MainPID), Number(unit.ExecMainPID)];
  const state = `${unit.ActiveState}/${unit.SubState}`;
  if (main > 0 && (main !== run.pid || pidReused)) return replaced(main);
  if (unit.InvocationID === "") {
    if (unit.startQueued) return { result: "restarting", why: "systemd has a start queued" };
    return unknown(`the unit is ${state}, but systemd has forgotten how the run ended`);
  }
  if (run.invocation === null) {
    if (last > 0 && last !== run.pid) return replaced(last);
    return { ...unknown("systemd's record is not proved to be that run's"), provisional: main > 0 };
  }
  if (unit.InvocationID !== run.invocation) return replaced(main || (last !== run.pid && last) || null);
  if (unit.SubState.includes("auto-restart") || unit.startQueued) return restarting(unit, before);
  if (main > 0 || unit.ActiveState === "deactivating" || unit.Job) {
    return { ...unknown(`the unit is still ${state}`), provisional: true };
  }
  if (state !== "inactive/dead" && state !== "failed/failed") return unknown(`the unit is ${state}`);
  const ending = last === run.pid ? endingOf(unit) : undefined;
  if (!ending) return unknown(`the unit is ${state}, but systemd does not say how the run ended`);
  return { result: "stopped", why: "systemd will not restart it", ending };
}
