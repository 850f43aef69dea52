// No screen of Hermes was recorded. This one is made up: a prompt with no rules, and the titles that herdr reads.
import { hang, stack } from "../text";
import { type Look, lastRows } from "../view";

export const hermes: Look = {
  commands: ["/new", "/quit"],
  title: (view) => `${view.dialog ? "⚠" : view.workingSince ? "⏳" : "✓"} Hermes`,
  pasteToken: () => undefined,
  options: (kind) => (kind === "gate" ? ["Allow once", "No, deny"] : []),
  apiError: (status) => `Error ${status}: scripted failure`,

  draw(view, width, height) {
    const top = lastRows(["Hermes Agent"], view, height, ({ kind, text }) =>
      kind === "timing" ? [] : ["", ...hang(kind === "prompt" ? "> " : "  ", text, width)],
    );
    const bottom = view.dialog
      ? [view.dialog.subject, ...view.dialog.options.map((option, n) => `${n + 1}. ${option}`)]
      : view.editor.rows(width - 3, { cursor: false, most: 10 }).map((row) => `> ${row}`);
    return stack(top, ["", ...bottom], height);
  },
};
