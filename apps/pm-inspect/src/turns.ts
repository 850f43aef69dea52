// The last words of a conversation, read from the end of its transcript.
import { eventsBackward, transcriptSize } from "@drover/core/agents/transcript";
import type { Agent } from "@drover/core/agents/types";
import { MIB } from "@drover/core/cli/text";
import { excerpt } from "./facts";

export interface Turn {
  role: "user" | "assistant";
  ts: string | null;
  text: string;
}

export const SEARCHED: number = 32 * MIB;

/** Oldest first. `limited` says that the search stopped at its bound with fewer turns than were asked for. */
export function lastTurns(
  agent: Agent,
  path: string,
  count: number,
  chars: number,
): { turns: Turn[]; limited: boolean } {
  const from = Math.max(0, transcriptSize(path) - SEARCHED);
  const turns: Turn[] = [];
  for (const event of eventsBackward(agent, path, { from })) {
    if ((event.type !== "prompt" && event.type !== "reply") || event.text.trim() === "") continue;
    const role = event.type === "prompt" ? "user" : "assistant";
    if (turns.push({ role, ts: event.time, text: excerpt(event.text.trim(), chars) }) === count) break;
  }
  return { turns: turns.reverse(), limited: turns.length < count && from > 0 };
}
