import { existsSync } from "node:fs";
import { join } from "node:path";
import { COMMON_FLAGS, type Command, VERSION } from "@drover/core/cli/command";
import { Exit, toFailure, usageError } from "@drover/core/cli/failure";
import { nearest } from "@drover/core/cli/flags";
import { helpText } from "@drover/core/cli/help";
import { log } from "@drover/core/cli/log";
import { Output } from "@drover/core/cli/output";
import { maskSecrets } from "@drover/core/cli/secrets";
import { home } from "@drover/core/cli/text";
import { isPaused } from "@drover/core/fleet/pause";
import { parseLeniently } from "./argv";
import { awaitEnding, dispatch, keys } from "./drive";
import { capabilities, diagnose, read, resolve, review, tail } from "./inspect";
import { lanes, spawnExec } from "./lanes";
import { failed, type Operation, paused, type Reply } from "./operation";
import { label, notify, status } from "./show";

const OPERATIONS: Record<string, Operation> = {
  dispatch,
  keys,
  await: awaitEnding,
  "spawn-exec": spawnExec,
  lanes,
  read,
  tail,
  diagnose,
  capabilities,
  review,
  status,
  label,
  notify,
  resolve,
};

function describe(name: string, { summary, flags, example }: Operation): Command {
  const examples: Command["examples"] = [[summary, `pm ${name} ${example}`.trim()]];
  return { name, summary, kind: "pm", flags, synopsis: [`pm ${name} [FLAGS]`], examples };
}

/** For the help and the completions. `start` does the parsing and the printing, in the older script's way. */
export const command: Command = {
  name: "pm",
  summary: "Take pm.py's command line, and hand it to Drover's binaries",
  synopsis: ["pm OPERATION [FLAGS]", "pm --term TERM [--session ID]"],
  examples: [["Hand over a mission", "pm dispatch --term TERM --file mission.md"]],
  kind: "pm",
  flags: {},
  verbs: Object.fromEntries(Object.entries(OPERATIONS).map(([name, operation]) => [name, describe(name, operation)])),
};

const out = new Output({ kind: "pm", plain: true }, {});

function hasHerdr(): boolean {
  return Bun.which("herdr") !== null || existsSync(join(home(), ".local/bin/herdr"));
}

function print(reply: Reply, operation: Operation): number {
  if (typeof reply === "string") {
    out.text(reply.replace(/\n$/, ""));
    return Exit.done;
  }
  const missing = reply.reason === "server_down" && operation !== resolve && !hasHerdr();
  const shown = missing ? { ...reply, error: "herdr is not on PATH or in ~/.local/bin" } : reply;
  out.text(JSON.stringify(shown, null, operation === resolve ? undefined : 2));
  if (missing) return Exit.usage;
  return (operation === resolve ? reply.found : reply.ok) ? Exit.done : Exit.failed;
}

async function perform(name: string, operation: Operation, argv: string[]): Promise<number> {
  const definitions = { ...operation.flags, help: COMMON_FLAGS.help };
  const { flags, operands, rest, given } = parseLeniently(definitions, argv);
  if (given.has("help")) return print(await helpText(describe(name, operation), `pm ${name}`, definitions), operation);
  const absent = operation.required.find((flag) => !given.has(flag) || (flag === "term" && !flags.term));
  if (absent) throw usageError(`--${absent} is required`);
  const words = [...operands, ...rest];
  if (words.length > 0 && !operation.takesOperands) throw usageError(`Unexpected operand "${words[0]}"`);
  const act = async (): Promise<Reply> => (operation.pauses && isPaused() ? paused() : operation.run(flags, words));
  return print(await act().catch((error: unknown) => failed(toFailure(error).fields())), operation);
}

async function translate([first = "", ...others]: string[]): Promise<number> {
  const { help, version } = COMMON_FLAGS;
  if (first === "--help" || first === "-h") out.text(await helpText(command, "pm", { help, version }));
  else if (first === "--version") out.text(`pm ${VERSION}`);
  // resolve_ids.py took no operation.
  else if (first.startsWith("--")) return perform("resolve", resolve, [first, ...others]);
  else {
    const operation = Object.hasOwn(OPERATIONS, first) ? OPERATIONS[first] : undefined;
    if (operation) return perform(first, operation, others);
    const names = Object.keys(OPERATIONS);
    const meant = first && nearest(first, names);
    throw usageError(meant ? `Unknown operation. Did you mean ${meant}?` : `Give an operation: ${names.join(", ")}`);
  }
  return Exit.done;
}

export async function start(): Promise<never> {
  try {
    process.exit(await translate(process.argv.slice(2)));
  } catch (error) {
    const { message, status } = toFailure(error);
    if (status === Exit.usage) log.info(`usage: pm OPERATION [FLAGS]\npm: ${maskSecrets(message)}`);
    process.exit(status === Exit.usage ? status : Exit.failed);
  }
}

if (import.meta.main) await start();
