// Expands a shell word as far as the line itself tells its value.
import type { SyntaxNode, Word, WordPart } from "unbash";

export interface Scope {
  /** A plain variable is an array of one. */
  variables: Map<string, string[]>;
  /** Follows a substitution, and gives what it prints. */
  substitute(script: SyntaxNode | undefined): string;
}

/** Ends a word, inside an expanded text. */
const BREAK = "\0";
/** Begins the name of a file that holds the text after it, as `<(…)` makes one. */
export const FILE_OF = "\x01";
/** A line that doubles a variable again and again must not fill the memory. */
const MAX_TEXT = 1024 * 1024;

function split(text: string, quoted: boolean): string {
  return quoted ? text : text.trim().replace(/\s+/g, BREAK);
}

function partText(part: WordPart, scope: Scope, quoted: boolean): string {
  switch (part.type) {
    case "DoubleQuoted":
    case "LocaleString":
      return partsText(part.parts, scope, true);
    case "SimpleExpansion":
      return split(scope.variables.get(part.text.slice(1))?.join(BREAK) ?? part.text, quoted);
    case "ParameterExpansion": {
      const known = scope.variables.get(part.parameter)?.join(BREAK);
      const fallback = part.operation?.type === "Default" ? textOf(part.operation.operand, scope) : undefined;
      return split(known ?? fallback ?? `$${part.parameter}`, quoted);
    }
    case "CommandExpansion":
      return split(scope.substitute(part.script).trimEnd(), quoted);
    case "ProcessSubstitution":
      return FILE_OF + scope.substitute(part.script);
    case "ArithmeticExpansion":
      scope.substitute(part);
      return part.text;
    default:
      return "value" in part ? part.value : part.text;
  }
}

export function partsText(parts: readonly WordPart[], scope: Scope, quoted: boolean): string {
  return parts.reduce((text, part) => (text + partText(part, scope, quoted)).slice(0, MAX_TEXT), "");
}

/** The word as one text, as an assignment or a redirection takes it. */
export function textOf(word: Word, scope: Scope): string {
  return word.parts ? partsText(word.parts, scope, true).replaceAll(BREAK, " ") : word.value;
}

/** The arguments that the word becomes. */
export function wordsOf(word: Word, scope: Scope): string[] {
  return word.parts ? partsText(word.parts, scope, false).split(BREAK) : [word.value];
}
