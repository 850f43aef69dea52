// Removes a session and all that belongs to it. Each step runs whatever became of the one before, and can be run again.
import { rmSync } from "node:fs";
import { errorMessage } from "@drover/core/cli/failure";
import { liveness } from "@drover/core/proc/identity";
import { pollUntil } from "@drover/core/proc/wait";
import { closeOuterPane } from "./client";
import { Evidence, tolerating } from "./evidence";
import { signalQuietly } from "./interrupt";
import { isOurs, processesOf } from "./ownership";
import { complaint, herdr, lookUp } from "./program";
import { forget, scratchOf, type Throwaway } from "./registry";
import { writeReport } from "./report";
import { changedConfig } from "./setup";

export interface Cleanup {
  /** Nothing of ours is left. */
  complete: boolean;
  /** `replaced`: another session has taken the name, and is left alone. */
  session: "gone" | "replaced" | "left" | "unknown";
  outer_pane: "none" | "closed" | "left";
  /** What still ran after the server had been told to stop, and was ended by a signal. */
  signalled: number[];
  config_changed: string[];
  problems: string[];
}

const STOP_TIMEOUT = 10_000;

/** How long processes get to end by themselves, then after each signal. */
const ESCALATION = [
  [null, 500],
  ["SIGTERM", 2000],
  ["SIGKILL", 10_000],
] as const;

async function endProcesses(session: Throwaway, signalled: number[]): Promise<void> {
  for (const [signal, timeout] of ESCALATION) {
    const told = new Set<number>();
    const noneLeft = (): boolean => {
      const left = processesOf(session);
      for (const each of left) {
        if (!signal || told.has(each.pid) || liveness(each) !== "alive") continue;
        told.add(each.pid);
        if (!signalled.includes(each.pid)) signalled.push(each.pid);
        signalQuietly(each.pid, signal);
      }
      return left.length === 0;
    };
    if (await pollUntil(noneLeft, { timeout, interval: 20 })) return;
  }
  throw new Error(
    `processes ${processesOf(session)
      .map(({ pid }) => pid)
      .join(", ")} would not end`,
  );
}

async function sessionVerb(session: Throwaway, verb: "stop" | "delete"): Promise<void> {
  const ran = await herdr(session, ["session", verb, session.name, "--json"], STOP_TIMEOUT);
  if (ran.status !== 0) throw new Error(complaint(ran));
}

export async function cleanUp(session: Throwaway): Promise<Cleanup> {
  const evidence = new Evidence(session);
  const done: Cleanup = {
    complete: false,
    session: "unknown",
    outer_pane: "none",
    signalled: [],
    config_changed: [],
    problems: [],
  };
  const attempt = async (what: string, work: () => unknown): Promise<boolean> => {
    try {
      await work();
      return true;
    } catch (error) {
      done.problems.push(`Could not ${what}: ${errorMessage(error)}`);
      return false;
    }
  };

  await attempt("stop the session", async () => {
    const listed = await lookUp(session);
    if (listed?.running && isOurs(session, listed)) await sessionVerb(session, "stop");
  });
  // This comes before the delete: it ends a server that hangs, and a client that would start the server again.
  const ended = await attempt("end the session's processes", () => endProcesses(session, done.signalled));
  await attempt("delete the session", async () => {
    const listed = await lookUp(session);
    const ours = listed && isOurs(session, listed) ? listed : undefined;
    await tolerating(() => evidence.copyLogs(ours?.session_dir));
    if (ours) await sessionVerb(session, "delete");
  });
  await attempt("confirm that the session is gone", async () => {
    const listed = await lookUp(session);
    done.session = !listed ? "gone" : isOurs(session, listed) ? "left" : "replaced";
  });
  const { outer } = session;
  if (outer) done.outer_pane = (await attempt("close the outer pane", () => closeOuterPane(outer))) ? "closed" : "left";
  done.config_changed = changedConfig(session);

  // The record stays until nothing else does, so that `list` still shows what `stop` has yet to remove.
  if (ended && done.outer_pane !== "left" && (done.session === "gone" || done.session === "replaced")) {
    done.complete = await attempt("remove the session's files", () => {
      rmSync(scratchOf(session), { recursive: true, force: true });
      forget(session);
    });
  }
  await tolerating(() => {
    evidence.data("cleanup.json", { at: new Date().toISOString(), ...done });
    writeReport(evidence);
  });
  return done;
}
