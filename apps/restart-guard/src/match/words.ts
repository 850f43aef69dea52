// Expands a shell word as far as the line itself tells its value.
import type { ParameterExpansionPart, SyntaxNode, Word, WordPart } from "unbash";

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
export const MAX_TEXT: number = 1024 * 1024;

function split(text: string, quoted: boolean): string {
  return quoted ? text : text.trim().replace(/\s+/g, BREAK);
}

/** A pattern is taken as plain text, but for the leading `*` with which a path's folders are dropped. */
function parameterText({ parameter, prefix, index, operation }: ParameterExpansionPart, scope: Scope): string {
  const words = scope.variables.get(parameter);
  const known = /^\d+$/.test(index?.text ?? "") ? words?.[Number(index?.text)] : words?.join(BREAK);
  const unknown = `$${parameter}`;
  if (prefix) return unknown;
  switch (operation?.type) {
    case undefined:
      return known ?? unknown;
    case "Default": {
      const operand = textOf(operation.operand, scope);
      if (operation.operator.endsWith("+")) return operand;
      if (operation.operator.endsWith("?")) return known ?? unknown;
      if (operation.operator.endsWith("=") && known === undefined) scope.variables.set(parameter, [operand]);
      return known ?? operand;
    }
    case "Remove": {
      const pattern = textOf(operation.operand, scope);
      if (known === undefined) return unknown;
      if (operation.operator.startsWith("%"))
        return known.endsWith(pattern) ? known.slice(0, -pattern.length) : unknown;
      if (pattern.startsWith("*")) return known.split(pattern.slice(1)).at(-1) ?? "";
      return known.startsWith(pattern) ? known.slice(pattern.length) : known;
    }
    case "Replace":
      return known?.replace(textOf(operation.pattern, scope), () => textOf(operation.replacement, scope)) ?? unknown;
    default:
      return known ?? unknown;
  }
}

function partText(part: WordPart, scope: Scope, quoted: boolean): string {
  switch (part.type) {
    case "DoubleQuoted":
    case "LocaleString":
      return partsText(part.parts, scope, true);
    case "SimpleExpansion":
      return split(scope.variables.get(part.text.slice(1))?.join(BREAK) ?? part.text, quoted);
    case "ParameterExpansion":
      return split(parameterText(part, scope), quoted);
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
