// Why an agent needs a person, and who comes first.
import type { Activity } from "@drover/core/fleet/look";

/** The most pressing first. */
export const NEEDS = ["blocked", "asks", "gave_up", "stopped", "no_marker", "draft", "unreadable"] as const;
export type Need = (typeof NEEDS)[number];

export interface Signs {
  activity: Activity;
  customStatus: string | null;
  /** Of its last mission: `marker`, `gave_up` or `open`. */
  mission: string | null;
  /** Its last turn was cut short, as by a usage limit. */
  isStopped: boolean;
  hasBackground: boolean;
  hasDraft: boolean;
  /** False for an agent whose screen Drover never reads. */
  isReadable: boolean;
}

export function needOf(signs: Signs): Need | null {
  const { activity, mission } = signs;
  if (activity === "blocked") return "blocked";
  if (activity === "working") return null;
  if (/^(awaiting you|blocked\b)/i.test(signs.customStatus ?? "")) return "asks";
  if (mission === "gave_up") return "gave_up";
  if (signs.isStopped) return "stopped";
  if (activity === "unreadable") return signs.isReadable ? "unreadable" : null;
  // A background task will wake the agent by itself.
  if (mission === "open" && !signs.hasBackground) return "no_marker";
  return signs.hasDraft ? "draft" : null;
}

interface Ranked {
  attention: Need | null;
  activity: Activity | null;
}

/** Those that need a person, then those that work, then those at rest. */
export function byNeed(a: Ranked, b: Ranked): number {
  const rank = ({ attention, activity }: Ranked): number =>
    attention ? NEEDS.indexOf(attention) : NEEDS.length + (activity === "working" ? 0 : 1);
  return rank(a) - rank(b);
}
