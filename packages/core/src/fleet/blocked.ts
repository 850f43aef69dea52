// The record of an agent that waits on a person. Whoever prints it, `pm-dispatch - --choose` can answer it.
import type { Dialog } from "../agents/types";
import type { Evidence } from "../cli/failure";
import { commandLine } from "../cli/quote";
import { type Target, targetWords } from "./target";

/** What a person would most likely pick. Never an option that grants more than this once. */
function likelyOption(dialog: Dialog): number {
  return dialog.options.find(({ label }) => /^(yes|trust)\b/i.test(label))?.number ?? 1;
}

/** `dialog` is null where something is open that cannot be read. */
export function blockedFields(target: Target, dialog: Dialog | null, screen: string): Evidence {
  const words = targetWords(target);
  const hint = dialog?.options.length
    ? commandLine(
        "pm-dispatch",
        ...words,
        "--choose",
        String(likelyOption(dialog)),
        "--expect",
        oneLine(dialog.question),
      )
    : commandLine("pm-inspect", "read", ...words);
  return {
    result: "blocked",
    dialog: dialog?.kind ?? null,
    question: dialog?.question ?? null,
    options: dialog?.options ?? [],
    screen,
    hint,
  };
}

function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}
