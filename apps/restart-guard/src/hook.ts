// Turns one of Claude Code's hook payloads into events of the breaker.
import { badRecord } from "@drover/core/cli/input";
import { type Fields, textOrNull } from "@drover/core/cli/record";
import { parseObject } from "@drover/core/store/files";
import { advance, type Event } from "./breaker";
import { death, originOf, startsRestart, unheardEvents } from "./observe";
import type { Policy } from "./policy";
import type { Guard } from "./store";

export function parsePayload(text: string): Fields {
  const payload = parseObject(text);
  if (typeof payload?.hook_event_name === "string") return payload;
  throw badRecord("Stdin is not a hook payload: a JSON object with hook_event_name");
}

/** Most payloads are tool calls that restart nothing, and those need not touch the disk. */
export function matters(payload: Fields, policy: Policy): boolean {
  return !("tool_input" in payload) || startsRestart(payload.tool_input, policy);
}

/** A command that dies by a hangup, kill or termination has not failed: its own restart may have ended it. */
function wasKilled({ is_interrupt, error }: Fields): boolean {
  return is_interrupt === true || /^Exit code (129|137|143)\b/.test(String(error));
}

function eventsOf(payload: Fields, guard: Guard, policy: Policy, at: number): Event[] {
  const call = String(payload.tool_use_id);
  switch (payload.hook_event_name) {
    case "SessionStart":
      return payload.source === "resume" ? [death(guard, at)] : [];
    case "UserPromptSubmit":
      return [{ type: "prompt", origin: originOf(guard.name, String(payload.prompt), policy), at }];
    case "PreToolUse":
      return [{ type: "restart_begun", call, at }];
    case "PostToolUse":
      return [{ type: "restart_done", call, at }];
    case "PostToolUseFailure":
      return [{ type: wasKilled(payload) ? "restart_done" : "restart_failed", call, at }];
    case "Stop":
    case "StopFailure":
      return [{ type: "turn_end", finished: payload.hook_event_name === "Stop", at }];
    default:
      return [];
  }
}

export function hear(old: Guard, payload: Fields, policy: Policy): Guard {
  const at = Date.now();
  const guard = advance(old, unheardEvents(old), policy);
  const hook = { transcript: textOrNull(payload.transcript_path) };
  return { ...advance(guard, eventsOf(payload, guard, policy, at), policy), hook, policy, read_until: at };
}
