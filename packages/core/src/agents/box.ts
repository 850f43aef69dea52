// The composer: the rows between the last two rules that start at column 0.

import { type Row, type Span, spansFrom, textOf } from "./ansi";
import type { Screen } from "./types";

export interface Box {
  above: Row[];
  topRule: Row;
  inside: Row[];
  below: Row[];
  width: number;
  /** Whether a rule says that rows of the draft lie beyond it. */
  scrolled: boolean;
}

export const SCROLLED = /^─+ [↑↓] \d+/;

export function isRule(row: Row): boolean {
  return row.text.startsWith("─");
}

export function findBox(rows: Row[], isEdge: (row: Row) => boolean = isRule): Box | null {
  const bottom = rows.findLastIndex(isEdge);
  const top = rows.findLastIndex((row, index) => index < bottom && isEdge(row));
  const [topRule, bottomRule] = [rows[top], rows[bottom]];
  if (!topRule || !bottomRule || bottom - top < 2) return null;
  return {
    above: rows.slice(0, top),
    topRule,
    inside: rows.slice(top + 1, bottom),
    below: rows.slice(bottom + 1),
    width: Bun.stringWidth(bottomRule.text),
    scrolled: SCROLLED.test(topRule.text) || SCROLLED.test(bottomRule.text),
  };
}

/** Whether every row after the first keeps clear of a two-column gutter, as a composer's rows do. */
export function keepsGutter(box: Box): boolean {
  return box.inside.slice(1).every((row) => row.text === "" || row.text.startsWith("  "));
}

/** Dim text, of which only the first character may lie under the cursor instead. */
function isPlaceholder(spans: Span[]): boolean {
  const [first, ...rest] = spans.filter((span) => span.text.trim() !== "");
  if (!first || rest.some((span) => !span.dim)) return false;
  return first.dim || (first.inverse && first === spans[0] && [...first.text].length === 1 && rest.length > 0);
}

type Composer = Pick<Screen, "composer" | "draft" | "draftCut" | "placeholder">;

/** A row of a draft, less what was not typed: dim text at its end, or a command's grey hint after the cursor. */
function typedText(row: Span[]): string {
  const cursor = row.findIndex((span) => span.inverse);
  const after = row.slice(cursor + 1).filter((span) => span.text.trim() !== "");
  const isHint = /^\/\S+ $/.test(textOf(row.slice(0, Math.max(cursor, 0)))) && /^[<[]/.test(textOf(after));
  if (isHint && after.every((span) => span.colour !== null)) return textOf(row.slice(0, cursor)).trimEnd();
  return textOf(row.slice(0, row.findLastIndex((span) => !span.dim && span.text.trim() !== "") + 1)).trimEnd();
}

export function readComposer(box: Box, gutter: number): Composer {
  const rows = box.inside.map((row) => spansFrom(row, gutter));
  const spans = rows.flat();
  const draftCut = box.scrolled || spans.some((span) => span.dim && /^\s*[↑↓↕]\s*$/.test(span.text));
  const empty: Composer = { composer: "empty", draft: null, draftCut, placeholder: null };
  if (!draftCut && isPlaceholder(spans)) return { ...empty, placeholder: rows.map(textOf).join("\n").trim() };
  const text = rows.map(typedText).join("\n");
  if (text !== "" || draftCut) return { ...empty, composer: "draft", draft: text };
  // Typed spaces show only in how far the cursor has moved.
  const cursor = spans.findIndex((span) => span.inverse);
  return cursor > 0 ? { ...empty, composer: "draft", draft: textOf(spans.slice(0, cursor)) } : empty;
}

export function widthOf(rows: Row[]): number {
  return rows.reduce((widest, row) => Math.max(widest, Bun.stringWidth(textOf(row.spans))), 0);
}

/** A screen of which nothing is known yet. */
export function unreadable(width: number): Screen {
  return {
    composer: "unreadable",
    draft: null,
    draftCut: false,
    placeholder: null,
    shellMode: false,
    menu: false,
    queued: [],
    dialog: null,
    working: false,
    background: [],
    messages: [],
    stop: null,
    notice: null,
    contextPercent: null,
    width,
  };
}
