import { type Fields, fields, string, sum, texts } from "./json";
import { errorStop } from "./stop";
import type { TranscriptEvent } from "./types";

type Time = string | null;

const INJECTED =
  /^\s*(# AGENTS\.md instructions|<(environment_context|turn_aborted|user_instructions|user_shell_command|user_action|skill|subagent_notification|hook_prompt|recommended_plugins)\b)/;

function parsed(value: unknown): unknown {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

function failed(output: unknown): boolean {
  const head = texts(output).join("\n").slice(0, 400).split("\nOutput:", 1)[0] ?? "";
  return /^(Process exited with code|Exit code:) -?[1-9]|^aborted by user/m.test(head);
}

function itemEvents(item: Fields, time: Time): TranscriptEvent[] {
  const id = string(item.call_id) ?? "";
  switch (item.type) {
    case "message": {
      const parts = texts(item.content).filter((part) => item.role !== "user" || !INJECTED.test(part));
      const text = parts.join("\n");
      if (text.trim() === "") return [];
      if (item.role === "user") return [{ type: "prompt", text: text.trim(), origin: "human", time }];
      return item.role === "assistant" ? [{ type: "reply", text, time }] : [];
    }
    case "function_call":
    case "custom_tool_call":
      return [
        { type: "tool_call", id, name: string(item.name) ?? "", input: item.input ?? parsed(item.arguments), time },
      ];
    case "function_call_output":
    case "custom_tool_call_output":
      return [{ type: "tool_result", id, error: failed(item.output), time }];
    default:
      return [];
  }
}

function messageEvents(message: Fields, time: Time): TranscriptEvent[] {
  switch (message.type) {
    case "task_complete": {
      const error = string(fields(message.error).message) ?? string(message.error);
      return [{ type: "turn_end", stop: error === null ? null : errorStop(error), time }];
    }
    case "turn_aborted":
      return [{ type: "turn_end", stop: { cause: "interrupted", detail: string(message.reason) ?? "" }, time }];
    case "error":
      return [{ type: "turn_end", stop: errorStop(string(message.message) ?? ""), time }];
    case "token_count": {
      const info = fields(message.info);
      const tokens = sum(fields(info.last_token_usage).total_tokens);
      const window = sum(info.model_context_window) || null;
      return tokens > 0 ? [{ type: "usage", tokens, window, model: null, time }] : [];
    }
    default:
      return [];
  }
}

export function readCodexRecord(value: unknown): TranscriptEvent[] {
  const record = fields(value);
  const time = string(record.timestamp);
  if (record.type === "response_item") return itemEvents(fields(record.payload), time);
  return record.type === "event_msg" ? messageEvents(fields(record.payload), time) : [];
}
