// The marker as the screen shows it. The screen is quicker than the transcript, but knows less.
import { markerInText, markerOnScreen } from "@drover/core/agents/marker";
import type { Screen } from "@drover/core/agents/types";
import { unwrappedText } from "@drover/core/agents/wrap";
import { plainScreen } from "@drover/core/fleet/look";
import { type Finding, type Goal, isReusable } from "@drover/core/fleet/story";

export interface Sighting extends Finding {
  /** Whether the top of the answer has scrolled off. */
  cut: boolean;
}

function candidates(goal: Goal): [Finding["result"], string | RegExp][] {
  const both: [Finding["result"], Goal["done"]][] = [
    ["gave_up", goal.failed],
    ["marker", goal.done],
  ];
  return both.flatMap(([result, sought]) => (sought === null ? [] : [[result, sought]]));
}

/** Whether a prompt below the marker may have begun a task that is to end in the same marker. */
function isOutdated(screen: Screen, index: number, goal: Goal, hasTranscript: boolean): boolean {
  const later = screen.messages.slice(index + 1).filter(({ role }) => role === "user" || role === "unknown");
  const prompts = [...later.map(({ rows }) => rows.join("")), ...screen.queued];
  if (isReusable(goal)) return prompts.length > 0;
  // A transcript tells for sure, and a pointer spells its marker in halves.
  const tail = String(goal.done).replace(/\s/g, "").slice(-8);
  return prompts.some((prompt) => hasTranscript || prompt.replace(/\s/g, "").includes(tail));
}

export function sight(screen: Screen, goal: Goal, hasTranscript: boolean): Sighting | null {
  let newest: { sighting: Sighting; index: number; position: number } | null = null;
  for (const [result, sought] of candidates(goal)) {
    const found = markerOnScreen(screen, sought);
    if (!found || isOutdated(screen, found.index, goal, hasTranscript)) continue;
    const answer = unwrappedText(found.message.rows, screen.width);
    const position = answer.lastIndexOf(found.line);
    if (newest && (found.index - newest.index || position - newest.position) <= 0) continue;
    const sighting = { result, line: found.line, answer, at: null, cut: found.message.cut === true };
    newest = { sighting, index: found.index, position };
  }
  return newest?.sighting ?? null;
}

/**
 * For an agent whose screen has no known layout. An echo cannot be told from a reply there, so only a marker that
 * was never typed whole counts, and only on a row of its own.
 */
export function sightUnread(ansi: string, goal: Goal): Sighting | null {
  if (!goal.mission || isReusable(goal)) return null;
  const rows = plainScreen(ansi).replace(/[│┃┊]/g, " ");
  for (const [result, sought] of candidates(goal)) {
    const line = markerInText(rows, sought, false);
    if (line !== null) return { result, line, answer: line, at: null, cut: false };
  }
  return null;
}
