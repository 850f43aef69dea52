// Codex's rollout, after tests/fixtures/transcripts/codex.jsonl. It is made at the first prompt, and kept open.
import { closeSync, existsSync, mkdirSync, openSync, writeSync } from "node:fs";
import { dirname, join } from "node:path";
import { die, has, type Launch } from "../launch";
import { readRecords } from "../log";
import { entriesOf, now, type Transcript, transcriptsUnder } from "./transcript";

const sessionsFolder = () => join(process.env.CODEX_HOME ?? join(process.env.HOME as string, ".codex"), "sessions");
const idOf = (path: string) => path.slice(-42, -6);

/** Takes `resume ID` off the command line's words. */
export function codexSession(launch: Launch): { id?: string; resumed: boolean } {
  if (launch.words[0] !== "resume") return { resumed: false };
  launch.words.shift();
  const known = transcriptsUnder(sessionsFolder()).map(idOf);
  const id = has(launch, "--last") ? known.at(-1) : launch.words.shift();
  if (id && known.includes(id)) return { id, resumed: true };
  return die(
    `ERROR: No saved session found with ID ${id}. Run \`codex resume\` without an ID to choose from existing sessions.`,
  );
}

export function codexTranscript(launch: Launch, resumed?: string): Transcript & { event(payload: object): void } {
  const id = resumed ?? Bun.randomUUIDv7();
  const started = now();
  const name = `rollout-${started.slice(0, 19).replaceAll(":", "-")}-${id}.jsonl`;
  const earlier = resumed && transcriptsUnder(sessionsFolder()).find((path) => idOf(path) === id);
  const path = earlier || join(sessionsFolder(), ...started.slice(0, 10).split("-"), name);
  let file = earlier ? openSync(path, "a") : undefined;
  let ordinal = readRecords(path).length;
  let turn_id = "";
  let tokens = 0;

  const write = (type: string, payload: object) => {
    if (file === undefined) mkdirSync(dirname(path), { recursive: true });
    file ??= openSync(path, "a");
    writeSync(file, `${JSON.stringify({ timestamp: now(), ordinal: ordinal++, type, payload })}\n`);
  };
  const event = (payload: object) => write("event_msg", payload);
  const completed = (item: object) => event({ type: "item_completed", thread_id: id, turn_id, item });
  const say = (role: string, text: string) => {
    const content = [{ type: role === "user" ? "input_text" : "output_text", text }];
    write("response_item", { type: "message", id: `msg_${Bun.randomUUIDv7()}`, role, content });
  };

  return {
    id,
    path,
    event,
    history: () => entriesOf(readRecords(path).map((record) => record.payload)),
    prompt(text, origin) {
      const first = !existsSync(path);
      const cwd = process.cwd();
      const headless = ["exec", "review"].includes(launch.words[0] ?? "");
      const from = headless ? { originator: "codex_exec", source: "exec" } : { originator: "codex-tui", source: "cli" };
      const meta = { session_id: id, id, timestamp: started, cwd, cli_version: "0.177.3", model_provider: "mock" };
      if (first) write("session_meta", { ...meta, ...from, thread_source: "user" });
      if (origin !== "mid-turn") {
        turn_id = Bun.randomUUIDv7();
        event({
          type: "task_started",
          turn_id,
          started_at: Math.floor(Date.now() / 1000),
          model_context_window: 258400,
        });
        if (first) say("user", `<environment_context>\n  <cwd>${cwd}</cwd>\n</environment_context>`);
        write("turn_context", { turn_id, cwd, model: "mock-model" });
      }
      say("user", text);
      completed({ type: "UserMessage", content: [{ type: "text", text, text_elements: [] }] });
    },
    message(text, call) {
      if (text) {
        completed({ type: "AgentMessage", content: [{ type: "Text", text }] });
        say("assistant", text);
      }
      if (call) {
        const [name, input] =
          call.name === "ask" ? ["request_user_input", call.input] : ["exec_command", { cmd: call.input.command }];
        write("response_item", { type: "function_call", name, arguments: JSON.stringify(input), call_id: call.id });
      }
      tokens += 1000;
      const usage = { input_tokens: tokens, cached_input_tokens: 0, output_tokens: 5, total_tokens: tokens + 5 };
      event({
        type: "token_count",
        info: { total_token_usage: usage, last_token_usage: usage, model_context_window: 258400 },
      });
    },
    result(call, text, status) {
      const output = status < 0 ? "aborted by user" : `Process exited with code ${status}\nOutput:\n${text}`;
      write("response_item", { type: "function_call_output", call_id: call.id, output });
    },
    end(outcome) {
      if (outcome.type === "interrupted") {
        say("user", "<turn_aborted>\nThe user interrupted the previous turn on purpose.\n</turn_aborted>");
        event({ type: "turn_aborted", turn_id, reason: "interrupted" });
      } else if (outcome.type === "error") {
        event({ type: "task_complete", turn_id, last_agent_message: null, error: { message: outcome.text } });
      } else event({ type: "task_complete", turn_id, last_agent_message: outcome.last });
    },
    close() {
      if (file !== undefined) closeSync(file);
      file = undefined;
    },
  };
}
