// What counts as proof that an agent took our text, and that a draft is ours.
import type { Agent, Screen, TranscriptEvent } from "@drover/core/agents/types";
import { type Dispatch, promptDigest } from "@drover/core/fleet/journal";

/** Agents wrap and trim text as they draw it, so only its other characters are compared. */
export function squash(text: string): string {
  return text.normalize().replace(/[\s\p{Cf}]+/gu, "");
}

/** An echo is drawn as Markdown, which drops these too. */
function asEchoed(text: string): string {
  return squash(text).replace(/[#*_`>~\\-]+/g, "") || squash(text);
}

/** The least that must show of a text whose other part a full composer or a queue has cut off. */
export const TELLING = 40;

function tokenFits(token: string, text: string): boolean {
  const lines = text.split("\n").length;
  const [, count, unit] = /(\d+)\s*(line|char)/.exec(token) ?? [];
  if (unit === "line") return Math.abs(Number(count) - lines) <= 1;
  if (unit === "char") return [text.length, [...text].length].some((size) => Math.abs(Number(count) - size) <= 1);
  return lines === 1 && text.length > 500;
}

/** Whether the composer holds our text and nothing else. */
export function holdsOurText(agent: Agent, screen: Screen, text: string): boolean {
  if (screen.draft === null) return false;
  if (agent.isPasteToken(screen.draft)) return tokenFits(screen.draft, text);
  const ours = squash(text);
  const draft = squash(screen.shellMode && !screen.draft.startsWith("!") ? `!${screen.draft}` : screen.draft);
  return draft === ours || (screen.draftCut && draft.length >= TELLING && ours.endsWith(draft));
}

/** Whether the composer holds our text, with someone's words before or after it. */
export function holdsOurTextAndMore({ draft }: Screen, text: string): boolean {
  return draft !== null && text.length >= TELLING && squash(draft).includes(squash(text));
}

function isEcho(shown: string, ours: string): boolean {
  const drawn = asEchoed(shown);
  if (drawn === ours) return true;
  const [head = "", cutOff] = drawn.split("…");
  return cutOff !== undefined && head.length >= TELLING && ours.startsWith(head);
}

/** How often these words stand above the composer, as a prompt or in the queue. */
export function countEchoes(screen: Screen, text: string): number {
  const ours = asEchoed(text);
  const prompts = screen.messages.filter(({ role }) => role === "user" || role === "unknown");
  return [...prompts.map(({ rows }) => rows.join("")), ...screen.queued].filter((shown) => isEcho(shown, ours)).length;
}

export function conversationDigest({ messages, queued, notice }: Screen): string {
  return promptDigest(JSON.stringify([messages.map(({ rows }) => rows.join("")), queued, notice]));
}

export interface Proof {
  result: "sent" | "queued";
  evidence: "echo" | "transcript" | "left_composer" | "turn_started";
  /** What someone typed after the last look, and so went out in one prompt with our text. */
  joined?: string;
}

export function proofInTranscript(events: TranscriptEvent[], text: string): Proof | null {
  const digest = promptDigest(text);
  for (const [type, result] of [
    ["prompt", "sent"],
    ["queued", "queued"],
  ] as const) {
    const taken = events.flatMap((event) => (event.type === type && "text" in event ? event.text : []));
    if (taken.some((prompt) => promptDigest(prompt) === digest)) return { result, evidence: "transcript" };
    const mixed = text.length >= TELLING && taken.find((prompt) => prompt.includes(text));
    if (mixed) return { result, evidence: "transcript", joined: mixed.replace(text, " ").trim() };
  }
  return null;
}

export function proofOnScreen(screen: Screen, text: string, before: Pick<Dispatch, "echoes">): Proof | null {
  if (countEchoes(screen, text) <= before.echoes) return null;
  const waiting = screen.queued.some((shown) => isEcho(shown, asEchoed(text)));
  return { result: waiting ? "queued" : "sent", evidence: "echo" };
}
