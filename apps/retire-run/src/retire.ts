// Ends one run, and finds out what follows.
import { Exit, errorMessage, Failure } from "@drover/core/cli/failure";
import type { Fields } from "@drover/core/cli/record";
import { liveness } from "@drover/core/proc/identity";
import { pollUntil } from "@drover/core/proc/wait";
import { type Ending, type Manager, type Run, unknown, type Verdict } from "./manager";
import { parseSignal, type Signal, sendSignal } from "./signal";
import { managerAround } from "./target";

export interface Plan {
  signal: Signal;
  timeout: number;
  killAfter: number | undefined;
  dryRun: boolean;
}

type Judge = () => Promise<Verdict>;

const STATUSES = { restarting: Exit.failed, replaced: Exit.failed, still_running: Exit.timeout, unknown: Exit.unknown };

async function prepare(run: Run, named: Manager | null): Promise<{ manager: Manager | null; judge: Judge }> {
  try {
    const manager = named ?? (await managerAround(run));
    const unmanaged: Judge = async () => ({ result: "stopped", why: "no manager is known for it" });
    return { manager, judge: manager ? await manager.watch(run) : unmanaged };
  } catch (error) {
    return { manager: named, judge: async () => unknown(errorMessage(error)) };
  }
}

/** Gives the signals that were sent. */
async function end(run: Run, { signal, timeout, killAfter }: Plan): Promise<{ signals: string[]; via?: string }> {
  const ended = (limit: number): Promise<true | null> =>
    pollUntil<true>(() => liveness(run) === "ended", { timeout: limit, interval: 1, maxInterval: 20 });
  const via = sendSignal(run, signal);
  if (!via) return { signals: [] };
  const signals = [signal.name];
  if (killAfter !== undefined && !(await ended(killAfter)) && sendSignal(run, parseSignal("KILL")))
    signals.push("KILL");
  await ended(timeout);
  return { signals, via };
}

async function settle(judge: Judge, timeout: number): Promise<Verdict> {
  let verdict = unknown("the manager was not asked");
  const look = async (): Promise<boolean> => {
    verdict = await judge().catch((error) => unknown(errorMessage(error)));
    return !verdict.provisional;
  };
  await pollUntil(look, { timeout, interval: 10 });
  return verdict;
}

function endedHow(ending: Ending | undefined): string {
  if (!ending) return "has ended";
  return "code" in ending ? `exited with ${ending.code}` : `was ended by signal ${ending.signal}`;
}

export async function retire(run: Run, named: Manager | null, plan: Plan): Promise<{ ok: boolean } & Fields> {
  const { manager, judge } = await prepare(run, named);
  const subject = `Run ${run.pid}${manager ? ` of ${manager.name}` : ""}`;
  const fields = { ...manager?.names, dry_run: plan.dryRun || undefined };
  if (plan.dryRun && liveness(run) === "alive") {
    return { ok: true, ...fields, result: "would_signal", message: `${subject} would get ${plan.signal.name}` };
  }

  const sent = plan.dryRun ? { signals: [] } : await end(run, plan).catch((error: Error) => ({ signals: [], error }));
  const state = liveness(run);
  let verdict: Verdict;
  if (state === "ended") verdict = await settle(judge, plan.timeout);
  else if (state === "unknown") verdict = unknown("cannot be read");
  else verdict = { result: "still_running", why: `still runs after ${sent.signals.join(" and ") || "no signal"}` };

  const { result, why, ending, successor } = verdict;
  const told = state === "ended" ? `${subject} ${endedHow(ending)}: ${why}` : `${subject} ${why}`;
  const seen = { ...fields, result, signals: sent.signals, via: "via" in sent ? sent.via : undefined, ending };
  if (result === "stopped") return { ok: true, ...seen, message: told };

  const { stop, uninstall } = manager?.commands() ?? {};
  const cause = "error" in sent && sent.error instanceof Failure ? sent.error : null;
  const failure = cause ?? new Failure(STATUSES[result], result, told);
  const force = `retire-run --pid ${run.pid} --start ${run.start} --boot ${run.boot} --signal KILL`;
  const hint = stop ?? (result === "still_running" ? force : undefined);
  return {
    ...seen,
    successor_pid: successor,
    ...failure.fields(),
    hint,
    stop_command: stop,
    uninstall_command: uninstall,
  };
}
