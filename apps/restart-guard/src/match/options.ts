// Reads the options at the head of a program's arguments, as getopt does.

export interface Options {
  /** Each option as `-x` or `--name`, with its value or "". */
  given: Map<string, string>;
  /** The words from the first operand on. */
  rest: string[];
}

export interface Grammar {
  /** The letters that take a value. */
  short?: string;
  /** The long options that take a value, with spaces between. */
  long?: string;
  /** The letters after whose value no more options are read, as with python's `-c`. */
  last?: string;
}

export function readOptions(args: string[], { short = "", long = "", last = "" }: Grammar = {}): Options {
  const given = new Map<string, string>();
  const rest = [...args];
  while (/^-./.test(rest[0] ?? "")) {
    const word = rest.shift() ?? "";
    if (word === "--") break;
    if (word.startsWith("--")) {
      const [name = "", inline] = word.split(/=(.*)/s);
      given.set(name, inline ?? (long.split(/\s+/).includes(name.slice(2)) ? (rest.shift() ?? "") : ""));
      continue;
    }
    for (let at = 1; at < word.length; at++) {
      const letter = word.charAt(at);
      const valued = short.includes(letter);
      given.set(`-${letter}`, valued ? word.slice(at + 1) || (rest.shift() ?? "") : "");
      if (last.includes(letter)) return { given, rest };
      if (valued) break;
    }
  }
  return { given, rest };
}

/** The value of the first of these options that was given. */
export function anyOf({ given }: Options, names: string): string | undefined {
  return given.get(names.split(" ").find((name) => given.has(name)) ?? "");
}
