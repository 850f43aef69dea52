// Gates, questions and first-run walls: some text, a list of options, and a row of key hints.

import { flatten, indentOf, type Row } from "./ansi";
import type { Dialog, DialogOption } from "./types";
import { joinRows, unwrap, wrapsInto } from "./wrap";

const NUMBERED = /^(\s*(?:([❯›>→])|[↑↓])?\s*(\d+)\.\s+)(\S.*)$/;
const POINTED = /^(\s*[❯›→] (?:✓ )?)\S/;
const KEY_HINT = /\b(enter|esc|escape)\b( to| ?·)? (confirm|cancel|continue|select|submit|close|exit|skip|back|go)\b/i;

/** The first match wins. A gate comes first, since the command that it quotes may hold any words. */
const KINDS: [Dialog["kind"], RegExp][] = [
  ["question", /^(Ask ·|Question \d+\/\d+|[←☐☒] )/],
  ["permission", /Do you want to (?!use this API key)|Would you like to /],
  ["trust", /Trust this folder|Do you trust|trust the (files|contents)|one you trust/i],
  ["api_key", /custom API key/],
  ["bypass", /Bypass Permissions mode/],
  ["hooks", /Hooks need review/],
  ["login", /Sign in with|Select login method|Paste code here/],
];

interface Item {
  /** The index of the option's first row. */
  at: number;
  /** Where its label starts. */
  column: number;
  number: number;
  selected: boolean;
}

/** The last run of consecutive numbers, so that a numbered list in the question is not taken for options. */
function numberedItems(texts: string[]): Item[] {
  const items: Item[] = [];
  for (let at = texts.length - 1; at >= 0 && items[0]?.number !== 1; at--) {
    const match = NUMBERED.exec(texts[at] ?? "");
    const number = Number(match?.[3]);
    if (!match || (items[0] && number !== items[0].number - 1)) continue;
    items.unshift({ at, column: match[1]?.length ?? 0, number, selected: match[2] !== undefined });
  }
  return items;
}

/** The paragraph that holds the pointer, one option a row. */
function pointedItems(texts: string[], pointer: number, width: number): Item[] {
  const column = POINTED.exec(texts[pointer] ?? "")?.[1]?.length ?? 0;
  const inList = (at: number): boolean => at === pointer || (!!texts[at] && indentOf(texts[at]) >= column);
  let first = pointer;
  while (inList(first - 1)) first--;
  const items: Item[] = [];
  for (let at = first; inList(at); at++) {
    const text = texts[at] ?? "";
    // A very narrow pane can break an option's number. Counting rows would then give wrong numbers.
    if (NUMBERED.test(text)) return [];
    const wrapped = at > first && /^\s*[^\sA-Z]/.test(text) && wrapsInto(texts[at - 1] ?? "", text, width);
    if (at !== pointer && (wrapped || indentOf(text) > column)) continue;
    items.push({ at, column, number: items.length + 1, selected: at === pointer });
  }
  return items;
}

function readOption(item: Item, rows: string[], width: number): DialogOption {
  const [first = "", ...others] = rows;
  const end = others.findIndex((row) => row === "" || indentOf(row) < item.column);
  const rest = end < 0 ? others : others.slice(0, end);
  const [label = "", ...beside] = first.slice(item.column).split(/ {2,}/);
  const parts = [label];
  let previous = first;
  while (beside.length === 0 && rest[0] !== undefined && wrapsInto(previous, rest[0], width)) {
    previous = rest.shift() ?? "";
    parts.push(previous.trim());
  }
  const detail = flatten([...beside, ...rest]);
  const option = { number: item.number, label: joinRows(parts, width - item.column), selected: item.selected };
  return detail === "" ? option : { ...option, detail };
}

function readQuestion(texts: string[], width: number): string {
  const rows = texts.map((text) => (/^\s*[─╌▔]{3}/.test(text) ? "" : text.trim().replace(/^│ ?/, "")));
  // Rows have lost their indent and any bar beside them.
  const room = width - (texts.some((text) => /^\s*│/.test(text)) ? 4 : 1);
  const lines = unwrap(rows, room).map((line) => joinRows(line, width));
  return lines.filter((line) => line !== "").join("\n");
}

/** Whether the rows end by saying which keys answer a dialog. */
export function endsInKeyHint(rows: Row[]): boolean {
  return KEY_HINT.test(flatten(rows.filter((row) => row.text !== "").slice(-4)));
}

export function hasSelectedOption(rows: Row[]): boolean {
  const items = numberedItems(rows.map((row) => row.text));
  return items.length > 1 && items.some((item) => item.selected);
}

/** Reads the rows of a dialog, from its title down. One that takes text or has tabs has no options. */
export function readDialog(rows: Row[], width: number): Dialog {
  const texts = rows.map((row) => row.text);
  const pointer = texts.findLastIndex((text) => POINTED.test(text));
  const numbered = pointer < 0 || NUMBERED.test(texts[pointer] ?? "");
  const items = numbered ? numberedItems(texts) : pointedItems(texts, pointer, width);
  const options = items.map((item, index) => readOption(item, texts.slice(item.at, items[index + 1]?.at), width));
  const question = readQuestion(texts.slice(0, items[0]?.at), width);
  const words = flatten([question]);
  const kind = KINDS.find(([, pattern]) => pattern.test(words))?.[0] ?? "other";
  return { kind, question, options, numbered: numbered && options.length > 0 };
}

/** Arrow keys from the selected option to the wanted one, then Enter. None while the dialog has no focus. */
export function arrowKeys(dialog: Dialog, option: DialogOption): string[] {
  const selected = dialog.options.find((candidate) => candidate.selected);
  if (!selected) return [];
  const steps = option.number - selected.number;
  return [...Array<string>(Math.abs(steps)).fill(steps > 0 ? "down" : "up"), "enter"];
}
