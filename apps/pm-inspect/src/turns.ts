// The last words of a conversation, read from the end of its transcript.
import { transcriptSize } from "@drover/core/agents/transcript";
import type { Agent } from "@drover/core/agents/types";
import { excerpt } from "./facts";
import { recentEvents, SEARCHED } from "./transcript";

export interface Turn {
  role: "user" | "assistant";
  ts: string | null;
  text: string;
}

/** Oldest first. `limited` says that the search stopped at its bound with fewer turns than were asked for. */
export function lastTurns(
  agent: Agent,
  path: string,
  count: number,
  chars: number,
): { turns: Turn[]; limited: boolean } {
  const turns: Turn[] = [];
  for (const event of recentEvents(agent, path)) {
    if ((event.type !== "prompt" && event.type !== "reply") || event.text.trim() === "") continue;
    const role = event.type === "prompt" ? "user" : "assistant";
    if (turns.push({ role, ts: event.time, text: excerpt(event.text.trim(), chars) }) === count) break;
  }
  return { turns: turns.reverse(), limited: turns.length < count && transcriptSize(path) > SEARCHED };
}
