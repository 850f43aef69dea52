import { blocks, type Fields, fields, string, sum, texts } from "./json";
import { errorStop } from "./stop";
import type { Stop, TranscriptEvent } from "./types";

type Time = string | null;

const INJECTED = /^\s*<(system-reminder|local-command-\w+|bash-std(out|err)|ide_\w+|user-prompt-submit-hook)>/;
const ERRORS: Record<string, Stop["cause"]> = {
  rate_limit: "usage_limit",
  billing_error: "usage_limit",
  authentication_failed: "not_logged_in",
};

function tagged(text: string, tag: string): string | undefined {
  return new RegExp(`<${tag}>([^]*?)</${tag}>`).exec(text)?.[1];
}

/** What the user typed, less the tags that Claude Code puts around pastes and commands. */
function typedText(text: string): string {
  if (/^\s*<command-(name|message)>/.test(text)) {
    const name = (tagged(text, "command-name") ?? "").replace(/^\/?/, "/");
    return typedText(`${name} ${tagged(text, "command-args") ?? ""}`);
  }
  if (text.startsWith("<bash-input>")) return `!${tagged(text, "bash-input") ?? ""}`;
  return text
    .replace(/(?:\n\n)?<pasted_content(?: id="[^"]*")?>\n?|\n?<\/pasted_content(?: id="[^"]*")?>\n?/g, "")
    .trim();
}

function prompt(content: unknown, source: unknown, time: Time): TranscriptEvent[] {
  const parts = texts(content).filter((part) => !INJECTED.test(part));
  const text = typedText(parts.join("\n"));
  if (text === "") return [];
  if (text.startsWith("[Request interrupted by user")) {
    return [{ type: "turn_end", stop: { cause: "interrupted", detail: text.slice(1, -1) }, time }];
  }
  const fromTask = /^task.notification$/.test(String(source)) || text.startsWith("<task-notification>");
  return [{ type: "prompt", text, origin: fromTask ? "task" : source === "scheduled" ? "scheduled" : "human", time }];
}

function userEvents(record: Fields, time: Time): TranscriptEvent[] {
  const { content } = fields(record.message);
  const source = record.turnOrigin ?? fields(record.origin).kind;
  const results = blocks(content).flatMap((block): TranscriptEvent[] =>
    block.type === "tool_result"
      ? [{ type: "tool_result", id: string(block.tool_use_id) ?? "", error: block.is_error === true, time }]
      : [],
  );
  const injected = record.isCompactSummary === true || (record.isMeta === true && source !== "scheduled");
  return injected ? results : [...results, ...prompt(content, source, time)];
}

function assistantEvents(record: Fields, time: Time): TranscriptEvent[] {
  const message = fields(record.message);
  if (record.isApiErrorMessage === true) {
    const stop = errorStop(texts(message.content).join("\n"));
    return [{ type: "turn_end", stop: { ...stop, cause: ERRORS[String(record.error)] ?? stop.cause }, time }];
  }
  if (message.model === "<synthetic>") return [];
  const events = blocks(message.content).flatMap((block): TranscriptEvent[] => {
    const text = string(block.text);
    if (block.type === "text" && text?.trim()) return [{ type: "reply", text, time }];
    if (block.type !== "tool_use") return [];
    return [
      { type: "tool_call", id: string(block.id) ?? "", name: string(block.name) ?? "", input: block.input, time },
    ];
  });
  const usage = fields(message.usage);
  const tokens = sum(
    usage.input_tokens,
    usage.cache_creation_input_tokens,
    usage.cache_read_input_tokens,
    usage.output_tokens,
  );
  if (tokens > 0) events.push({ type: "usage", tokens, window: null, model: string(message.model), time });
  return events;
}

function attachmentEvents(attachment: Fields, time: Time): TranscriptEvent[] {
  if (attachment.type === "queued_command") return prompt(attachment.prompt, attachment.commandMode, time);
  if (attachment.type !== "hook_stopped_continuation") return [];
  return [{ type: "turn_end", stop: { cause: "hook", detail: string(attachment.message) ?? "" }, time }];
}

export function readClaudeRecord(value: unknown): TranscriptEvent[] {
  const record = fields(value);
  const time = string(record.timestamp);
  if (record.isSidechain === true) return [];
  switch (record.type) {
    case "user":
      return userEvents(record, time);
    case "assistant":
      return assistantEvents(record, time);
    case "attachment":
      return attachmentEvents(fields(record.attachment), time);
    case "queue-operation": {
      const text = record.operation === "enqueue" ? typedText(texts(record.content).join("\n")) : "";
      return text === "" || text.startsWith("<task-notification>") ? [] : [{ type: "queued", text, time }];
    }
    case "system":
      if (record.subtype === "local_command") return prompt(record.content, "human", time);
      return record.subtype === "turn_duration" ? [{ type: "turn_end", stop: null, time }] : [];
    default:
      return [];
  }
}
