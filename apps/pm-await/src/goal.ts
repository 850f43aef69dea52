// What a wait looks for: the flags' marker or pattern, else the record's marker, else the last journalled mission's.
import { errorMessage, usageError } from "@drover/core/cli/failure";
import type { Fields } from "@drover/core/cli/record";
import { type Dispatch, failMarkerOf, isMission } from "@drover/core/fleet/journal";
import { type Goal, goalOf } from "@drover/core/fleet/story";
import { textField } from "@drover/core/fleet/target";

export interface Asked {
  marker?: string;
  failMarker?: string;
  pattern?: RegExp;
}

const CLASSES: Record<string, string> = {
  space: "\\s",
  blank: " \\t",
  digit: "\\d",
  xdigit: "0-9A-Fa-f",
  alpha: "A-Za-z",
  alnum: "A-Za-z0-9",
  upper: "A-Z",
  lower: "a-z",
  punct: "!-/:-@\\[-`{-~",
};

/** JavaScript's syntax, with the classes of `grep -E` and a leading `(?i)`, which herdr's own wait takes too. */
export function compilePattern(text: string): RegExp {
  const source = text.replace(/^\(\?i\)/, "").replace(/\[:([a-z]+):\]/g, (whole, name) => CLASSES[name] ?? whole);
  try {
    return new RegExp(source, text.startsWith("(?i)") ? "i" : "");
  } catch (error) {
    throw usageError(`--pattern is not a regular expression (${errorMessage(error)})`);
  }
}

export function checkMarker(marker: string): string {
  if (/^[^\x00-\x1f]+$/.test(marker.trim())) return marker.trim();
  throw usageError(`A marker is one line of text, and ${JSON.stringify(marker)} is not`);
}

export function askedBy(flags: Asked, record: Fields): Asked {
  const marker = flags.marker || flags.pattern ? null : textField(record, "marker");
  if (marker === null) return flags;
  return { marker: checkMarker(marker), failMarker: textField(record, "fail_marker") ?? undefined };
}

/** `sent` is what the journal holds for this agent, oldest first. */
export function chooseGoal({ marker, failMarker, pattern }: Asked, sent: Dispatch[]): Goal {
  if (pattern) return { done: pattern, failed: null, mission: null };
  const mission = sent.filter(isMission).findLast((entry) => marker === undefined || entry.marker === marker);
  if (mission) return goalOf(mission);
  if (marker === undefined) return { done: null, failed: null, mission: null };
  return { done: marker, failed: failMarker ?? failMarkerOf(marker), mission: null };
}
