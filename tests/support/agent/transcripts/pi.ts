// pi's session file, after tests/fixtures/transcripts/pi.jsonl. pi names a session by its path.
import { join, resolve } from "node:path";
import { die, flag, has, type Launch } from "../launch";
import { readRecords } from "../log";
import { append, entriesOf, now, type Transcript, transcriptsUnder } from "./transcript";

function sessionsFolder(launch: Launch): string {
  const home = process.env.PI_CODING_AGENT_DIR ?? join(process.env.HOME as string, ".pi/agent");
  return (
    flag(launch, "--session-dir") ??
    join(
      home,
      "sessions",
      `--${process
        .cwd()
        .slice(1)
        .replace(/[/\\:]/g, "-")}--`,
    )
  );
}

/** A path is taken whether or not it exists yet; anything else must be part of a known id. */
export function piSession(launch: Launch): { id?: string; resumed: boolean } {
  const asked = flag(launch, "--session");
  const known = transcriptsUnder(sessionsFolder(launch));
  let path = has(launch, "--continue", "-c") ? known.at(-1) : undefined;
  if (asked && /\/|\.jsonl$/.test(asked)) path = resolve(asked);
  else if (asked)
    path = known.find((name) => name.includes(`_${asked}`)) ?? die(`No session found matching '${asked}'`);
  return { id: path, resumed: path !== undefined && readRecords(path).length > 0 };
}

export function piTranscript(launch: Launch, chosenPath?: string): Transcript {
  let header = chosenPath && readRecords(chosenPath)[0];
  const id = header?.id ?? flag(launch, "--session-id") ?? Bun.randomUUIDv7();
  const started = now();
  const path = chosenPath ?? join(sessionsFolder(launch), `${started.replace(/[:.]/g, "-")}_${id}.jsonl`);
  let parentId: string | null = null;
  let tokens = 0;

  const write = (message: object) => {
    if (!header) {
      header = { type: "session", version: 3, id, timestamp: started, cwd: process.cwd() };
      append(path, header);
    }
    const own = crypto.randomUUID().slice(0, 8);
    append(path, {
      type: "message",
      id: own,
      parentId,
      timestamp: now(),
      message: { ...message, timestamp: Date.now() },
    });
    parentId = own;
  };
  const assistant = (content: object[], stopReason: string, errorMessage?: string) => {
    tokens += 1000;
    const usage = { input: tokens, output: 5, cacheRead: 0, cacheWrite: 0, totalTokens: tokens + 5 };
    const model = { api: "anthropic-messages", provider: "mock", model: "mock-model" };
    write({ role: "assistant", content, ...model, usage, stopReason, errorMessage });
  };

  return {
    id,
    path,
    history: () => entriesOf(readRecords(path).map((record) => record.message)),
    prompt: (text) => write({ role: "user", content: [{ type: "text", text }] }),
    message(text, call) {
      const content: object[] = text ? [{ type: "text", text }] : [];
      if (call) content.push({ type: "toolCall", id: call.id, name: "bash", arguments: call.input });
      assistant(content, call ? "toolUse" : "stop");
    },
    result(call, text, status) {
      const content = [{ type: "text", text }];
      write({ role: "toolResult", toolCallId: call.id, toolName: "bash", content, isError: status !== 0 });
    },
    end(outcome) {
      if (outcome.type === "interrupted") assistant([], "aborted", "Operation aborted");
      if (outcome.type === "error") assistant([], "error", outcome.text);
    },
  };
}
