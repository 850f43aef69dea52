// What may be shown to the human: short, on one line, and free of secrets.
import { refusal, usageError } from "@drover/core/cli/failure";
import { findSecret } from "@drover/core/cli/secrets";

export const MAX_STATUS = 24;
export const MAX_LABEL_WORDS = 5;
const MAX_LABEL = 80;
export const MAX_TTL = 86_400_000;
/** What is left of the default sidebar's 26 columns. */
const SIDEBAR_COLUMNS = 22;

export function refuseSecret(flag: string, text: string): void {
  const secret = findSecret(text);
  if (!secret) return;
  throw refusal("secret_found", `--${flag} holds what looks like ${secret.kind}. Nothing was shown`, { secret });
}

function oneLine(given: string, limit: number, what: string): string {
  refuseSecret("text", given);
  const text = given.trim();
  if (/[\p{Cc}\u2028\u2029]/u.test(text)) throw usageError(`A ${what} is one line, with no control characters`);
  const length = [...text].length;
  if (length < 1 || length > limit) throw usageError(`A ${what} has 1 to ${limit} characters, not ${length}`);
  return text;
}

export function statusText(given: string): string {
  return oneLine(given, MAX_STATUS, "status");
}

export function labelText(given: string): string {
  const text = oneLine(given, MAX_LABEL, "label");
  const words = text.split(/\s+/).length;
  if (words > MAX_LABEL_WORDS) throw usageError(`A label has ${MAX_LABEL_WORDS} words at most, not ${words}`);
  return text;
}

/** Why the human might not see all of this status. */
export function statusWarnings(text: string, isListedAgent: boolean): string[] {
  if (!isListedAgent) return ["herdr lists no agent in this pane, so the sidebar has no row for its status"];
  if (Bun.stringWidth(text) <= SIDEBAR_COLUMNS) return [];
  return [`At its default width the sidebar draws ${SIDEBAR_COLUMNS} columns, and cuts the end of this status`];
}
