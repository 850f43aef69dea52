// How full an agent's context is.
import { eventsBackward, transcriptSize } from "@drover/core/agents/transcript";
import type { TranscriptEvent } from "@drover/core/agents/types";
import { MIB } from "@drover/core/cli/text";
import type { Proved } from "@drover/core/fleet/prove";

export interface ContextUse {
  /** Of the window, used. */
  percent: number | null;
  tokens: number | null;
  window: number | null;
  model: string | null;
  /** Where `percent` comes from. */
  source: "screen" | "transcript" | null;
}

export type Usage = Extract<TranscriptEvent, { type: "usage" }>;

const SEARCHED = 16 * MIB;

/** The end of the agent's transcript, newest first. */
export function* recentEvents({ agent, conversation: { transcript } }: Proved): Generator<TranscriptEvent> {
  if (transcript === null) return;
  yield* eventsBackward(agent, transcript, { from: Math.max(0, transcriptSize(transcript) - SEARCHED) });
}

export function contextUse(gauge: number | null, usage: Usage | null): ContextUse {
  const { tokens = null, window = null, model = null } = usage ?? {};
  if (gauge !== null) return { percent: gauge, tokens, window, model, source: "screen" };
  if (tokens === null || window === null) return { percent: null, tokens, window, model, source: null };
  return {
    percent: Math.min(100, Math.round((1000 * tokens) / window) / 10),
    tokens,
    window,
    model,
    source: "transcript",
  };
}

export function contextOf(agent: Proved, gauge: number | null): ContextUse {
  for (const event of recentEvents(agent)) if (event.type === "usage") return contextUse(gauge, event);
  return contextUse(gauge, null);
}
