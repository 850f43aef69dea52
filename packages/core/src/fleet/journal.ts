// The journal of what was sent to which agent, and how each mission ended. It holds no text that was sent.
import type { Backend } from "../agents/types";
import { MIB } from "../cli/text";
import { isProcessId, type ProcessId, sameProcess } from "../proc/identity";
import { sha256 } from "../store/files";
import { Ledger } from "../store/ledger";
import { ownPath } from "../store/paths";
import { hasBeen, type NamedAgent } from "./names";
import type { Proved } from "./prove";

export interface Dispatch {
  key: string;
  /** The caller's `--id`. */
  id: string | null;
  at: string;
  /**
   * `typing` is written before the first key, `typed` once herdr has taken the text, and `sent` or `queued` once the
   * agent is seen to have it. `unsent` means that herdr or the agent turned it down.
   */
  state: "typing" | "typed" | "sent" | "queued" | "unsent";
  socket: string;
  term: string;
  process: ProcessId;
  session: string | null;
  name: string | null;
  backend: Backend;
  cwd: string | null;
  /** `promptDigest` of the text. */
  digest: string;
  /** Set for a mission, and null for a mere line. A line that continues a mission repeats them. */
  file: string | null;
  marker: string | null;
  fail_marker: string | null;
  /** The agent's transcript, where known, and its length before the text was typed. */
  transcript: string | null;
  offset: number;
  /** What the screen showed before: how often these words, and a digest of the conversation. */
  echoes: number;
  screen: string;
  /** The last ending that a wait saw. Only `marker` and `gave_up` are final. */
  ending?: { result: string; at: string; cause?: string | null };
}

export type Mission = Dispatch & { marker: string };

const KEPT = 1000;

/** The newest entries, and beyond them the last mission of each recent agent, however quiet it has been. */
export function worthKeeping(entries: Dispatch[]): Dispatch[] {
  const lastMissions = new Map<string, Dispatch>();
  for (const entry of entries.filter(isMission)) {
    const agent = entry.name ?? JSON.stringify(entry.process);
    lastMissions.delete(agent);
    lastMissions.set(agent, entry);
  }
  const kept = new Set([...entries.slice(-KEPT), ...[...lastMissions.values()].slice(-KEPT / 2)]);
  return entries.filter((entry) => kept.has(entry));
}

let opened: Ledger<Dispatch> | undefined;

function ledger(): Ledger<Dispatch> {
  const path = ownPath("journal.jsonl");
  if (opened?.path !== path) {
    opened = new Ledger<Dispatch>(path, {
      lock: "journal",
      isEntry: (fields) => isProcessId(fields.process) && typeof fields.digest === "string",
      maxBytes: 2 * MIB,
      keep: worthKeeping,
    });
  }
  return opened;
}

/** Oldest first. */
export function journal(): Dispatch[] {
  return ledger().entries();
}

export function journalDispatch(entry: Dispatch): Promise<void> {
  return ledger().append(entry, true);
}

export function amendDispatch(key: string, change: Partial<Dispatch>): Promise<void> {
  return ledger().append({ key, ...change });
}

/** Tells whether two prompts are the same words, however an agent wrapped or trimmed them. */
export function promptDigest(text: string): string {
  return sha256(text.normalize().replace(/\s+/g, "")).slice(0, 32);
}

export function isMission(entry: Dispatch): entry is Mission {
  return typeof entry.marker === "string" && entry.state !== "unsent";
}

/** An agent, live or not, as far as it is known. */
export interface Identity {
  process?: ProcessId | null;
  session?: string | null;
  named?: NamedAgent | null;
}

export function identityOf({ process, conversation, named }: Proved): Identity {
  return { process, session: conversation.session, named };
}

/** What was sent to this agent, in this life or an earlier one, oldest first. */
export function dispatchesTo({ process, session, named }: Identity): Dispatch[] {
  return journal().filter(
    (entry) =>
      sameProcess(entry.process, process) ||
      (entry.session !== null && entry.session === session) ||
      (named != null && hasBeen(named, entry.process)),
  );
}

export function lastMission(identity: Identity): Mission | null {
  return dispatchesTo(identity).findLast(isMission) ?? null;
}

/** The marker by which an agent says that it gave this mission up. */
export function failMarkerOf(marker: string): string {
  return marker.startsWith("TASK_DONE") ? marker.replace("TASK_DONE", "TASK_FAILED") : `${marker}_FAILED`;
}
