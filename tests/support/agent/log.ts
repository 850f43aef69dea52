// What the scripted agents of one HOME did, for tests to read.
import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

export type AgentEvent = {
  event:
    | "start"
    | "session"
    | "ready"
    | "prompt"
    | "command"
    | "shell"
    | "dialog"
    | "answer"
    | "run"
    | "end"
    | "exit"
    | "eaten"
    | "composer";
  /** Milliseconds since the epoch. */
  at: number;
  pid: number;
  backend: string;
  /** The pane id that the agent was started with. */
  pane?: string;
  [field: string]: any;
};

export const ownFile = (home: string, name: string): string => join(home, ".scripted-agent", name);

export function appendEvent(backend: string, event: AgentEvent["event"], fields: object = {}): void {
  const path = ownFile(process.env.HOME as string, "log.jsonl");
  const record = { event, at: Date.now(), pid: process.pid, backend, pane: process.env.HERDR_PANE_ID, ...fields };
  mkdirSync(dirname(path), { recursive: true });
  appendFileSync(path, `${JSON.stringify(record)}\n`);
}

/** The whole records of a JSON Lines file: a last line that is still being written is left out. */
export function readRecords(path: string): any[] {
  if (!existsSync(path)) return [];
  const lines = readFileSync(path, "utf8").split("\n");
  return lines.slice(0, -1).map((line) => JSON.parse(line));
}

/** The events, oldest first, that have every field of `where`. */
export function agentLog(home: string, where: Partial<AgentEvent> = {}): AgentEvent[] {
  const wanted = Object.entries(where);
  return readRecords(ownFile(home, "log.jsonl")).filter((event) => wanted.every(([key, is]) => event[key] === is));
}

/** The text of each prompt that was submitted or queued. */
export function prompts(home: string, where: Partial<AgentEvent> = {}): string[] {
  return agentLog(home, { ...where, event: "prompt" }).map((event) => event.text);
}
