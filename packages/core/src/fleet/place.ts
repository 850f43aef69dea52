// A pane as a target, for the commands that also serve one with no agent in it, and the caller's own pane.
import { Exit, Failure, refusal } from "../cli/failure";
import type { Fields } from "../cli/record";
import { type Herdr, herdrAt } from "../herdr/client";
import { findSocket, type ServerChoice } from "../herdr/socket";
import type { Pane } from "../herdr/types";
import { agentFields, type Proved, prove } from "./prove";
import { listHint, namesTarget, type Target, type TargetChoice } from "./target";

export interface Place {
  herdr: Herdr;
  pane: Pane;
  agent: Proved | null;
  /** Why `agent` is null. */
  absence: Failure | null;
}

/** The terminal that this process runs in. */
export async function ownTerm(flags: ServerChoice): Promise<string> {
  const paneId = process.env.HERDR_PANE_ID;
  const outside = (why: string): Failure =>
    new Failure(Exit.usage, "not_in_pane", `${why}. Name one with --term`, { hint: "pm-inspect list" });
  if (!paneId) throw outside("This is not a herdr pane (HERDR_PANE_ID is not set)");
  const socket = findSocket();
  // Every server has a w1:p1, so the id means nothing on another one.
  if (findSocket(flags) !== socket) throw outside(`The caller's pane is on another server, ${socket}`);
  return (await herdrAt(socket).pane(paneId)).terminal_id;
}

/** The same command line, aimed at the caller's own pane if it names no target. */
export async function orOwnPane<C extends { flags: TargetChoice; operands: string[] }>(context: C): Promise<C> {
  if (context.operands.length > 0 || namesTarget(context.flags)) return context;
  return { ...context, flags: { ...context.flags, term: await ownTerm(context.flags) } };
}

/** The target's agent and pane or, where the agent is not there but its terminal is, that pane alone. */
export async function findPlace(target: Target): Promise<Place> {
  const herdr = herdrAt(target.socket);
  const panes = await herdr.panes();
  try {
    const agent = await prove(target, panes);
    return { herdr, pane: agent.pane, agent, absence: null };
  } catch (error) {
    const pane = panes.find(({ terminal_id }) => terminal_id === target.term);
    const isVacant = error instanceof Failure && ["no_agent", "agent_not_foreground"].includes(error.reason);
    if (!pane || !isVacant) throw error;
    const expected = target.expectSession;
    const found = pane.agent_session?.value ?? null;
    if (expected === undefined || expected === found) return { herdr, pane, agent: null, absence: error };
    const message = `${pane.terminal_id} holds ${found ? `session ${found}` : "no known session"}, not ${expected}`;
    throw refusal("session_mismatch", message, { expected, found, hint: listHint(target) });
  }
}

/** A vacant pane's record names no process or session, since those would lead the next step to another pane. */
export function placeFields({ herdr, pane, agent }: Place): Fields {
  if (agent) return agentFields(agent);
  const cwd = pane.foreground_cwd ?? pane.cwd ?? null;
  return { socket: herdr.socket, term: pane.terminal_id, pane: pane.pane_id, backend: null, cwd };
}
