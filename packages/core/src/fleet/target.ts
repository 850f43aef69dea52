// How an agent is named: by flags, or by a record in a pipe.
import { usageError } from "../cli/failure";
import type { Flags, Values } from "../cli/flags";
import { badRecord } from "../cli/input";
import { commandLine } from "../cli/quote";
import type { Fields } from "../cli/record";
import { absolutePath } from "../cli/text";
import { chosenSocket, findSocket, SERVER_FLAGS, type ServerChoice } from "../herdr/socket";
import { isProcessId, type ProcessId } from "../proc/identity";
import { type NamedAgent, requireName } from "./names";

export const TARGET_FLAGS = {
  term: { type: "string", value: "TERM", description: "The agent's terminal id" },
  name: { type: "string", value: "NAME", description: "The name that agent-spawn recorded" },
  session: { type: "string", value: "ID", description: "The agent session that it must hold" },
  ...SERVER_FLAGS,
} as const satisfies Flags;

export type TargetChoice = Partial<Values<typeof TARGET_FLAGS>>;

/** The witnesses that an agent is looked for by. Any may be out of date. */
export interface Target {
  socket: string;
  term?: string | null;
  process?: ProcessId | null;
  session?: string | null;
  name?: string | null;
  /** Where to look first. Never a proof. */
  pane?: string | null;
  /** An explicit `--session`, which the agent must hold. */
  expectSession?: string;
}

export function namesTarget(flags: TargetChoice): boolean {
  return (flags.term ?? flags.name ?? flags.session) !== undefined;
}

export function targetOfName({ socket, term, process, session, name }: NamedAgent): Target {
  return { socket, term, process, session, name };
}

export function targetFromFlags(flags: TargetChoice): Target {
  const { term, name, session } = flags;
  if (!namesTarget(flags)) throw usageError("Name an agent with --term, --name or --session, or pipe records to -");
  if (term !== undefined && name !== undefined) throw usageError("--term and --name cannot be given together");
  if (term !== undefined && /^w\w+:p\w+$/.test(term)) {
    throw usageError(
      `${term} is a pane id, which can come to mean another pane. --term takes a terminal id`,
      "pm-inspect list",
    );
  }
  if (name === undefined) return { socket: findSocket(flags), term, session, expectSession: session };
  const target = targetOfName(requireName(name));
  return { ...target, socket: chosenSocket(flags) ?? target.socket, expectSession: session };
}

/** A text field of a piped record. Null if it is absent. */
export function textField(record: Fields, field: string): string | null {
  const value = record[field] ?? null;
  if (value === null || typeof value === "string") return value || null;
  throw badRecord(`The record's ${field} is not text`);
}

export function hasWitness(record: Fields): boolean {
  return Boolean(record.term ?? record.process ?? record.session ?? record.name);
}

export function targetFromRecord(record: Fields, flags: ServerChoice = {}): Target {
  const [socket, term, session, name, pane] = ["socket", "term", "session", "name", "pane"].map((field) =>
    textField(record, field),
  );
  const process = record.process ?? null;
  if (process !== null && !isProcessId(process)) throw badRecord("The record's process needs pid, start and boot");
  if (!hasWitness(record)) throw badRecord("The record names no agent: it has no term, process, session or name");
  if (name && !term && !process && !session) return targetOfName(requireName(name));
  return { socket: socket ? absolutePath(socket) : findSocket(flags), term, process, session, name, pane };
}

/** The flags that name this agent again, for a hint. */
export function targetWords(target: Target): string[] {
  if (target.name) return ["--name", target.name];
  return [...(target.term ? ["--term", target.term] : ["--session", target.session ?? ""]), ...serverWords(target)];
}

function serverWords({ socket }: Target): string[] {
  return socket === defaultSocket() ? [] : ["--socket", socket];
}

/** The command that lists the agents of this target's server. */
export function listHint(target: Target): string {
  return commandLine("pm-inspect", "list", ...serverWords(target));
}

function defaultSocket(): string | null {
  try {
    return findSocket();
  } catch {
    return null;
  }
}

/** How a message calls this agent. */
export function targetLabel(target: Target): string {
  return (
    target.name ?? target.term ?? (target.session ? `session ${target.session}` : `process ${target.process?.pid}`)
  );
}
