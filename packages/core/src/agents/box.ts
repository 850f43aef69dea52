// The composer: the rows between the last two rules that start at column 0.

import { type Row, type Span, spansFrom, textOf } from "./ansi";
import type { Screen } from "./types";

export interface Box {
  above: Row[];
  topRule: Row;
  inside: Row[];
  below: Row[];
  width: number;
}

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

export function readComposer(box: Box, gutter: number): Pick<Screen, "composer" | "draft" | "placeholder"> {
  const rows = box.inside.map((row) => spansFrom(row, gutter));
  const spans = rows.flat();
  const text = rows.map((row) => textOf(row).trimEnd()).join("\n");
  if (isPlaceholder(spans)) return { composer: "empty", draft: null, placeholder: text.trim() };
  if (text !== "") return { composer: "draft", draft: text, placeholder: null };
  // Typed spaces show only in how far the cursor has moved.
  const cursor = spans.findIndex((span) => span.inverse);
  if (cursor > 0) return { composer: "draft", draft: textOf(spans.slice(0, cursor)), placeholder: null };
  return { composer: "empty", draft: null, placeholder: null };
}

export function widthOf(rows: Row[]): number {
  return rows.reduce((widest, row) => Math.max(widest, Bun.stringWidth(textOf(row.spans))), 0);
}

/** A screen of which nothing is known yet. */
export function unreadable(width: number): Screen {
  return {
    composer: "unreadable",
    draft: null,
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
