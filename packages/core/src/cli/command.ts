// A binary is data: one definition gives the parser, the types, the help and the completions.
import { version } from "../../../../package.json";
import { Exit, toFailure, usageError } from "./failure";
import { atMostOne, type Flags, nearest, type Parsed, parseFlags } from "./flags";
import { helpText } from "./help";
import { log } from "./log";
import { Output, type OutputStyle } from "./output";
import { maskSecrets } from "./secrets";

export const VERSION: string = version;

export const COMMON_FLAGS = {
  json: { type: "boolean", description: "Print JSON Lines, on a terminal too" },
  print: { type: "string", value: "FIELD", description: "Print only this field of each record" },
  help: { type: "boolean", description: "Show this help" },
  version: { type: "boolean", description: "Show the version" },
} as const satisfies Flags;

export const DRY_RUN = {
  "dry-run": { type: "boolean", description: "Give the verdict, and change nothing" },
} as const satisfies Flags;

export interface Context<F extends Flags = Flags> extends Parsed<F> {
  out: Output;
}

export interface Command<F extends Flags = Flags> extends OutputStyle {
  /** The binary's name, or the verb. */
  name: string;
  summary: string;
  synopsis?: string[];
  /** A paragraph for the help, between the flags and the examples. */
  notes?: string;
  examples: [caption: string, line: string][];
  flags: F;
  /** How many operands it takes at most. None unless given. */
  maxOperands?: number;
  /** Whether it takes words after `--`. Otherwise those count as operands. */
  takesRest?: boolean;
  /** Chosen by the first word. Where the command has a `run` too, that serves when no verb is given. */
  verbs?: Record<string, Command>;
  /** Reports through `out`, or throws a Failure. A number returned is the exit status, in place of the records'. */
  // biome-ignore lint/suspicious/noConfusingVoidType: most commands return nothing
  run?(context: Context<F>): Promise<number | void> | number | void;
}

export function defineCommand<const F extends Flags>(command: Command<F>): Command {
  return command as unknown as Command;
}

function unknownVerb(command: Command, word: string | undefined): Error {
  const verbs = Object.keys(command.verbs ?? {});
  const meant = word && nearest(word, verbs);
  if (meant) return usageError(`Unknown verb "${word}". Did you mean ${meant}?`);
  return usageError(`Give a verb first: ${verbs.join(", ")}`);
}

/** Runs a command line, and gives its exit status. */
export async function execute(command: Command, argv: string[], name: string = command.name): Promise<number> {
  const [first = "", ...others] = argv;
  const verb = command.verbs && Object.hasOwn(command.verbs, first) ? command.verbs[first] : undefined;
  if (verb) return execute(verb, others, `${name} ${first}`);

  const definitions = { ...command.flags, ...COMMON_FLAGS };
  let out = new Output(command, { json: argv.includes("--json") });
  try {
    if (!command.run && !first.startsWith("-")) throw unknownVerb(command, first);
    const parsed = parseFlags(definitions, argv);
    atMostOne(parsed.given, "json", "print");
    out = new Output(command, parsed.flags);
    if (parsed.flags.help || parsed.flags.version) {
      out.text(parsed.flags.help ? await helpText(command, name, definitions) : `${name} ${VERSION}`);
      return Exit.done;
    }
    if (!command.run) throw unknownVerb(command, undefined);
    if (!command.takesRest) parsed.operands.push(...parsed.rest.splice(0));
    const extra = parsed.operands[command.maxOperands ?? 0];
    if (extra !== undefined) throw usageError(`Unexpected operand "${extra}"`);
    return (await command.run({ ...(parsed as Parsed<Flags>), out })) ?? out.status;
  } catch (error) {
    return report(error, out, name);
  }
}

function report(error: unknown, out: Output, name: string): number {
  const failure = toFailure(error);
  if (failure.reason === "usage") failure.evidence.hint ??= `${name} --help`;
  try {
    out.fail(failure);
    // A mistyped command inside $(…) or a pipe must be seen by the person too.
    if (failure.status === Exit.usage && out.jsonLines) log.info(maskSecrets(`${name}: ${failure.message}`));
  } catch {
    // Stdout is gone, and the output has said so on stderr.
  }
  return out.status || failure.status;
}

/** The last line of a binary: `if (import.meta.main) await main(command)`. */
export async function main(command: Command): Promise<never> {
  process.exit(await execute(command, process.argv.slice(2)));
}
