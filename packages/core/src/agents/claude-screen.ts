import { firstInk, flatten, indentOf, isShaded, parseRows, type Row, spansFrom } from "./ansi";
import { type Block, bodyOf, splitBlocks, toMessage } from "./blocks";
import { type Box, findBox, isRule, keepsGutter, readComposer, SCROLLED, unreadable, widthOf } from "./box";
import { endsInKeyHint, hasSelectedOption, readDialog } from "./dialog";
import { stopIn } from "./stop";
import type { Screen, ScreenMessage } from "./types";

const SPINNER = /^[·✢✳✶✻✽*] \S[^(]*…/;
const TIMING = /^[✻*] \S+ for \d/;
const RESULT = /^\s*⎿\s*/;
const GATE_BEHIND_DRAFT = /Send or clear your message to answer/;
const NOTICE = /^(Unknown (slash )?(command|skill)\b|UserPromptSubmit operation blocked)/;
const BACKGROUND = /\b\d+ (?:background |local )?(?:shell|task|agent|monitor|bash|bashe|workflow)s?\b/g;

type Conversation = Pick<Screen, "messages" | "queued" | "stop" | "notice" | "working">;

/** A reply starts in the text's own colour, so a coloured row after a gap or a result is the program's. */
function standsAlone(row: Row, previous: Row | undefined): boolean {
  if (isShaded(row)) return false;
  const afterGap = previous?.text === "" && row.spans.every((span) => span.colour !== null || !span.text.trim());
  return afterGap && /^(?:\S+ ){1,4}\d+ \S|^\S+ing\b| · /.test(row.text.trim());
}

/** Tool calls and replies share a bullet. A reply's is black or white, and has no result under it. */
function isReply(block: Block): boolean {
  const [first] = block.rows;
  if (!first || !/[●⏺]/.test(block.glyph) || block.rows.some((row) => RESULT.test(row.text) && !isStopRow(row))) {
    return false;
  }
  const colour = firstInk(first)?.colour ?? "37";
  const callsTool = spansFrom(first, 2)[0]?.bold === true && /^\S \w+\(/.test(first.text);
  return !callsTool && /^(38;2;255;255;255|38;2;0;0;0|38;5;(0|7|15|16|231)|30|37|97)$/.test(colour);
}

function isStopRow(row: Row): boolean {
  return RESULT.test(row.text) && stopIn(row.text.replace(RESULT, "")) !== null;
}

function roleOf(block: Block, index: number, endsTurn: boolean): ScreenMessage["role"] {
  if (block.shaded || block.glyph === "❯") return "user";
  if (isReply(block)) return "assistant";
  if (block.glyph !== "" || index > 0) return "tool";
  // The top has scrolled off. What runs up to the timing row, with no result's indent, is the turn's last reply.
  const plain = block.rows.some((row) => indentOf(row.text) === 2 && !RESULT.test(row.text));
  return endsTurn && plain && !block.rows.some((row) => RESULT.test(row.text)) ? "assistant" : "unknown";
}

/** What the program, not the model, says in a block: a `∷` note and each `⎿` result that is no tool's output. */
function remarksOf(block: Block): string[] {
  const [head = "", ...results] = flatten(block.rows).split(/\s*⎿\s*/);
  const note = block.glyph === "∷" || /^[●⏺] (API Error|Unknown )/.test(head);
  const afterTool = !note && head !== "";
  const said = afterTool ? results.filter((text) => /^(Interrupted ·|API Error|\S+ hook stopped)/.test(text)) : results;
  return note ? [head.slice(2), ...said] : said;
}

/** Hints are drawn against the right edge, just above the composer. */
function withoutHints(rows: Row[], width: number): Row[] {
  const isHint = (row: Row): boolean =>
    row.text.startsWith("  ") &&
    !isShaded(row) &&
    firstInk(row)?.colour != null &&
    (/^\s+[○◐●◉] \w+ · /.test(row.text) || (indentOf(row.text) > 5 && row.text.length >= width - 3));
  return rows.slice(0, rows.findLastIndex((row) => row.text !== "" && !isHint(row)) + 1);
}

function readConversation(rows: Row[], width: number): Conversation {
  const seen: Conversation = { messages: [], queued: [], stop: null, notice: null, working: false };
  const blocks = splitBlocks(withoutHints(rows, width), standsAlone);
  blocks.forEach((block, index) => {
    const head = flatten(block.rows.slice(0, 2));
    const next = blocks[index + 1];
    if (TIMING.test(head)) seen.working = false;
    else if (SPINNER.test(head)) seen.working = true;
    else if (block.glyph === "❯" && /^⎿ Queued\b/.test(flatten(next?.rows ?? []))) {
      seen.queued.push(flatten(bodyOf(block)));
    } else if (!head.startsWith("⎿ Queued")) {
      const endsTurn = TIMING.test(flatten(next?.rows ?? []));
      const role = roleOf(block, index, endsTurn);
      if (role === "user") seen.working = false;
      if (role === "user" || role === "assistant") seen.stop = seen.notice = null;
      for (const remark of role === "user" ? [] : remarksOf(block)) {
        seen.stop = stopIn(remark) ?? seen.stop;
        if (NOTICE.test(remark)) seen.notice = remark;
      }
      seen.messages.push(toMessage(block, role, endsTurn));
    }
  });
  return seen;
}

function isMenuRow(row: Row): boolean {
  return /^ {2}(❯ | {2})?[/+*◇] ?\S/.test(row.text) && firstInk(row)?.colour != null;
}

/** A menu opens on a word that starts with `/` or `@`, and touches the composer. */
function hasMenu(box: Box, draft: string | null): boolean {
  if (!/(^\/|(^|\s)@)\S*$/.test(draft ?? "")) return false;
  const touching = box.above.slice(box.above.findLastIndex((row) => row.text === "") + 1);
  return [...touching, ...box.below].some(isMenuRow);
}

function contextPercent(chrome: string): number | null {
  const used = /(\d+)% context used/.exec(chrome);
  if (used) return Number(used[1]);
  const left = /(\d+)% until auto-compact|until auto-compact: (\d+)%|Context low \((\d+)% remaining/.exec(chrome);
  return left ? 100 - Number(left[1] ?? left[2] ?? left[3]) : null;
}

/** Where a dialog starts: its last rule, unless that one only divides its options. */
function dialogTop(rows: Row[]): number {
  const isEdge = (row: Row): boolean => isRule(row) || row.text.startsWith("▔");
  let top = rows.findLastIndex(isEdge);
  if (/^\s*(❯ )?([2-9]|\d\d)\. /.test(rows[top + 1]?.text ?? "")) top = rows.slice(0, top).findLastIndex(isEdge);
  return top;
}

function withDialog(rows: Row[], top: number, width: number): Screen {
  const { messages } = readConversation(rows.slice(0, Math.max(top, 0)), width);
  return { ...unreadable(width), composer: "none", messages, dialog: readDialog(rows.slice(top + 1), width) };
}

function withComposer(box: Box): Screen {
  const gutter = box.inside[0]?.spans[0];
  const composer = { ...readComposer(box, 2), shellMode: gutter?.text.startsWith("!") === true };
  const top = dialogTop(box.above);
  if (top >= 0 && GATE_BEHIND_DRAFT.test(flatten(box.above.slice(top)))) {
    return { ...withDialog(box.above, top, box.width), ...composer };
  }
  const conversation = readConversation(box.above, box.width);
  const footer = flatten(box.below);
  const menu = hasMenu(box, composer.draft);
  // While text streams there is no spinner, and a draft or a narrow pane hides the hint. The grey gutter stays.
  const greyed = gutter?.text.startsWith("❯") === true && (gutter.colour !== null || gutter.dim);
  const working = conversation.working || greyed || conversation.queued.length > 0 || /esc to interrupt/.test(footer);
  return {
    ...unreadable(box.width),
    ...conversation,
    ...composer,
    menu,
    working,
    stop: working ? null : conversation.stop,
    background: menu ? [] : (footer.match(BACKGROUND) ?? []),
    contextPercent: contextPercent(`${flatten(box.above.slice(withoutHints(box.above, box.width).length))} ${footer}`),
  };
}

export function readClaudeScreen(ansi: string): Screen {
  const rows = parseRows(ansi);
  const box = findBox(rows);
  const hasGutter = /^[❯!](\u00a0|$)/.test(box?.inside[0]?.text ?? "") || SCROLLED.test(box?.topRule.text ?? "");
  if (box && hasGutter && keepsGutter(box) && !hasSelectedOption(box.below)) return withComposer(box);

  const width = widthOf(rows);
  const top = dialogTop(rows);
  const lower = rows.slice(top + 1);
  if (/Showing detailed transcript/.test(flatten(lower))) {
    return { ...unreadable(width), composer: "none", messages: readConversation(rows.slice(0, top), width).messages };
  }
  return endsInKeyHint(lower) || hasSelectedOption(lower) ? withDialog(rows, top, width) : unreadable(width);
}
