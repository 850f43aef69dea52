// From what was seen to how a wait ends. Times are milliseconds.
import type { Dialog } from "@drover/core/agents/types";
import type { Activity } from "@drover/core/fleet/look";

export interface Graces {
  idle: number;
  resume: number;
}

/** An agent that rests beside a running background task is often woken by it. */
export const BACKGROUND_FACTOR = 20;
/** A dialog is drawn in pieces, and may trail its report, so it must have stood this long. */
export const DIALOG_STEADY = 20;
/** With neither its text nor the agent's report, herdr's word must stand longer. */
const STATUS_STEADY = 600;
/** A server and its agents do not die in the same instant. */
export const DEATH_STEADY = 300;
/** herdr's statuses and lists are wrong for about 4 s after it starts. */
export const SETTLING = 5000;
/** How long a server may hang or garble, or a live agent stay unfound. */
export const PATIENCE = 10_000;

/** An agent that is proved to be in its pane. */
export interface Present {
  activity: Activity;
  dialog: Dialog | null;
  /** Whether the agent itself has told herdr of a gate. */
  reported: boolean;
  /** Its own word on its turn, where it gives one. */
  word: string | null;
  /** Whether its transcript shows a finished turn. */
  turnEnded: boolean;
  openTools: number;
  background: number;
  /** How long there has been no sign of work, and no change in any dialog. */
  quietFor: number;
  /** Whether its server is only just back, or it was resumed and may yet be told to go on. */
  settling: boolean;
}

export type PresentVerdict = "blocked" | "idle_no_marker" | "unreadable" | null;

export function graceFor(background: number, graces: Graces): number {
  return graces.idle * (background > 0 ? BACKGROUND_FACTOR : 1);
}

export function decidePresent(seen: Present, graces: Graces): PresentVerdict {
  if (seen.activity === "blocked") {
    // A person can open a picker beside a turn that goes on.
    if (seen.dialog?.kind === "other" && seen.word === "busy") return null;
    if (seen.dialog || seen.reported) return seen.quietFor >= DIALOG_STEADY ? "blocked" : null;
    return !seen.settling && seen.quietFor >= STATUS_STEADY ? "blocked" : null;
  }
  if (seen.activity === "working" || seen.openTools > 0 || seen.settling) return null;
  if (seen.quietFor < graceFor(seen.background, graces)) return null;
  const restsByOwnWord = seen.word === "idle" || seen.word === "shell" || seen.turnEnded;
  return seen.activity === "idle" || restsByOwnWord ? "idle_no_marker" : "unreadable";
}

/** An agent that no pane is proved to hold. */
export interface Absent {
  /** `down`: nothing listens. `faulty`: it hangs or garbles. */
  server: "up" | "down" | "faulty";
  process: "alive" | "ended" | "unknown";
  /** How long the server and the process have been so. */
  steadyFor: number;
  /** The age of a server that started since the agent was last seen. Otherwise null. */
  restartedAgo: number | null;
  /** Whether it has a name or a session to be resumed by. */
  resumable: boolean;
}

export type AbsentVerdict = "gone" | "unproved" | "server_fault" | null;

export function decideAbsent(seen: Absent, graces: Graces): AbsentVerdict {
  if (seen.server === "down") return null;
  if (seen.server === "faulty") return seen.steadyFor >= PATIENCE ? "server_fault" : null;
  if (seen.process !== "ended") return seen.steadyFor >= PATIENCE ? "unproved" : null;
  if (seen.restartedAgo !== null && seen.restartedAgo < (seen.resumable ? graces.resume : SETTLING)) return null;
  return seen.steadyFor >= DEATH_STEADY ? "gone" : null;
}
