// The older script's parser was lenient: a flag's prefix will do, and the last of a repeated flag wins.
import { usageError } from "@drover/core/cli/failure";
import { type Flags, type Parsed, parseFlags } from "@drover/core/cli/flags";

function fullName(typed: string, flags: Flags): string {
  if (Object.hasOwn(flags, typed)) return typed;
  const [only = typed, ...others] = Object.keys(flags).filter((name) => name.startsWith(typed));
  if (others.length > 0) throw usageError(`--${typed} could be --${[only, ...others].join(" or --")}`);
  return only;
}

export function parseLeniently(flags: Flags, argv: string[]): Parsed<Flags> {
  const last = new Map<string, string>();
  const others: string[] = [];
  const words = [...argv];
  for (let word = words.shift(); word !== undefined && word !== "--"; word = words.shift()) {
    const [, typed, inline] = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (typed === undefined) {
      others.push(word);
      continue;
    }
    const name = fullName(typed, flags);
    const takesValue = Object.hasOwn(flags, name) && flags[name]?.type !== "boolean";
    const value = inline ?? (takesValue ? words.shift() : undefined);
    if (takesValue && value === undefined) throw usageError(`--${name} needs a value`);
    last.set(name, value === undefined ? `--${name}` : `--${name}=${value}`);
  }
  const emptyAllowed = Object.entries(flags).map(([name, flag]) => [name, { ...flag, allowEmpty: true }]);
  return parseFlags(Object.fromEntries(emptyAllowed), [...last.values(), ...others, "--", ...words]);
}
