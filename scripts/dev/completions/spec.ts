// What the shells need to know of a command: from a binary's definition, or from a script's help.
import { COMMON_FLAGS, type Command } from "@drover/core/cli/command";
import type { Flag, Flags } from "@drover/core/cli/flags";

/** What follows a flag: nothing, any text, a path, or one of some words. */
export type Value = "none" | "text" | "file" | "folder" | readonly string[];

export interface Option {
  name: string;
  description: string;
  value: Value;
  repeats: boolean;
}

export interface Spec {
  name: string;
  summary: string;
  options: Option[];
  verbs: Spec[];
}

function valueNamed(word: string | undefined): Value {
  if (word === "FILE" || word === "PATH") return "file";
  return word === "DIR" ? "folder" : "text";
}

function optionOf([name, flag]: [string, Flag]): Option {
  const value = flag.type === "boolean" ? "none" : (flag.options ?? valueNamed(flag.value));
  return { name, description: flag.description, value, repeats: flag.type === "list" };
}

export function fromCommand(command: Command, common: Flags = COMMON_FLAGS, name: string = command.name): Spec {
  return {
    name,
    summary: command.summary,
    options: Object.entries({ ...command.flags, ...common }).map(optionOf),
    verbs: Object.entries(command.verbs ?? {}).map(([verb, one]) => fromCommand(one, common, verb)),
  };
}

function section(help: string, title: string): string[] {
  return new RegExp(`^${title}\\n((?: +.*\\n?)+)`, "m").exec(help)?.[1]?.trimEnd().split("\n") ?? [];
}

/** A script's flags are those of its help's Flags section. A verb takes the ones that are not another verb's alone. */
export function fromHelp(name: string, help: string): Spec {
  const options = section(help, "Flags").flatMap((line): Option[] => {
    const [spelling = "", description = ""] = line.trim().split(/ {2,}/);
    return [...spelling.matchAll(/--([a-z-]+)(?: ([A-Z]+))?/g)].map(([, flag = "", word]) => ({
      name: flag,
      description,
      value: word ? valueNamed(word) : "none",
      repeats: false,
    }));
  });
  options.push(optionOf(["help", COMMON_FLAGS.help]));
  const usage = section(help, "Usage");
  const names = (text: string, option: Option): boolean => text.includes(`--${option.name}`);
  const verbs = usage.flatMap((line): Spec[] => {
    const verb = /^ +\S+ ([a-z]+)\b/.exec(line)?.[1];
    const own = options.filter((option) => names(line, option) || !names(usage.join(), option));
    return verb ? [{ name: verb, summary: "", options: own, verbs: [] }] : [];
  });
  return { name, summary: help.split("\n")[0] ?? "", options, verbs };
}
