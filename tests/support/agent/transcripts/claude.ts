// Claude Code's transcript, after tests/fixtures/transcripts/claude.jsonl.
import { basename, join } from "node:path";
import { die, flag, has, type Launch, permissionMode } from "../launch";
import { readRecords } from "../log";
import { append, entriesOf, now, type Transcript, transcriptsUnder } from "./transcript";

export const MODEL = "claude-opus-5-6";
export const claudeHome = (): string => process.env.CLAUDE_CONFIG_DIR ?? join(process.env.HOME as string, ".claude");
const projectFolder = () => join(claudeHome(), "projects", process.cwd().replace(/[^a-zA-Z0-9]/g, "-"));

/** The id that the command line asks for, and whether that resumes a conversation. */
export function claudeSession(launch: Launch): { id?: string; resumed: boolean } {
  const known = transcriptsUnder(projectFolder()).map((path) => basename(path, ".jsonl"));
  const resume = flag(launch, "--resume");
  const chosen = flag(launch, "--session-id");
  if (resume !== undefined || has(launch, "--continue", "-c")) {
    if (chosen)
      die("Error: --session-id can only be used with --continue or --resume if --fork-session is also specified.");
    const id = resume ?? known.at(-1) ?? die("No conversation found to continue");
    return known.includes(id) ? { id, resumed: true } : die(`No conversation found with session ID: ${id}`);
  }
  if (chosen && !/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(chosen))
    die("Error: Invalid session ID. Must be a valid UUID.");
  if (chosen && known.includes(chosen)) die(`Error: Session ID ${chosen} is already in use.`);
  return { id: chosen, resumed: false };
}

export function claudeTranscript(launch: Launch, id: string = crypto.randomUUID()): Transcript {
  const path = join(projectFolder(), `${id}.jsonl`);
  let parentUuid: string | null = null;
  let promptId = "";
  let tokens = 0;
  const write = (record: object) => {
    if (!process.env.CLAUDE_CODE_CHILD_SESSION) append(path, { ...record, sessionId: id });
  };
  const link = (record: object) => {
    const uuid = crypto.randomUUID();
    const place = {
      userType: "external",
      entrypoint: "cli",
      cwd: process.cwd(),
      version: "2.1.358",
      gitBranch: "main",
    };
    write({ parentUuid, isSidechain: false, ...record, uuid, timestamp: now(), ...place });
    parentUuid = uuid;
  };
  const user = (content: unknown, more = {}) =>
    link({ promptId, type: "user", message: { role: "user", content }, ...more });
  const assistant = (block: object, stop_reason: string, more = {}, model = MODEL) => {
    tokens += 1000;
    const usage = {
      input_tokens: tokens,
      cache_creation_input_tokens: 0,
      cache_read_input_tokens: 0,
      output_tokens: 5,
    };
    const message = {
      id: `msg_${Date.now()}`,
      type: "message",
      role: "assistant",
      model,
      content: [block],
      stop_reason,
      usage,
    };
    link({ message, type: "assistant", ...more });
  };

  return {
    id,
    path,
    history: () =>
      entriesOf(
        readRecords(path)
          .filter((record) => record.type !== "api-request-blob")
          .map((record) => record.message),
      ),
    queued: (operation, content) => write({ type: "queue-operation", operation, timestamp: now(), content }),
    prompt(text, origin) {
      if (origin === "mid-turn") {
        return link({
          type: "attachment",
          attachment: { type: "queued_command", prompt: text, commandMode: "prompt" },
        });
      }
      const mode = permissionMode(launch);
      const human = origin !== "task_notification";
      if (!parentUuid) write({ type: "permission-mode", permissionMode: mode });
      promptId = crypto.randomUUID();
      user(text, {
        permissionMode: mode,
        origin: { kind: human ? "human" : "task-notification" },
        promptSource: human ? origin : "system",
        turnOrigin: human ? "human" : origin,
        turnPromptId: promptId,
      });
      write({ type: "api-request-blob", message: { role: "user", content: [{ type: "text", text }] } });
      if (human) write({ type: "last-prompt", lastPrompt: text.slice(0, 200), leafUuid: parentUuid });
    },
    message(text, call) {
      if (text) assistant({ type: "text", text }, call ? "tool_use" : "end_turn");
      const name = call?.name === "ask" ? "AskUserQuestion" : "Bash";
      if (call) assistant({ type: "tool_use", id: call.id, name, input: call.input }, "tool_use");
    },
    result(call, output, status) {
      const content = status > 0 ? `Exit code ${status}\n${output}` : output || "(Bash completed with no output)";
      user([{ tool_use_id: call.id, type: "tool_result", content, is_error: status !== 0 }]);
    },
    end(outcome) {
      if (outcome.type === "interrupted") return user([{ type: "text", text: "[Request interrupted by user]" }]);
      if (outcome.type === "error") {
        const error = { 401: "authentication_failed", 429: "rate_limit" }[outcome.status] ?? "unknown";
        const more = { error, isApiErrorMessage: true, apiErrorStatus: outcome.status };
        return assistant({ type: "text", text: outcome.text }, "stop_sequence", more, "<synthetic>");
      }
      const durationMs = Math.round(outcome.seconds * 1000);
      link({ type: "system", subtype: "turn_duration", durationMs, isMeta: false });
    },
  };
}
