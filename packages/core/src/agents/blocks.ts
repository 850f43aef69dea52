// Claude Code and Codex draw a conversation alike: a glyph in column 0 starts a block, and the rest is indented.

import { isShaded, type Row } from "./ansi";
import type { ScreenMessage } from "./types";

export interface Block {
  /** The gutter's glyph, or "" for indented rows that have none on screen. */
  glyph: string;
  shaded: boolean;
  rows: Row[];
}

/** `standsAlone` names indented rows that start a block of their own. */
export function splitBlocks(rows: Row[], standsAlone: (row: Row, previous: Row | undefined) => boolean): Block[] {
  const blocks: Block[] = [];
  rows.forEach((row, index) => {
    const block = blocks.at(-1);
    const shaded = isShaded(row);
    // Codex wraps its notices to column 0, so a letter there starts a block only after a gap.
    const glyph = (rows[index - 1]?.text ? /^[^\s\p{L}\x21-\x7e]/u : /^\S/u).exec(row.text)?.[0] ?? "";
    if (row.text === "") block?.rows.push(row);
    else if (block && !glyph && block.shaded === shaded && !standsAlone(row, rows[index - 1])) block.rows.push(row);
    else blocks.push({ glyph, shaded, rows: [row] });
  });
  for (const block of blocks) block.rows.length = block.rows.findLastIndex((row) => row.text !== "") + 1;
  return blocks;
}

export function bodyOf(block: Block): string[] {
  return block.rows.map(({ text }, index) => (index === 0 || text.startsWith("  ") ? text.slice(2) : text));
}

export function toMessage(block: Block, role: ScreenMessage["role"], endsTurn: boolean): ScreenMessage {
  const message: ScreenMessage = { role, rows: bodyOf(block) };
  if (block.glyph === "" && role !== "tool") message.cut = true;
  if (endsTurn && role === "assistant") message.endsTurn = true;
  return message;
}
