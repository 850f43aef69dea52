// Proves that the agent in a pane is the target: by terminal, then process, then name, then session.
import { Exit, Failure, refusal } from "../cli/failure";
import { commandLine } from "../cli/quote";
import { type Herdr, herdrAt } from "../herdr/client";
import type { Pane, ProcessInfo } from "../herdr/types";
import { liveness, type ProcessId, sameProcess } from "../proc/identity";
import { type Conversation, conversationOf, isHearsay } from "./conversation";
import { hasBeen, isName, listNames, type NamedAgent, readName } from "./names";
import { foregroundOf, type Occupant, occupantIn, occupantsOf } from "./occupant";
import { listHint, type Target, targetLabel } from "./target";

export type ResolvedBy = "terminal" | "process" | "name" | "session";

export interface Proved extends Occupant {
  herdr: Herdr;
  named: NamedAgent | null;
  /** As it was at the proof. `conversationOf` reads it again. */
  conversation: Conversation;
  resolvedBy: ResolvedBy;
}

const UNKNOWN: Conversation = { session: null, source: null, transcript: null, state: null };

/** An agent seen in a pane, with its name and conversation. Pass `names` when there are many. */
export function describe(herdr: Herdr, occupant: Occupant, resolvedBy: ResolvedBy, names?: NamedAgent[]): Proved {
  const all = names ?? listNames();
  const named = all.find((one) => sameProcess(one.process, occupant.process)) ?? null;
  const heard = conversationOf({ ...occupant, named });
  const isAnothers = all.some((one) => one !== named && one.sessions.includes(heard.session ?? ""));
  const conversation = isAnothers && isHearsay(heard, occupant.argv) ? { ...UNKNOWN } : heard;
  return { ...occupant, herdr, named, resolvedBy, conversation };
}

/** The name's record, unless the name has since gone to another agent. */
function namedFor(target: Target): NamedAgent | null {
  const named = target.name && isName(target.name) ? readName(target.name) : null;
  return named && (!target.process || hasBeen(named, target.process)) ? named : null;
}

async function findProcess(herdr: Herdr, panes: Pane[], id: ProcessId, likely: Pane[]): Promise<Occupant | undefined> {
  for (const some of [likely, panes.filter((pane) => !likely.includes(pane))]) {
    const found = (await occupantsOf(herdr, some)).find((occupant) => sameProcess(occupant.process, id));
    if (found) return found;
  }
}

/** `succeeds` is set where the holder would take the place of a known process. */
async function findHolder(
  herdr: Herdr,
  panes: Pane[],
  session: string,
  succeeds: boolean,
): Promise<Proved | undefined> {
  const names = listNames();
  const live = (await occupantsOf(herdr, panes)).map((occupant) => describe(herdr, occupant, "session", names));
  const holders = live.filter(
    ({ conversation, argv }) => conversation.session === session && !(succeeds && isHearsay(conversation, argv)),
  );
  if (holders.length <= 1) return holders[0];
  const terms = holders.map(({ pane }) => pane.terminal_id);
  throw refusal("ambiguous_session", `Session ${session} is live in ${terms.join(" and ")}. Name one with --term`, {
    found: terms,
  });
}

function notFound(target: Target, named: NamedAgent | null, pane?: Pane, info?: ProcessInfo): Failure {
  const label = targetLabel(target);
  const hint = named ? commandLine("agent-spawn", "--resume", named.name) : listHint(target);
  const foreground = [...new Set(info?.foreground_processes.map(({ name }) => name))].join(", ") || "nothing";
  const other = pane && info && occupantIn(pane, info);
  const process = named?.process ?? target.process;
  if (other) {
    const message = `${pane.terminal_id} now holds another agent (${other.agent.backend}, pid ${other.process.pid})`;
    return refusal("wrong_agent", message, { hint: listHint(target), expected: process, found: other.process });
  }
  if (process && liveness(process) !== "ended") {
    const where = pane ? `its pane's foreground holds ${foreground}` : "no pane has it in the foreground";
    return refusal("agent_not_foreground", `${label} (pid ${process.pid}) has not ended, but ${where}`);
  }
  if (pane)
    return new Failure(Exit.gone, "no_agent", `${label} has no live agent: its foreground holds ${foreground}`, {
      hint,
    });
  return new Failure(Exit.gone, "target_gone", `${label} is not among the agents of ${target.socket}`, { hint });
}

async function locate(herdr: Herdr, target: Target, panes: Pane[]): Promise<Proved> {
  const named = namedFor(target);
  const prove = (occupant: Occupant, by: ResolvedBy): Proved =>
    describe(herdr, occupant, by, named ? [named] : undefined);

  const pane = panes.find(({ terminal_id }) => terminal_id === target.term);
  const info = pane && (await foregroundOf(herdr, pane));
  const here = pane && info && occupantIn(pane, info);
  // A terminal outlives its agent, so it suffices alone only where no process is known.
  if (here && (!target.process || sameProcess(here.process, target.process))) return prove(here, "terminal");

  const likely = panes.filter(({ pane_id, terminal_id }) => pane_id === target.pane || terminal_id === named?.term);
  for (const [id, by] of [
    [target.process, "process"],
    [named?.process, "name"],
  ] as const) {
    if (!id || liveness(id) === "ended") continue;
    const found = await findProcess(herdr, panes, id, likely);
    if (found) return prove(found, by);
    throw notFound(target, named, pane, info);
  }

  const session = named?.session ?? target.session;
  const holder = session && (await findHolder(herdr, panes, session, Boolean(target.process)));
  if (holder) return { ...holder, named: holder.named ?? named };
  throw notFound(target, named, pane, info);
}

function checkSession(proved: Proved, target: Target): void {
  const expected = target.expectSession;
  const own = proved.conversation.session;
  const listed = proved.pane.agent_session?.value ?? own;
  const found = listed === expected ? (own ?? listed) : listed;
  if (expected === undefined || found === expected) return;
  const message = `${proved.pane.terminal_id} holds ${found ? `session ${found}` : "no known session"}, not ${expected}`;
  throw refusal("session_mismatch", message, { expected, found, hint: listHint(target) });
}

/**
 * The target, in the foreground of a pane, now. Otherwise throws `target_gone` or `no_agent` (6); `wrong_agent`,
 * `agent_not_foreground`, `ambiguous_session` or `session_mismatch` (3); or the server's fault.
 * `panes` is a list just read, which saves a request when there are many targets.
 */
export async function prove(target: Target, panes?: Pane[]): Promise<Proved> {
  const herdr = herdrAt(target.socket);
  const proved = await locate(herdr, target, panes ?? (await herdr.panes()));
  checkSession(proved, target);
  return proved;
}

/** Every live agent on a server. */
export async function liveAgents(herdr: Herdr, panes?: Pane[]): Promise<Proved[]> {
  const occupants = await occupantsOf(herdr, panes ?? (await herdr.panes()));
  const names = listNames();
  return occupants.map((occupant) => describe(herdr, occupant, "terminal", names));
}

export interface AgentFields extends Target {
  term: string;
  pane: string;
  process: ProcessId;
  session: string | null;
  name: string | null;
  backend: string;
  cwd: string | null;
}

/** The fields that name a proved agent in a record. They are also the Target that finds that very agent again. */
export function agentFields(proved: Proved): AgentFields & Record<string, unknown> {
  return {
    socket: proved.herdr.socket,
    term: proved.pane.terminal_id,
    pane: proved.pane.pane_id,
    process: proved.process,
    session: proved.conversation.session,
    name: proved.named?.name ?? null,
    backend: proved.agent.backend,
    cwd: proved.cwd,
  };
}
