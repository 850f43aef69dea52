// How full an agent's context is.
import type { TranscriptEvent } from "@drover/core/agents/types";
import type { Proved } from "@drover/core/fleet/prove";
import type { Environment } from "@drover/core/fleet/transcripts";
import { environmentOf } from "@drover/core/proc/inspect";
import { recentEvents } from "./transcript";

export interface ContextUse {
  /** Of the window, used. */
  percent: number | null;
  tokens: number | null;
  window: number | null;
  model: string | null;
  /** Where `percent` comes from. `estimate`: the tokens are the transcript's, and the window is inferred. */
  source: "screen" | "transcript" | "estimate" | null;
}

export type Usage = Omit<Extract<TranscriptEvent, { type: "usage" }>, "type" | "time">;

function tokensIn(text: string | undefined): number | null {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?)([km]?)$/i.exec(text ?? "") ?? [];
  return Number(amount) * ({ k: 1e3, m: 1e6 }[unit.toLowerCase()] ?? 1) || null;
}

/** The window that Claude Code's `/context` would show. It writes that down nowhere, so this follows its rules. */
export function claudeWindow({ tokens, model }: Usage, argv: string[], env: Environment): number | null {
  const [, major, minor = "0"] = /claude-(?:[a-z]+-)?(\d{1,2})\b(?:-(\d{1,2})\b)?/.exec(model ?? "") ?? [];
  if (major === undefined) return null;
  const line = argv.join(" ");
  const isRecent = Number(major) * 100 + Number(minor) >= 407;
  const isLong = !env.CLAUDE_CODE_DISABLE_1M_CONTEXT && (isRecent || `${line} ${env.ANTHROPIC_MODEL}`.includes("[1m]"));
  const chosen = tokensIn(env.CLAUDE_CODE_AUTO_COMPACT_WINDOW) ?? tokensIn(/--autocompact[ =](\S+)/.exec(line)?.[1]);
  const window = Math.min(isLong ? 1e6 : 200_000, chosen ?? (isRecent ? 400_000 : 1e6));
  // More than fits shows that the window was set in some way that is not seen here.
  return tokens > window ? 1e6 : window;
}

export function contextUse(gauge: number | null, usage: Usage | null, inferred: number | null): ContextUse {
  const { tokens = null, model = null } = usage ?? {};
  if (gauge !== null) return { percent: gauge, tokens, window: usage?.window ?? null, model, source: "screen" };
  const window = usage?.window ?? inferred;
  if (tokens === null || window === null) return { percent: null, tokens, window, model, source: null };
  const percent = Math.min(100, Math.round((100 * tokens) / window));
  return { percent, tokens, window, model, source: usage?.window ? "transcript" : "estimate" };
}

/** Null after `/compact` too: the new size is told only with the next reply. */
export function lastUsage(events: Iterable<TranscriptEvent>): Usage | null {
  for (const event of events) {
    if (event.type === "usage") return event;
    if (event.type === "prompt" && /^\/compact\b/.test(event.text)) break;
  }
  return null;
}

export function contextOf(
  { agent, argv, process }: Proved,
  transcript: string | null,
  gauge: number | null,
): ContextUse {
  const usage = lastUsage(recentEvents(agent, transcript));
  const isInferred = usage !== null && agent.backend === "claude";
  return contextUse(gauge, usage, isInferred ? claudeWindow(usage, argv, environmentOf(process.pid) ?? {}) : null);
}
