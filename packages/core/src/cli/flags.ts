// Strict flags. citty's own parser takes unknown, repeated and valueless flags, so only its help renderer is used.
import { parseDuration } from "./duration";
import { usageError } from "./failure";

export interface Flag {
  /** `list` may be repeated. `duration` gives milliseconds. */
  type: "boolean" | "string" | "list" | "integer" | "duration" | "enum";
  description: string;
  /** The value's name in the help. `FILE`, `PATH` and `DIR` also choose the shell's completion. */
  value?: string;
  options?: readonly string[];
  /** As it would be typed. */
  default?: string;
  /** Bounds of an integer. The lower one is 0 unless given. */
  min?: number;
  max?: number;
  /** An empty value is an error unless this is set: it is nearly always an unset shell variable. */
  allowEmpty?: boolean;
}

export type Flags = Record<string, Flag>;

type Scalar<F extends Flag> = F extends { options: readonly (infer Option)[] }
  ? Option
  : F["type"] extends "integer" | "duration"
    ? number
    : string;

type Value<F extends Flag> = F["type"] extends "boolean"
  ? boolean
  : F["type"] extends "list"
    ? string[]
    : F extends { default: string }
      ? Scalar<F>
      : Scalar<F> | undefined;

export type Values<F extends Flags> = { [Name in keyof F]: Value<F[Name]> };

export interface Parsed<F extends Flags> {
  flags: Values<F>;
  operands: string[];
  /** The words after `--`. */
  rest: string[];
  /** The flags that were typed, as opposed to defaults. */
  given: Set<string>;
}

function distance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min((next[j] ?? 0) + 1, (row[j + 1] ?? 0) + 1, (row[j] ?? 0) + (a[i] === b[j] ? 0 : 1)));
    }
    row = next;
  }
  return row[b.length] ?? 0;
}

/** The known word that a mistyped one most likely meant. */
export function nearest(word: string, known: string[]): string | undefined {
  const typed = word.slice(0, 64);
  const cost = (name: string): number => (name.startsWith(typed) || typed.startsWith(name) ? 1 : distance(typed, name));
  const best = known.toSorted((a, b) => cost(a) - cost(b))[0];
  return best !== undefined && cost(best) <= Math.max(2, typed.length / 2) ? best : undefined;
}

function convert(name: string, flag: Flag, text: string): string | number {
  if (text === "" && !flag.allowEmpty) throw usageError(`--${name} needs a value, and got an empty one`);
  if (flag.type === "duration") {
    const duration = parseDuration(text);
    if (duration !== null) return duration;
    throw usageError(`--${name} takes a duration such as 500ms, 15s, 30m or 2h (24d at most), not "${text}"`);
  }
  if (flag.type === "integer") {
    const { min = 0, max = Number.MAX_SAFE_INTEGER } = flag;
    if (/^-?\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    const range = flag.max === undefined ? `of ${min} or more` : `from ${min} to ${max}`;
    throw usageError(`--${name} takes a whole number ${range}, not "${text}"`);
  }
  if (flag.options && !flag.options.includes(text)) {
    throw usageError(`--${name} takes one of ${flag.options.join(", ")}, not "${text}"`);
  }
  return text;
}

function unset(name: string, flag: Flag): unknown {
  if (flag.type === "boolean") return false;
  if (flag.type === "list") return [];
  return flag.default === undefined ? undefined : convert(name, flag, flag.default);
}

export function parseFlags<F extends Flags>(definitions: F, argv: string[]): Parsed<F> {
  const values: Record<string, unknown> = {};
  for (const [name, flag] of Object.entries(definitions)) values[name] = unset(name, flag);
  const operands: string[] = [];
  const given = new Set<string>();
  const words = [...argv];
  for (let word = words.shift(); word !== undefined && word !== "--"; word = words.shift()) {
    if (word === "-" || !word.startsWith("-")) {
      operands.push(word);
      continue;
    }
    const [, dashes, name = "", inline] = /^(--?)([^=]*)(?:=(.*))?$/s.exec(word === "-h" ? "--help" : word) ?? [];
    const flag = dashes === "--" && Object.hasOwn(definitions, name) ? definitions[name] : undefined;
    if (!flag) {
      const meant = nearest(name, Object.keys(definitions));
      throw usageError(`Unknown flag ${dashes}${name}${meant ? `. Did you mean --${meant}?` : ""}`);
    }
    if (given.has(name) && flag.type !== "list") throw usageError(`--${name} is given twice`);
    given.add(name);
    if (flag.type === "boolean") {
      if (inline !== undefined) throw usageError(`--${name} takes no value`);
      values[name] = true;
      continue;
    }
    const text = inline ?? words.shift();
    if (text === undefined) throw usageError(`--${name} needs a value`);
    const value = convert(name, flag, text);
    values[name] = flag.type === "list" ? [...(values[name] as string[]), value] : value;
  }
  return { flags: values as Values<F>, operands, rest: words, given };
}

/** Throws a usage error if more than one of these flags was typed. */
export function atMostOne(given: Set<string>, ...names: string[]): void {
  const both = names.filter((name) => given.has(name));
  if (both.length > 1) throw usageError(`${both.map((name) => `--${name}`).join(" and ")} cannot be given together`);
}
