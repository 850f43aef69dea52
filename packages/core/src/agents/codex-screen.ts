import { firstInk, flatten, isShaded, parseRows, type Row, spansFrom } from "./ansi";
import { type Block, bodyOf, splitBlocks, toMessage } from "./blocks";
import { type Box, findBox, keepsGutter, readComposer, unreadable, widthOf } from "./box";
import { endsInKeyHint, hasSelectedOption, readDialog } from "./dialog";
import { errorStop } from "./stop";
import type { Screen, ScreenMessage } from "./types";

const TIMING = /^[▸▾─ ] Worked for /;
const SPINNER = /^[•◦] .*\((\d+[hms] ?)+( • esc\b|\))|^[•◦] Working( \(|$)/;
const ASIDE = /^ {2}(└ Tip|\d+ background)/;
const QUEUE = /^• (Queued follow-up|Messages to be submitted)/;
const TOOL = /^• (Ran|Running|Explored|Exploring|Edited|Added|Deleted|Called|Calling|Searched|Waited|Updated Plan)\b/;

type Conversation = Pick<Screen, "messages" | "queued" | "stop" | "notice" | "working">;

/** The timing row, a tip and a tool's summary are dim, and indented like the reply that they follow. */
function standsAlone(row: Row, previous: Row | undefined): boolean {
  if (isShaded(row) || firstInk(row)?.dim !== true) return false;
  return TIMING.test(row.text) || /^\s+([▸▾] |└ Tip)/.test(row.text) || previous?.text === "";
}

function roleOf(block: Block, endsTurn: boolean): ScreenMessage["role"] {
  const [first] = block.rows;
  if (!first || block.shaded || block.glyph === "›") return "user";
  if (block.glyph === "•") {
    const callsTool = TOOL.test(first.text) && spansFrom(first, 2)[0]?.bold === true;
    return callsTool || firstInk(first)?.colour != null ? "tool" : "assistant";
  }
  if (block.glyph !== "" || firstInk(first)?.dim) return "tool";
  // The top has scrolled off. What runs up to the timing row is the turn's last reply.
  return endsTurn ? "assistant" : "unknown";
}

function queuedIn(block: Block): string[] {
  const entries = flatten(block.rows).split(" ↳ ").slice(1);
  return entries.map((entry) => entry.replace(/ \S+ edit last queued.*$/, ""));
}

function readConversation(rows: Row[]): Conversation {
  const seen: Conversation = { messages: [], queued: [], stop: null, notice: null, working: false };
  const blocks = splitBlocks(rows, standsAlone).filter((block) => !ASIDE.test(block.rows[0]?.text ?? ""));
  blocks.forEach((block, index) => {
    const text = flatten(block.rows);
    if (TIMING.test(block.rows[0]?.text ?? "")) return;
    if (QUEUE.test(text)) seen.queued.push(...queuedIn(block));
    else if (SPINNER.test(flatten(block.rows.slice(0, 2))) && index >= blocks.length - 3) seen.working = true;
    else if (/^[•■] Unrecognized command/.test(text)) seen.notice = flatten(bodyOf(block));
    else if (block.glyph === "■") seen.stop = errorStop(flatten(bodyOf(block)));
    else {
      const next = blocks[index + 1];
      const endsTurn = next?.rows[0]?.text.startsWith("  Worked for") === true;
      const role = roleOf(block, endsTurn);
      if (role === "user" || role === "assistant") seen.stop = seen.notice = null;
      seen.messages.push(toMessage(block, role, endsTurn));
    }
  });
  return seen;
}

function isSelectedRow(row: Row): boolean {
  return /^\s*› /.test(row.text) && firstInk(row)?.inverse === true;
}

function withComposer(box: Box): Screen {
  const selected = box.above.findLastIndex(isSelectedRow);
  const conversation = readConversation(selected < 0 ? box.above : box.above.slice(0, selected));
  const footer = flatten(box.below);
  const working = conversation.working || conversation.queued.length > 0 || /esc to int|tab to queue/.test(footer);
  const left = /(\d+)% (?:context )?left/.exec(footer);
  const chrome = flatten([...box.above.slice(-3).filter((row) => firstInk(row)?.dim), footer]);
  return {
    ...unreadable(box.width),
    ...conversation,
    ...readComposer(box, 2),
    shellMode: box.inside[0]?.text.startsWith("!") === true,
    menu: selected >= 0 || /\binsert · esc close\b/.test(flatten(box.above.slice(-3))),
    working,
    stop: working ? null : conversation.stop,
    background: chrome.match(/\b\d+ background terminals?\b/g) ?? [],
    contextPercent: left ? 100 - Number(left[1]) : null,
  };
}

/** A dialog has no frame: it starts at a known title, or else after the conversation's last row. */
function dialogTop(rows: Row[]): number {
  const title = rows.findLastIndex((row) => /^ {2}(Would you like|Question \d+\/\d+|Welcome to Codex)/.test(row.text));
  const option = rows.findLastIndex((row) => /^\s*[›>] \d+\. /.test(row.text) && !isShaded(row));
  const isConversation = (row: Row): boolean =>
    isShaded(row) || /^[^\s›>]|^\s+▸ /.test(row.text) || TIMING.test(row.text);
  return Math.max(title, rows.slice(0, option < 0 ? undefined : option).findLastIndex(isConversation) + 1);
}

export function readCodexScreen(ansi: string): Screen {
  const rows = parseRows(ansi);
  const box = findBox(rows);
  const first = box?.inside[0];
  const hasGutter = first !== undefined && /^[›!]( |$)/.test(first.text) && !isSelectedRow(first);
  if (box && hasGutter && keepsGutter(box) && !hasSelectedOption(box.below)) return withComposer(box);

  const width = widthOf(rows);
  const top = dialogTop(rows);
  const lower = rows.slice(top);
  if (!endsInKeyHint(lower) && !hasSelectedOption(lower)) return unreadable(width);
  const { messages } = readConversation(rows.slice(0, top));
  return { ...unreadable(width), composer: "none", messages, dialog: readDialog(lower, width) };
}
