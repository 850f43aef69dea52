// Which text may be typed. It arrives as given, apart from white space at its ends, or not at all.
import type { Backend } from "@drover/core/agents/types";
import { refusal, usageError } from "@drover/core/cli/failure";
import { findSecret } from "@drover/core/cli/secrets";
import { KIB, tooLarge } from "@drover/core/cli/text";

export const MAX_TEXT: number = 128 * KIB;

export interface Allowances {
  "allow-shell": boolean;
  "allow-secret": boolean;
}

/** An escape can end the paste, and the others are keys: what followed would be typed, not pasted. */
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f]|\p{Cs}/u;
const IMAGE_PATH = /^ *["']?(?:(?:file:\/\/|[~.]*\/).*|\S+)\.(?:png|jpe?g|gif|webp)["']? *$/im;

/** What each agent is known to rewrite in a paste. */
const REWRITES: [backends: Backend[], pattern: RegExp, what: string][] = [
  [["claude", "pi"], /\t/, "turn its tabs into spaces"],
  [["claude"], /[\u200b\u2028\u2029\u202a-\u202e\u2060\u2066-\u2069\ufeff]/, "drop or change its invisible characters"],
  [["claude", "codex"], IMAGE_PATH, "replace a line that is only an image's path by that image"],
];

function lineOf(text: string, index: number): number {
  return text.slice(0, index).split("\n").length;
}

export function refuseSecret(text: string, what: string): void {
  const secret = findSecret(text);
  if (!secret) return;
  const message = `Line ${secret.line} of ${what} looks like ${secret.kind}. Take it out, or give --allow-secret`;
  throw refusal("secret_found", message, { secret });
}

export function refuseControls(text: string, what: string): void {
  const found = CONTROL.exec(text);
  if (!found) return;
  const code = found[0].charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
  const message = `Line ${lineOf(text, found.index)} of ${what} holds the control character U+${code}, which cannot be pasted as text`;
  throw refusal("control_character", message);
}

/** The text as it will be sent. */
export function checkText(given: string, allow: Allowances): string {
  if (Buffer.byteLength(given) > MAX_TEXT) throw tooLarge("The text", MAX_TEXT);
  const text = given.replaceAll("\r\n", "\n").trim();
  if (text === "") throw usageError("The text is empty");
  refuseControls(text, "the text");
  if (/^\p{Cf}*\s*!/u.test(text) && !allow["allow-shell"]) {
    throw refusal(
      "shell_text",
      "Text that starts with ! runs as a shell command, with no gate. To do that, give --allow-shell",
    );
  }
  if (!allow["allow-secret"]) refuseSecret(text, "the text");
  return text;
}

export function refuseRewrites(text: string, backend: Backend): void {
  for (const [backends, pattern, what] of REWRITES) {
    const found = backends.includes(backend) && pattern.exec(text);
    if (!found) continue;
    const message = `The text would not arrive as given: ${backend} would ${what} (line ${lineOf(text, found.index)}). Send it with --file`;
    throw refusal("text_would_change", message);
  }
}

/** A slash command or a shell command, as against a prompt. `/tmp/x.md is…` is a prompt. */
export function isCommand(text: string): boolean {
  return /^!|^\/[^\s/]*(\s|$)/.test(text);
}
