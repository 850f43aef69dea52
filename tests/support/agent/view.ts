// The state that a screen is drawn from, and what differs from one agent's screen and keys to the next.
import type { Prompt } from "./agent";
import type { Editor } from "./editor";

export type Entry = {
  kind: "prompt" | "shell" | "reply" | "running" | "ran" | "denied" | "timing" | "error" | "interrupted" | "notice";
  text: string;
  /** How many background tasks ran when it was drawn. */
  tasks?: number;
};

export type DialogKind = "gate" | "ask" | "model" | "trust" | "login" | "hooks" | "api-key" | "bypass";

export type Dialog = {
  kind: DialogKind;
  /** The command of a gate, or the question. */
  subject: string;
  options: string[];
  selected: number;
  /** Closes it with an option's words, with free text, or with undefined for Esc. */
  answer(choice: string | undefined): void;
};

export type View = {
  backend: string;
  cwd: string;
  name?: string;
  mode: string;
  history: Entry[];
  editor: Editor;
  shellMode: boolean;
  /** pi opens its slash menu only for typed text. */
  menuShut?: boolean;
  placeholder?: string;
  /** When the running turn began. */
  workingSince?: number;
  queue: Prompt[];
  dialog?: Dialog;
  backgroundTasks: number;
  /** The first of two presses that quit, or that clear the draft. */
  armed?: "ctrl+c" | "esc";
};

export type Look = {
  draw(view: View, width: number, height: number): string[];
  title(view: View): string;
  /** The token that stands for this paste, if it is large enough to get one. */
  pasteToken(text: string, count: number): string | undefined;
  /** The slash commands, in the order of the menu. */
  commands: string[];
  options(kind: DialogKind, view: View, subject: string): string[];
  /** The text that an API error of this status leaves. */
  apiError(status: number): string;
};

/** The commands that the slash menu offers for the draft. */
export function menuOf(view: View, commands: string[]): string[] {
  const typed = view.editor.text;
  // A space shuts the menu, except Claude Code's after the start of a command.
  const text = view.backend === "claude" && !commands.includes(typed.trimEnd()) ? typed.replace(/ +$/, "") : typed;
  if (view.shellMode || view.menuShut || !/^\/[\w-]*$/.test(text)) return [];
  return commands.includes(text) ? [text] : commands.filter((name) => name.startsWith(text)).slice(0, 5);
}

export const secondsWorked = (view: View): number => Math.floor((Date.now() - (view.workingSince ?? 0)) / 1000);

export function spin(frames: string): string {
  const glyphs = [...frames];
  return glyphs[Math.floor(Date.now() / 250) % glyphs.length] as string;
}

export const BRAILLE = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

export function shortCwd({ cwd }: View): string {
  const home = process.env.HOME as string;
  return `${cwd}/`.startsWith(`${home}/`) ? `~${cwd.slice(home.length)}` : cwd;
}

/** The rows of the last entries, enough to fill a screen: a long conversation costs no more to draw. */
export function lastRows(header: string[], view: View, height: number, draw: (entry: Entry) => string[]): string[] {
  let rows: string[] = [];
  for (let n = view.history.length - 1; n >= 0 && rows.length < height; n--) {
    rows = [...draw(view.history[n] as Entry), ...rows];
  }
  return [...header, ...rows];
}
