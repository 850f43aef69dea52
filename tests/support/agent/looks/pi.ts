// pi's screen, after tests/fixtures/screens/pi/. Its echo has no style, so it looks like a reply.
import { basename } from "node:path";
import { cut, dim, hang, markdown, sgr, stack } from "../text";
import { BRAILLE, type Entry, type Look, lastRows, menuOf, shortCwd, spin } from "../view";

const red = sgr("38;5;1");
const COMMANDS = ["/copy", "/compact", "/clone", "/changelog", "/new", "/quit", "/session"];

function entryRows({ kind, text }: Entry, width: number): string[] {
  switch (kind) {
    case "prompt":
      return ["", "", ...markdown(" ", text, width - 1), ""];
    case "shell":
      return ["", dim("─".repeat(width)), ...hang(" ", `$ ${text}`, width - 1), dim("─".repeat(width))];
    case "reply":
      return ["", ...markdown(" ", text, width - 1)];
    case "running":
    case "ran":
      return ["", "", ...hang(" ", `$ ${text}`, width - 1, sgr("1")), ""];
    case "error":
      return ["", ...hang(" ", `Error: ${text}`, width - 1, red)];
    case "interrupted":
    case "denied":
      return ["", ` ${red("Operation aborted")}`];
    case "notice":
      return ["", ...hang(" ", text, width - 1, dim)];
    case "timing":
      return [];
  }
}

export const pi: Look = {
  commands: COMMANDS,
  title: (view) => `π - ${basename(view.cwd)}`,
  options: () => [],
  apiError: (status) => {
    const type = status === 429 ? "rate_limit_error" : "invalid_request_error";
    return `${status} ${JSON.stringify({ type: "error", error: { type, message: "scripted failure" } })}`;
  },

  pasteToken(text, count) {
    const lines = text.split("\n").length;
    if (lines > 10) return `[paste #${count} +${lines} lines]`;
    return text.length > 1000 ? `[paste #${count} ${text.length} chars]` : undefined;
  },

  draw(view, width, height) {
    const help = "escape interrupt · ctrl+c/ctrl+d clear/exit · / commands · ! bash · ctrl+o more";
    const header = ["", ` ▀▀█  ${dim("v1.10.0")}`, ...hang(" █▀ █ ", help, width, dim)];
    const top = lastRows(header, view, height, (entry) => entryRows(entry, width));
    const queued = view.queue.map(({ text }) => `Steering: ${text.split("\n")[0]}`);
    if (queued.length) queued.push("↳ Alt+Up to edit all queued messages");
    const label = view.workingSince ? `── ${spin(BRAILLE)} Working ` : "";
    return stack(
      top,
      [
        ...queued.map((row) => ` ${dim(cut(row, width - 2))}`),
        "",
        dim(label.padEnd(width, "─")),
        ...view.editor.rows(width - 1, { cursor: true, most: Math.max(5, Math.floor(height * 0.3)) }),
        dim("─".repeat(width)),
        ...menuOf(view, COMMANDS).map((name, n) => (n ? `  ${name.slice(1)}` : sgr("38;5;5")(`→ ${name.slice(1)}`))),
        dim(cut(`${shortCwd(view)} (main)`, width)),
        dim(cut(`0.0%/128k (auto)${"(mock) mock-model".padStart(width - 16)}`, width)),
      ],
      height,
    );
  },
};
