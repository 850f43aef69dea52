import { blocks, type Fields, fields, string, sum, texts } from "./json";
import { errorStop } from "./stop";
import type { TranscriptEvent } from "./types";

function assistantEvents(message: Fields, time: string | null): TranscriptEvent[] {
  const events = blocks(message.content).flatMap((block): TranscriptEvent[] => {
    const text = string(block.text);
    if (block.type === "text" && text?.trim()) return [{ type: "reply", text, time }];
    if (block.type !== "toolCall") return [];
    const name = string(block.name) ?? "";
    return [{ type: "tool_call", id: string(block.id) ?? "", name, input: block.arguments, time }];
  });
  const usage = fields(message.usage);
  const tokens = sum(usage.input, usage.output, usage.cacheRead, usage.cacheWrite);
  if (tokens > 0) events.push({ type: "usage", tokens, window: null, model: string(message.model), time });

  const detail = string(message.errorMessage) ?? "";
  const reason = message.stopReason;
  if (reason === "stop" || reason === "length") events.push({ type: "turn_end", stop: null, time });
  if (reason === "aborted") events.push({ type: "turn_end", stop: { cause: "interrupted", detail }, time });
  if (reason === "error") events.push({ type: "turn_end", stop: errorStop(detail), time });
  return events;
}

export function readPiRecord(value: unknown): TranscriptEvent[] {
  const record = fields(value);
  const message = record.type === "message" ? fields(record.message) : {};
  const time = string(record.timestamp);
  switch (message.role) {
    case "user":
      return [{ type: "prompt", text: texts(message.content).join("\n").trim(), origin: "human", time }];
    case "assistant":
      return assistantEvents(message, time);
    case "toolResult":
      return [{ type: "tool_result", id: string(message.toolCallId) ?? "", error: message.isError === true, time }];
    default:
      return [];
  }
}
