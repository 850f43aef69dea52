// assignment.md: `key: value` lines between `---` lines, and free notes below. People and agents edit it by hand.
import { isAbsolute } from "node:path";
import { failure } from "@drover/core/cli/failure";
import { absolutePath } from "@drover/core/cli/text";
import { checkVersion, FORMAT_VERSION } from "@drover/core/store/files";

export const MODES = ["light", "power"] as const;

/** In the order in which they are written. */
export const KEYS = [
  "managed_term",
  "managed_pane",
  "session_id",
  "repo",
  "mode",
  "autopilot",
  "language",
  "your_term",
  "world",
  "mandate",
  "socket",
  "managed_name",
  "managed_process",
  "your_name",
  "your_session",
  "your_process",
] as const;

export type Key = (typeof KEYS)[number];
export type Values = Record<Key, string | null>;

export interface Sheet {
  /** The lines between the `---` lines, with comments and keys that we do not know. */
  header: string[];
  notes: string;
}

const ENTRY = /^\s*([A-Za-z_][\w-]*)\s*:(.*)$/s;

export const BLANK: Sheet = { header: [], notes: "" };

function unquoted(raw: string): string {
  const text = raw.trim();
  if (/^'.*'$/s.test(text)) return text.slice(1, -1).replaceAll("''", "'");
  try {
    return /^".*"$/s.test(text) ? String(JSON.parse(text)) : text;
  } catch {
    return text.slice(1, -1);
  }
}

function quoted(value: string): string {
  return /^["'\s]|\s$|[\p{Cc}\u2028\u2029]/u.test(value) || value === "null" ? JSON.stringify(value) : value;
}

function keyOf(line: string): string | undefined {
  return ENTRY.exec(line)?.[1]?.toLowerCase();
}

function rawValue({ header }: Sheet, key: string): string | null {
  const raw = ENTRY.exec(header.find((line) => keyOf(line) === key) ?? "")?.[2]?.trim() ?? "";
  return raw === "null" ? null : unquoted(raw) || null;
}

/** `text` has `\n` line ends. `path` names the file in an error. */
export function parseSheet(text: string, path: string): Sheet {
  const bad = (cause: string): Error => failure("bad_assignment", `${path} is not an assignment: ${cause}`);
  const lines = text.split("\n");
  const start = lines.findIndex((line) => line.trim() !== "");
  if (lines[start]?.trim() !== "---") throw bad(start < 0 ? "it is empty" : "it does not start with a --- line");
  const end = lines.findIndex((line, at) => at > start && line.trim() === "---");
  if (end < 0) throw bad("its fields are not closed by a --- line");

  const header = lines.slice(start + 1, end);
  const seen = new Set<string>();
  for (const [at, line] of header.entries()) {
    if (/^\s*(#|$)/.test(line)) continue;
    const key = keyOf(line);
    if (!key) throw bad(`line ${start + at + 2} is not "key: value"`);
    if (seen.has(key)) throw bad(`line ${start + at + 2} gives ${key} a second time`);
    seen.add(key);
  }
  const sheet = { header, notes: lines.slice(end + 1).join("\n") };
  checkVersion({ v: Number(rawValue(sheet, "v")) }, path);
  return sheet;
}

function usable(key: Key, value: string): string | null {
  if (key === "mode") return MODES.find((mode) => mode === value.toLowerCase()) ?? null;
  if (key === "autopilot") return /^[1-4]$/.test(value) ? value : null;
  if (key !== "repo" && key !== "world" && key !== "socket") return value;
  return isAbsolute(value) || /^~(\/|$)/.test(value) ? absolutePath(value) : null;
}

/** A value that cannot be used counts as missing. It is never guessed at. */
export function valuesOf(sheet: Sheet): Values {
  const read = (key: Key): string | null => {
    const value = rawValue(sheet, key);
    return value === null ? null : usable(key, value);
  };
  return Object.fromEntries(KEYS.map((key) => [key, read(key)])) as Values;
}

const EXPECTED: Partial<Values> = { mode: "light or power", autopilot: "1, 2, 3 or 4" };

export function complaintsAbout(sheet: Sheet): string[] {
  const values = valuesOf(sheet);
  const unusable = KEYS.filter((key) => values[key] === null && rawValue(sheet, key) !== null);
  return unusable.map((key) => `${key} is "${rawValue(sheet, key)}", not ${EXPECTED[key] ?? "an absolute path"}`);
}

/** Changes these fields where they stand, and keeps every other line. Null removes a field. */
export function withValues(sheet: Sheet, changes: Partial<Values>): Sheet {
  const header = [...sheet.header];
  const before = valuesOf(sheet);
  for (const key of KEYS) {
    const value = changes[key];
    if (value === undefined || value === before[key]) continue;
    const at = header.findIndex((line) => keyOf(line) === key);
    const lines = value === null ? [] : [`${key}: ${quoted(value)}`];
    header.splice(at < 0 ? header.length : at, at < 0 ? 0 : 1, ...lines);
  }
  return { ...sheet, header };
}

export function sheetText({ header, notes }: Sheet): string {
  const fields = header.filter((line) => keyOf(line) !== "v");
  return ["---", `v: ${FORMAT_VERSION}`, ...fields, "---", notes].join("\n");
}
