import type { Stop } from "./types";

const CAUSES: [Stop["cause"], RegExp][] = [
  ["not_logged_in", /^(Not logged in|Invalid API key|OAuth token|Login expired)|Please run \/login|No API key/i],
  ["usage_limit", /(hit|reached) your .{0,30}limit|(usage|hour|weekly|session) limit|out of (extra )?usage/i],
  ["usage_limit", /credit balance|quota exceeded|insufficient.quota|rate.limit|\b429\b/i],
  ["interrupted", /^(Interrupted\b|Conversation interrupted|Operation aborted|Request was aborted)/],
  ["hook", /hook stopped|blocked by hook|stopped by hook/i],
  ["api_error", /^(API Error|Error:|Request timed out|Prompt is too long|stream disconnected|unexpected status)/i],
];

/** Reads a line that the agent's program wrote, never one of the model's. */
export function stopIn(text: string): Stop | null {
  const cause = CAUSES.find(([, pattern]) => pattern.test(text))?.[0];
  return cause ? { cause, detail: text } : null;
}

/** Names the cause of what is known to be an error. */
export function errorStop(text: string): Stop {
  return stopIn(text) ?? { cause: "api_error", detail: text };
}
