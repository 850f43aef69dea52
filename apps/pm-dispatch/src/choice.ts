// Whether an answer fits the dialog on screen, and which option it means.
import type { Dialog, DialogOption } from "@drover/core/agents/types";
import { type Failure, refusal } from "@drover/core/cli/failure";
import { squash } from "./evidence";

function words(text: string): string {
  return ` ${(text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [text]).join(" ")} `;
}

/** By number; else the one option that is, starts with or holds these words. A key hint such as `(y)` is no word. */
export function pickOption(dialog: Dialog, choice: string): DialogOption | Failure {
  const wanted = words(choice);
  const label = (option: DialogOption): string => words(option.label.replace(/ ?\((\w|esc)\)$/, ""));
  const tests: ((option: DialogOption) => boolean)[] = /^\d+$/.test(choice)
    ? [(option) => option.number === Number(choice)]
    : [
        (option) => label(option) === wanted,
        (option) => label(option).startsWith(wanted),
        (option) => label(option).includes(wanted),
      ];
  const [only, ...others] = tests.map((test) => dialog.options.filter(test)).find((found) => found.length > 0) ?? [];
  if (!only) return refusal("no_such_option", `The dialog has no option "${choice}"`);
  if (others.length === 0) return only;
  const numbers = [only, ...others].map(({ number }) => number).join(" and ");
  return refusal("ambiguous_option", `"${choice}" fits options ${numbers}. Give more words, or the number`);
}

export interface Expectation {
  /** Words that the question must hold. */
  words?: string;
  /** The whole question of a blocked record. */
  question?: string;
}

export function isExpected(dialog: Dialog, { words, question }: Expectation): boolean {
  const shown = squash(dialog.question);
  if (question !== undefined && shown !== squash(question)) return false;
  return words === undefined || shown.toLowerCase().includes(squash(words).toLowerCase());
}

export function sameDialog(a: Dialog | null, b: Dialog | null): boolean {
  const key = (dialog: Dialog): string =>
    squash([dialog.question, ...dialog.options.map(({ label }) => label)].join("|"));
  return a !== null && b !== null && key(a) === key(b);
}
