// The two wire formats: Anthropic's messages (Claude Code, pi) and OpenAI's responses (Codex).
import type { Conversation, Item, ToolCall } from "./answer";

type Event = { type: string; [field: string]: unknown };

export type Protocol = {
  read(body: any): Conversation;
  /** The server-sent events of one message. */
  events(text: AsyncIterable<string>, call: ToolCall | undefined, body: any): AsyncGenerator<Event>;
  error(status: number): object;
};

/** Text that an agent sends in the user's name, though no person wrote it. */
const INJECTED =
  /^\s*(<(system-reminder|environment_context|turn_aborted|task-notification|local-command|command-name|user_instructions|user_shell_command|bash-|skill)|\[Request interrupted|# AGENTS\.md)/;

/** How Claude Code wraps a prompt that was queued while a tool ran. */
const MID_TURN = /The user sent a new message while you were working:\n([\s\S]*)\n\nThis is how Claude Code/;

function fromUser(text: string, role = "user"): Item {
  const queued = MID_TURN.exec(text)?.[1];
  if (queued) return { role: "prompt", text: queued };
  return { role: role !== "user" || INJECTED.test(text) ? "context" : "prompt", text };
}

const newId = (prefix: string) => `${prefix}_${crypto.randomUUID().replaceAll("-", "").slice(0, 20)}`;
const errorOf = (status: number) => ({
  type: status === 429 ? "rate_limit_error" : "invalid_request_error",
  message: "scripted failure",
});
const blocksOf = (content: any): any[] => (typeof content === "string" ? [{ text: content }] : (content ?? []));
const textOf = (content: any): string =>
  blocksOf(content)
    .map((block) => block.text ?? "")
    .join("\n");

export const anthropic: Protocol = {
  error: (status) => ({ type: "error", error: errorOf(status) }),

  read(body) {
    const items = body.messages.flatMap(({ role, content }: any): Item[] => {
      if (role === "assistant") return [{ role, text: textOf(content) }];
      return blocksOf(content).map((block) =>
        block.type === "tool_result"
          ? { role: "result", text: textOf(block.content) }
          : fromUser(block.text ?? "", role),
      );
    });
    return { items, system: textOf(body.system), tools: (body.tools ?? []).map((tool: any) => tool.name) };
  },

  async *events(text, call, body) {
    const usage = { input_tokens: 10, output_tokens: 5 };
    const message = { id: newId("msg"), type: "message", role: "assistant", model: body.model, content: [], usage };
    yield { type: "message_start", message };
    let spoke = false;
    for await (const piece of text) {
      if (!spoke) yield { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } };
      spoke = true;
      yield { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: piece } };
    }
    if (spoke) yield { type: "content_block_stop", index: 0 };
    if (call) {
      const index = spoke ? 1 : 0;
      const content_block = { type: "tool_use", id: newId("toolu"), name: call.name, input: {} };
      yield { type: "content_block_start", index, content_block };
      yield {
        type: "content_block_delta",
        index,
        delta: { type: "input_json_delta", partial_json: JSON.stringify(call.input) },
      };
      yield { type: "content_block_stop", index };
    }
    yield { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage };
    yield { type: "message_stop" };
  },
};

export const openai: Protocol = {
  error: (status) => ({ error: errorOf(status) }),

  read(body) {
    const items: Item[] = [];
    for (const { type, role, content, output } of body.input) {
      if (type === "function_call_output") items.push({ role: "result", text: textOf(output) });
      else if (role === "user") items.push(...blocksOf(content).map((block) => fromUser(block.text ?? "")));
      else if (role !== "assistant" && type !== "function_call") items.push({ role: "context", text: textOf(content) });
      // Text and the tool call after it are one message.
      else if (items.at(-1)?.role !== "assistant") items.push({ role: "assistant", text: textOf(content) });
    }
    return { items, system: body.instructions ?? "", tools: (body.tools ?? []).map((tool: any) => tool.name) };
  },

  async *events(text, call) {
    const id = newId("resp");
    const item = { type: "message", id: newId("msg"), role: "assistant", content: [] };
    yield { type: "response.created", response: { id } };
    let whole = "";
    for await (const delta of text) {
      if (!whole) yield { type: "response.output_item.added", output_index: 0, item };
      whole += delta;
      yield { type: "response.output_text.delta", item_id: item.id, output_index: 0, content_index: 0, delta };
    }
    if (whole)
      yield { type: "response.output_item.done", item: { ...item, content: [{ type: "output_text", text: whole }] } };
    if (call) {
      const called = {
        type: "function_call",
        call_id: newId("call"),
        name: call.name,
        arguments: JSON.stringify(call.input),
      };
      yield { type: "response.output_item.done", item: called };
    }
    yield {
      type: "response.completed",
      response: { id, usage: { input_tokens: 10, output_tokens: 5, total_tokens: 15 } },
    };
  },
};
