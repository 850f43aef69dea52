// Turns the one key off by editing the text, so that comments and spellings stay. A parser then proves the edit.
import { errorMessage } from "@drover/core/cli/failure";
import { type Fields, isFields } from "@drover/core/cli/record";
import { parse, TomlError } from "smol-toml";
import { type Definition, scan } from "./scan";

const TABLE = "session";
const KEY = "resume_agents_on_restore";

export const KEY_ALONE: string = `[${TABLE}]\n${KEY} = false\n`;

/** Why the user's settings cannot be kept, and at which line of the source, where that is known. */
export class ConfigFault extends Error {
  constructor(
    message: string,
    readonly line: number | null = null,
  ) {
    super(message);
  }
}

interface Edit {
  start: number;
  end: number;
  text: string;
}

export interface Merged {
  text: string;
  /** The source's line for a line of `text`. */
  sourceLine(line: number): number;
}

function countLines(text: string): number {
  return text.split("\n").length;
}

function settingsOf(text: string): Fields {
  try {
    return parse(text, { integersAsBigInt: true });
  } catch (error) {
    // The rest of the parser's message quotes the user's lines.
    const cause = errorMessage(error).replace(/^Invalid TOML document: |\n.*/gs, "");
    throw new ConfigFault(`not valid TOML: ${cause}`, error instanceof TomlError ? error.line : null);
  }
}

function isTable(value: unknown): value is Fields {
  return isFields(value) && !(value instanceof Date);
}

function planEdit(source: string, settings: Fields): Edit {
  const newline = /\r?\n/.exec(source)?.[0] ?? "\n";
  const insert = (at: number, text: string): Edit => ({ start: at, end: at, text });
  const lineAfter = ({ end }: Definition, line: string): Edit => {
    const next = source.indexOf("\n", end) + 1;
    return next > 0 ? insert(next, line + newline) : insert(source.length, newline + line + newline);
  };
  const fault = (message: string, at?: Definition): ConfigFault =>
    new ConfigFault(message, at ? countLines(source.slice(0, at.start)) : null);

  const inTable = scan(source).filter(({ path }) => path[0] === TABLE);
  const table = inTable.find(({ path }) => path.length === 1);
  const key = inTable.find(({ path }) => path[1] === KEY);
  const dotted = inTable.find(({ form, depth }) => form === "pair" && depth === 0);

  if (Object.hasOwn(settings, TABLE) && !isTable(settings[TABLE])) throw fault(`${TABLE} is not a table`, table);
  if (key && (key.form === "header" || key.path.length > 2)) throw fault(`${TABLE}.${KEY} is a table`, key);
  if (key) return { start: key.start, end: key.end, text: "false" };
  if (table?.form === "header") return lineAfter(table, `${KEY} = false`);
  if (table) return insert(table.start + 1, ` ${KEY} = false${inTable.length > 1 ? "," : " "}`);
  // A table that dotted keys have made cannot be given a header.
  if (dotted) return lineAfter(dotted, `${TABLE}.${KEY} = false`);
  const gap = /^\ufeff?$/.test(source) ? "" : source.endsWith("\n") ? newline : newline + newline;
  return insert(source.length, gap + KEY_ALONE.replaceAll("\n", newline));
}

/** Whether `after` is `before` with the key false, and with no other difference. */
export function differsInKeyAlone(before: Fields, after: Fields): boolean {
  const wanted = { ...before, [TABLE]: { ...(before[TABLE] as Fields), [KEY]: false } };
  return Bun.deepEquals({ ...after, [TABLE]: { ...(after[TABLE] as Fields) } }, wanted, true);
}

/** Throws a ConfigFault if the source cannot be kept. */
export function turnRestoreOff(source: string): Merged {
  const settings = settingsOf(source);
  const { start, end, text: inserted } = planEdit(source, settings);
  const text = source.slice(0, start) + inserted + source.slice(end);
  if (!differsInKeyAlone(settings, settingsOf(text))) throw new ConfigFault("the edit would change another setting");
  const editedLine = countLines(source.slice(0, start));
  const added = countLines(text) - countLines(source);
  return { text, sourceLine: (line) => (line <= editedLine ? line : Math.max(editedLine, line - added)) };
}
