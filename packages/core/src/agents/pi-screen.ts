import { firstInk, flatten, isShaded, parseRows, type Row } from "./ansi";
import { findBox, isRule, readComposer, unreadable, widthOf } from "./box";
import { endsInKeyHint, readDialog } from "./dialog";
import { errorStop } from "./stop";
import type { Screen, ScreenMessage } from "./types";

const GAUGE = /(?:([\d.]+)%|\?)\/[\d.]+[kM]?/;
const SPINNER = /^(── | )[⠁-⣿] /;

type Conversation = Pick<Screen, "messages" | "queued" | "stop">;

/** A draft has no gutter here, so only its style tells the composer's rule from a typed one. */
function isEdge(row: Row): boolean {
  const ink = firstInk(row);
  return isRule(row) && ink !== undefined && (ink.dim || ink.colour !== null);
}

/** Blocks are parted by rows on which nothing was drawn, not even spaces. */
function splitBlocks(rows: Row[]): Row[][] {
  const blocks: Row[][] = [[]];
  for (const row of rows) {
    if (row.spans.length > 0) blocks.at(-1)?.push(row);
    else blocks.push([]);
  }
  return blocks.filter((block) => block.some((row) => row.text !== ""));
}

/** Prompts and tool calls sit in a padded box. Plain text that follows such a box, unpadded, is a reply. */
function readConversation(rows: Row[]): Conversation {
  const seen: Conversation = { messages: [], queued: [], stop: null };
  let afterBox = false;
  for (const block of splitBlocks(rows)) {
    const from = block.findIndex((row) => row.text !== "");
    const inked = block.slice(from, block.findLastIndex((row) => row.text !== "") + 1);
    const ink = inked[0] && firstInk(inked[0]);
    const text = flatten(inked);
    const boxed = from > 0 || block.some(isShaded);
    if (ink?.dim && /^(Steering|Follow-up): /.test(text)) {
      const entries = text.replace(/ ↳ .*$/, "").split(/ ?(?:Steering|Follow-up): /);
      seen.queued.push(...entries.slice(1));
    } else if (!boxed && ink?.colour && /^(Error: |Operation aborted)/.test(text)) {
      seen.stop = errorStop(text);
    } else if (!SPINNER.test(inked[0]?.text ?? "")) {
      const reply = afterBox && !boxed && !ink?.dim && !ink?.italic;
      const role: ScreenMessage["role"] = reply ? "assistant" : "unknown";
      seen.messages.push({ role, rows: inked.map((row) => row.text.replace(/^ /, "")) });
      seen.stop = null;
      afterBox ||= boxed;
    }
  }
  return seen;
}

export function readPiScreen(ansi: string): Screen {
  const rows = parseRows(ansi);
  const box = findBox(rows, isEdge);
  if (!box) return unreadable(widthOf(rows));
  const screen = { ...unreadable(box.width), ...readConversation(box.above) };
  const selects = box.inside.some((row) => /^\s*→ /.test(row.text) && firstInk(row)?.colour != null);
  const hasCursor = box.inside.some((row) => row.spans.some((span) => span.inverse));
  if (selects || (!hasCursor && endsInKeyHint(box.inside))) {
    return { ...screen, composer: "none", dialog: readDialog(box.inside, box.width) };
  }
  if (!hasCursor) return screen;

  const composer = readComposer(box, 0);
  const working = [box.topRule, ...box.above.slice(-3)].some((row) => SPINNER.test(row.text));
  const percent = GAUGE.exec(flatten(box.below))?.[1];
  return {
    ...screen,
    ...composer,
    shellMode: composer.draft?.trimStart().startsWith("!") === true,
    menu: box.below.some((row) => row.text.startsWith("→ ")),
    working,
    stop: working ? null : screen.stop,
    contextPercent: percent === undefined ? null : Number(percent),
  };
}
