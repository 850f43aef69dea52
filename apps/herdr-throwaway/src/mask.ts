// Secrets are known by their shape, and by being the value of a variable whose name says so.
import { isFields } from "@drover/core/cli/record";
import { isSecretName, MASK, maskFields, maskSecrets } from "@drover/core/cli/secrets";

/** Masking a shorter value everywhere would wreck the evidence. It is still masked beside its name. */
const SHORTEST = 6;

/** Matches the value also where a screen has wrapped it. */
function wrappable(value: string): RegExp {
  const characters = [...value].map((character) => (character === " " ? "\\s" : RegExp.escape(character)));
  return new RegExp(characters.join("(?:\\n *)?"), "g");
}

export class Masker {
  private readonly values: RegExp[];

  constructor(env: Record<string, string | null | undefined>) {
    const secret = Object.entries(env).flatMap(([name, value]) => (isSecretName(name) && value) || []);
    const longestFirst = secret.filter((value) => value.length >= SHORTEST).sort((a, b) => b.length - a.length);
    this.values = longestFirst.map(wrappable);
  }

  text(text: string): string {
    return maskSecrets(this.values.reduce((masked, value) => masked.replaceAll(value, MASK), text));
  }

  data(value: unknown): unknown {
    const walk = (item: unknown): unknown => {
      if (typeof item === "string") return this.text(item);
      if (Array.isArray(item)) return item.map(walk);
      return isFields(item) ? Object.fromEntries(Object.entries(item).map(([key, field]) => [key, walk(field)])) : item;
    };
    return maskFields(walk(value));
  }
}

export function maskVariables(env: Record<string, string>): Record<string, string> {
  const names = Object.keys(env).sort();
  return Object.fromEntries(names.map((name) => [name, isSecretName(name) ? MASK : (env[name] ?? "")]));
}
