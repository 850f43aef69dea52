// Reads an agent's command line well enough to tell its flags from a first prompt.

export interface Grammar {
  /** Flags that take no value. */
  switches: string[];
  /** Flags that take the next word, whatever it is. */
  single: string[];
  /** Flags that take the next word unless it is a flag. */
  optional: string[];
  /** Flags that take every word up to the next flag. */
  variadic: string[];
  /** Flags that belong to one start: they pick a session or make up the first prompt. */
  passing: string[];
}

export function words(text: string): string[] {
  return text.trim().split(/\s+/);
}

function valueCount(flag: string, rest: string[], grammar: Grammar): number {
  const nextFlag = rest.findIndex((word) => word.startsWith("-"));
  const free = nextFlag < 0 ? rest.length : nextFlag;
  if (grammar.single.includes(flag)) return Math.min(1, rest.length);
  if (grammar.optional.includes(flag)) return Math.min(1, free);
  if (grammar.variadic.includes(flag)) return free;
  if (grammar.switches.includes(flag) || flag.includes("=") || /^-[^-]./.test(flag)) return 0;
  // A flag newer than our list: a last word that holds spaces is the prompt, and any other word is its value.
  return free === 0 || (rest.length === 1 && /\s/.test(rest[0] ?? "")) ? 0 : 1;
}

/** Each flag with its values, in order. Operands, and all after `--`, are left out. */
function flagGroups(args: string[], grammar: Grammar): string[][] {
  const groups: string[][] = [];
  for (let at = 0; at < args.length && args[at] !== "--"; at++) {
    const word = args[at] ?? "";
    if (!/^-./.test(word)) continue;
    const count = valueCount(word, args.slice(at + 1), grammar);
    groups.push(args.slice(at, at + count + 1));
    at += count;
  }
  return groups;
}

export function lastingFlags(args: string[], grammar: Grammar): string[] {
  const lasts = ([flag = ""]: string[]): boolean => !grammar.passing.includes(flag.split("=", 1)[0] ?? "");
  return flagGroups(args, grammar).filter(lasts).flat();
}

/** Puts `switches` first, unless they are there already: some agents refuse a repeated flag. */
export function withSwitches(switches: string[], args: string[], grammar: Grammar): string[] {
  const given = flagGroups(args, grammar).map(([flag]) => flag);
  return [...switches.filter((flag) => !given.includes(flag)), ...args];
}

const RUNNERS = /^(node(js)?|bun|deno|python[\d.]*|(ba|z|da)?sh|env)$/;

/** Whether argv runs the program `name`, directly or as the script of an interpreter. */
export function runsProgram(argv: string[], name: string, installPath?: RegExp): boolean {
  for (const [index, word] of argv.entries()) {
    if (index > 0 && /^-[a-z]*[ce]$/.test(word)) return false;
    if (index > 0 && /^-|^\w+=|^run$/.test(word)) continue;
    const program = word.slice(word.lastIndexOf("/") + 1).replace(/^\.(.+)-wrapped$/, "$1");
    if (program.replace(/\.([cm]?[jt]s|py|sh|exe)$/, "") === name || installPath?.test(word)) return true;
    if (!RUNNERS.test(program)) return false;
  }
  return false;
}
