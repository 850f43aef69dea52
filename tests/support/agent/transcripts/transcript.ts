// One conversation on disk, whatever the agent's format.
import { appendFileSync, existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Entry } from "../view";

export type Origin = "typed" | "queued" | "mid-turn" | "task_notification";
export type Call = { id: string; name: "shell" | "ask"; input: Record<string, unknown> };
export type Outcome =
  | { type: "done"; seconds: number; last: string }
  | { type: "interrupted" }
  | { type: "error"; text: string; status: number };

export type Transcript = {
  id: string;
  path: string;
  /** What a resumed agent draws again. */
  history(): Entry[];
  queued?(operation: "enqueue" | "dequeue" | "remove", text?: string): void;
  prompt(text: string, origin: Origin): void;
  /** One message of the model: its text, then the tool that it calls. */
  message(text: string, call?: Call): void;
  result(call: Call, output: string, status: number): void;
  end(outcome: Outcome): void;
  close?(): void;
};

export const now = (): string => new Date().toISOString();

export function append(path: string, record: object): void {
  mkdirSync(dirname(path), { recursive: true });
  appendFileSync(path, `${JSON.stringify(record)}\n`);
}

/** The transcripts under a folder, the latest written last. */
export function transcriptsUnder(folder: string): string[] {
  if (!existsSync(folder)) return [];
  return (readdirSync(folder, { recursive: true }) as string[])
    .filter((name) => name.endsWith(".jsonl"))
    .map((name) => join(folder, name))
    .sort((a, b) => statSync(a).mtimeMs - statSync(b).mtimeMs);
}

/** Prompts and replies, from messages that have a role and either a string or text blocks. */
export function entriesOf(messages: any[]): Entry[] {
  return messages.flatMap((message) => {
    const kind = { user: "prompt", assistant: "reply" }[message?.role as string] as Entry["kind"] | undefined;
    const content = message?.content ?? [];
    const text = typeof content === "string" ? content : content.map((block: any) => block.text ?? "").join("");
    return kind && text && !text.startsWith("<") ? [{ kind, text }] : [];
  });
}
