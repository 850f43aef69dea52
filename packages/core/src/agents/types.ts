// What every backend offers: launch arguments, and pure readers of its screen and transcript.

export const BACKENDS = ["claude", "codex", "pi", "hermes"] as const;
export type Backend = (typeof BACKENDS)[number];

export interface DialogOption {
  /** Counted from 1, in drawn order, also where the dialog draws no numbers. */
  number: number;
  label: string;
  selected: boolean;
  /** The description drawn beside or under the label. */
  detail?: string;
}

export interface Dialog {
  kind: "permission" | "question" | "trust" | "login" | "api_key" | "bypass" | "hooks" | "other";
  /** The dialog's text above its options, so it holds the command that a gate asks about. */
  question: string;
  options: DialogOption[];
  /** Whether the agent draws the options' numbers. */
  numbered: boolean;
}

/** Why a turn ended early. */
export interface Stop {
  cause: "usage_limit" | "api_error" | "interrupted" | "not_logged_in" | "hook";
  detail: string;
}

export interface ScreenMessage {
  /** `unknown`: the screen cannot tell a prompt from a reply (pi, or a block whose top has scrolled off). */
  role: "user" | "assistant" | "tool" | "unknown";
  /** As drawn and wrapped, without the gutter. */
  rows: string[];
  /** Its top has scrolled off the screen. */
  cut?: boolean;
  /** The agent's timing row follows it, so it was the last of a finished turn. */
  endsTurn?: boolean;
}

export interface Screen {
  /** `none`: a dialog or viewer has the composer's place. */
  composer: "empty" | "draft" | "none" | "unreadable";
  /** The draft's rows joined by newlines. */
  draft: string | null;
  /** Part of the draft has scrolled out of the composer, so `draft` is not all of it. */
  draftCut: boolean;
  placeholder: string | null;
  shellMode: boolean;
  /** A slash, mention or skill menu is open, so Enter would pick from it. */
  menu: boolean;
  queued: string[];
  dialog: Dialog | null;
  /** A turn is running. Background tasks alone do not count. */
  working: boolean;
  background: string[];
  /** The conversation above the composer, oldest first. */
  messages: ScreenMessage[];
  /** Set only when the last turn on screen ended this way. */
  stop: Stop | null;
  /** The agent's complaint about the last input, such as an unknown slash command. */
  notice: string | null;
  /** How much of the context is used, where the agent draws that. */
  contextPercent: number | null;
  width: number;
}

export type TranscriptEvent = { time: string | null } & (
  | { type: "prompt"; text: string; origin: "human" | "scheduled" | "task" }
  | { type: "queued"; text: string }
  | { type: "reply"; text: string }
  | { type: "tool_call"; id: string; name: string; input: unknown }
  | { type: "tool_result"; id: string; error: boolean }
  | { type: "usage"; tokens: number; window: number | null; model: string | null }
  | { type: "turn_end"; stop: Stop | null }
);

export interface Launch {
  /** The user's own arguments. */
  args: string[];
  fullAccess: boolean;
}

export interface Agent {
  backend: Backend;
  /** False where Drover cannot read this agent's screen: `readScreen` then says `unreadable`. */
  readable: boolean;
  fullAccessArgs: string[];
  /** Whether a process with this argv is the agent (also behind `node`, a `#!` line or a wrapper). */
  isProcess(argv: string[]): boolean;
  /** The arguments of a fresh start, after the program's name. */
  launchArgs(launch: Launch): string[];
  /** `args` less any first prompt and any flag that picks a session. */
  lastingArgs(args: string[]): string[];
  /** The arguments that reopen `session` with the launch's lasting arguments. */
  resumeArgs(session: string, launch: Launch): string[];
  /** The key that submits behind a running turn without cutting it short. */
  queueKey: string;
  /** How a prompt names a file so that the agent reads it with no permission gate. */
  mention(path: string): string;
  /** Whether a draft is only the token that the agent draws in place of a large paste. */
  isPasteToken(draft: string): boolean;
  /** The key presses that pick an option. None while the dialog lacks the focus, as with a draft under it. */
  chooseKeys(dialog: Dialog, option: DialogOption): string[];
  /** Reads `pane.read` with source `visible` and format `ansi`. */
  readScreen(ansi: string): Screen;
  /** Reads one parsed line of the transcript. Unknown records give no event. */
  readRecord(record: unknown): TranscriptEvent[];
}
