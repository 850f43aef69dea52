// The named agents: how each was started, and which processes and sessions have been it.
import { rmSync } from "node:fs";
import { BACKENDS, type Backend } from "../agents/types";
import { Exit, Failure, toFailure, usageError } from "../cli/failure";
import { nearest } from "../cli/flags";
import { log } from "../cli/log";
import { type Fields, isFields } from "../cli/record";
import { isProcessId, type ProcessId, sameProcess } from "../proc/identity";
import { listFolder, readStored, writeStored } from "../store/files";
import { withLock } from "../store/lock";
import { ownPath } from "../store/paths";

/** Set in the environment of every named agent. */
export const NAME_VARIABLE = "DROVER_AGENT_NAME";

export interface NamedAgent {
  name: string;
  backend: Backend;
  /** The user's arguments, as given. */
  args: string[];
  full_access: boolean;
  env: Record<string, string>;
  cwd: string;
  socket: string;
  /** Where it was last started, and as which process. Null until a start gets that far. */
  term: string | null;
  process: ProcessId | null;
  /** The conversation that it was last in, on its own word. */
  session: string | null;
  /** Every session and process that it has been, oldest first. `updateName` keeps both. */
  sessions: string[];
  processes: ProcessId[];
  /** Whether that conversation is known to have had a prompt, so that its transcript ought to exist. */
  prompted?: boolean;
  transcript?: string | null;
  /** Shell commands that Claude Code runs as hooks, at every start. */
  hooks?: string[];
  /** Its pane's label. */
  label?: string | null;
  /** Where it sat. These ids are given out again after a restart, so they only ever choose a place. */
  seat?: { pane: string; workspace: string; workspace_label: string | null } | null;
  /** Set when it works in a lane. */
  lane?: { branch: string; path: string; repo: string } | null;
  /** A start has begun, and has not yet seen the agent take input. */
  starting?: boolean;
}

const HISTORY = 200;

export function isName(name: string): boolean {
  return /^[a-z0-9][a-z0-9_.-]{0,63}$/i.test(name);
}

export function checkName(name: string): string {
  if (isName(name)) return name;
  throw usageError(
    `"${name}" cannot be an agent's name: use up to 64 letters, digits and ._-, a letter or digit first`,
  );
}

function fileOf(name: string): string {
  return ownPath("agents", `${checkName(name)}.json`);
}

function isNamedAgent(record: Fields): boolean {
  const isText = (value: unknown): boolean => typeof value === "string";
  const listOf = (value: unknown, test: (one: unknown) => boolean): boolean =>
    Array.isArray(value) && value.every(test);
  return (
    [record.name, record.cwd, record.socket].every(isText) &&
    [record.term, record.session].every((value) => value === null || isText(value)) &&
    BACKENDS.includes(record.backend as Backend) &&
    isFields(record.env) &&
    [record.args, record.sessions, record.hooks ?? [], Object.values(record.env)].every((list) =>
      listOf(list, isText),
    ) &&
    [record.seat, record.lane].every((value) => isFields(value ?? {})) &&
    (record.process === null || isProcessId(record.process)) &&
    listOf(record.processes, isProcessId)
  );
}

export function readName(name: string): NamedAgent | null {
  return readStored<NamedAgent>(fileOf(name), isNamedAgent);
}

export function recordedNames(): string[] {
  return listFolder(ownPath("agents"))
    .filter((file) => file.endsWith(".json"))
    .map((file) => file.slice(0, -".json".length))
    .filter(isName);
}

export function requireName(name: string): NamedAgent {
  const named = readName(name);
  if (named) return named;
  const meant = nearest(name, recordedNames());
  throw new Failure(Exit.gone, "unknown_name", `No agent is named ${name}${meant ? `. Did you mean ${meant}?` : ""}`);
}

/** Every record that can be read. One that cannot is warned of, and hides no other. */
export function listNames(): NamedAgent[] {
  return recordedNames().flatMap((name) => {
    try {
      return readName(name) ?? [];
    } catch (error) {
      log.warn(toFailure(error).message);
      return [];
    }
  });
}

export function hasBeen(named: NamedAgent, process: ProcessId | null | undefined): boolean {
  return named.processes.some((earlier) => sameProcess(earlier, process));
}

/** Changes a record under its lock. `change` gives the new record, or null to leave it as it is. */
export function updateName<T extends NamedAgent>(name: string, change: (old: T | null) => T | null): Promise<T | null> {
  return withLock(`name-${checkName(name)}`, () => {
    const old = readName(name) as T | null;
    const next = change(old);
    if (!next) return old;
    const { session, process } = next;
    const sessions = session ? [...next.sessions.filter((one) => one !== session), session] : next.sessions;
    const processes = process && !hasBeen(next, process) ? [...next.processes, process] : next.processes;
    const record = { ...next, sessions: sessions.slice(-HISTORY), processes: processes.slice(-HISTORY) };
    writeStored(fileOf(name), record);
    return record;
  });
}

/** What is known of a conversation, and on whose word. */
export interface SessionWord {
  session: string | null;
  source: string | null;
  transcript: string | null;
  prompted?: boolean;
}

/** Stores a name's session, if this is the word of the very process that is recorded under that name. */
export async function keepSession(
  name: string | null | undefined,
  speaker: ProcessId,
  word: SessionWord,
): Promise<void> {
  const { session } = word;
  if (!name || !session || word.source !== "agent") return;
  await updateName(name, (old) => {
    if (!old || !sameProcess(old.process, speaker)) return null;
    const known = old.session === session ? old : null;
    const transcript = word.transcript ?? known?.transcript ?? null;
    const prompted = word.prompted || known?.prompted || false;
    const isNews = !known || transcript !== known.transcript || prompted !== known.prompted;
    return isNews ? { ...old, session, transcript, prompted } : null;
  });
}

export function forgetName(name: string): Promise<void> {
  return withLock(`name-${checkName(name)}`, () => rmSync(fileOf(name), { force: true }));
}
