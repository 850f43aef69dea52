// What the command line asks for.
import { type Context, DRY_RUN } from "@drover/core/cli/command";
import { usageError } from "@drover/core/cli/failure";
import { atMostOne, type Flags } from "@drover/core/cli/flags";
import { readStdin } from "@drover/core/cli/text";
import { TARGET_FLAGS } from "@drover/core/fleet/target";
import { checkMarker } from "./pointer";
import { MAX_TEXT } from "./text";

export const FLAGS = {
  file: { type: "string", value: "FILE", description: "Send a one-line pointer to this mission, with a new marker" },
  text: { type: "string", description: "Send this text or slash command; - reads stdin" },
  continue: { type: "boolean", description: "Point the agent at its unfinished mission again, with the same marker" },
  choose: { type: "string", value: "OPTION", description: "Answer the open dialog with an option's number or words" },
  keys: { type: "list", value: "KEYS", description: 'Press these keys, such as "down enter"' },
  expect: { type: "string", value: "WORDS", description: "Answer only while the question holds these words" },
  ...TARGET_FLAGS,
  id: { type: "string", value: "ID", description: "Names this dispatch, so that a rerun never sends it twice" },
  marker: { type: "string", value: "WORD", description: "Use this marker for --file, in place of a new one" },
  wait: { type: "duration", description: "Wait this long for a working agent to finish its turn" },
  queue: { type: "boolean", description: "Put the text in a working agent's own queue" },
  "clear-stray": { type: "boolean", description: "Save a draft that is in the way to a file, then clear it" },
  "allow-shell": { type: "boolean", description: "Send text that starts with !, which the agent runs as a command" },
  "allow-secret": { type: "boolean", description: "Send text or a file that holds a secret" },
  confirm: { type: "duration", default: "12s", description: "How long to look for evidence of the submit" },
  ...DRY_RUN,
} as const satisfies Flags;

export type Options = Context<typeof FLAGS>["flags"];

export type Answer = { choose: string } | { keys: string[] };
/** With no `file`, each piped record brings its own. */
export type Message = { file: string | undefined } | { text: string } | { continue: true };

const FOR_MESSAGES = ["id", "marker", "wait", "queue", "allow-shell", "allow-secret"];

export function isAnswer(request: Answer | Message): request is Answer {
  return "choose" in request || "keys" in request;
}

function readAnswer({ choose, keys: lists }: Options, given: Set<string>): Answer {
  const misplaced = FOR_MESSAGES.find((name) => given.has(name));
  if (misplaced) throw usageError(`--${misplaced} goes with --file or --text, not with an answer`);
  if (choose !== undefined) return { choose };
  const keys = lists.flatMap((list) => list.split(/\s+/)).filter(Boolean);
  if (keys.length === 0 || keys.length > 100) throw usageError("--keys takes 1 to 100 keys");
  return { keys };
}

export async function readRequest({ flags, operands, given }: Context<typeof FLAGS>): Promise<Answer | Message> {
  atMostOne(given, "file", "text", "continue", "choose", "keys");
  if (given.has("choose") || given.has("keys")) return readAnswer(flags, given);

  atMostOne(given, "marker", "text", "continue");
  atMostOne(given, "id", "continue");
  atMostOne(given, "wait", "queue");
  if (given.has("expect")) throw usageError("--expect goes with --choose or --keys");
  if (flags.id !== undefined && flags.id.length > 200) throw usageError("--id takes 200 characters at most");
  if (flags.marker !== undefined) checkMarker(flags.marker);
  const piped = operands[0] === "-";
  if (flags.continue) return { continue: true };
  if (flags.text === "-" && piped) throw usageError("Stdin is asked for twice: it can bring the targets or the text");
  if (flags.text !== undefined) return { text: flags.text === "-" ? await readStdin(MAX_TEXT) : flags.text };
  if (flags.file === "-") throw usageError("--file takes a path that the agent can read. For stdin, give --text -");
  if (flags.file === undefined && !piped) throw usageError("Give --file, --text, --choose, --keys or --continue");
  return { file: flags.file };
}
