// The two agents of an assignment: the witnesses that it keeps of each, and who answers to them now.
import { hasBeen, listNames, type NamedAgent } from "@drover/core/fleet/names";
import { liveAgents, type Proved } from "@drover/core/fleet/prove";
import { herdrAt } from "@drover/core/herdr/client";
import { liveness, type ProcessId, sameProcess } from "@drover/core/proc/identity";
import type { Values } from "./format";

export type Role = "managed" | "pm";

export interface Witnesses {
  term: string | null;
  session: string | null;
  name: string | null;
  process: ProcessId | null;
}

const FIELDS = {
  managed: { term: "managed_term", session: "session_id", name: "managed_name", process: "managed_process" },
  pm: { term: "your_term", session: "your_session", name: "your_name", process: "your_process" },
} as const;

export function witnessesOf(values: Values, role: Role): Witnesses {
  const { term, session, name, process } = FIELDS[role];
  const [, pid, start, boot] = /^(\d+) (\S+) (\S+)$/.exec(values[process] ?? "") ?? [];
  const id = start && boot ? { pid: Number(pid), start, boot } : null;
  return { term: values[term], session: values[session], name: values[name], process: id };
}

/** The fields that find this agent again. */
export function valuesFor(agent: Proved, role: Role): Partial<Values> {
  const { term, session, name, process } = FIELDS[role];
  return {
    [term]: agent.pane.terminal_id,
    [session]: agent.conversation.session,
    [name]: agent.named?.name ?? null,
    [process]: `${agent.process.pid} ${agent.process.start} ${agent.process.boot}`,
    ...(role === "managed" && { managed_pane: agent.pane.pane_id, socket: agent.herdr.socket }),
  };
}

/** Whether this is the agent that the witnesses were taken from, in the same life or a later one. */
export function answersTo(agent: Proved, { term, session, name, process }: Witnesses): boolean {
  if (sameProcess(agent.process, process)) return true;
  // While the first one lives, another that holds its session is a second agent.
  if (process && liveness(process) !== "ended") return false;
  if (agent.named?.name === name && (!process || hasBeen(agent.named, process))) return true;
  if (session !== null && agent.conversation.session === session) return true;
  return process === null && agent.pane.terminal_id === term;
}

export interface Party {
  state: "live" | "gone" | "unknown" | "none";
  agent: Proved | null;
}

/** Looks at each server once, however many assignments there are. */
export class Roll {
  private readonly servers = new Map<string, Promise<Proved[] | null>>();
  private names: NamedAgent[] | undefined;

  constructor(private readonly defaultSocket: string) {}

  async find(values: Values, role: Role): Promise<Party> {
    const witnesses = witnessesOf(values, role);
    if (Object.values(witnesses).every((witness) => witness === null)) return { state: "none", agent: null };
    const agents = await this.agentsAt(values.socket ?? this.defaultSocket);
    const found = agents?.filter((agent) => answersTo(agent, witnesses)) ?? [];
    if (found.length === 1) return { state: "live", agent: found[0] ?? null };
    const isGone = found.length === 0 && (witnesses.process ? this.hasEnded(witnesses) : agents !== null);
    return { state: isGone ? "gone" : "unknown", agent: null };
  }

  private hasEnded({ process, name }: Witnesses): boolean {
    this.names ??= listNames();
    const named = this.names.find((one) => one.name === name && hasBeen(one, process));
    return [process, named?.process].every((id) => !id || liveness(id) === "ended");
  }

  /** Null where the server does not answer. */
  agentsAt(socket: string): Promise<Proved[] | null> {
    const agents = this.servers.get(socket) ?? liveAgents(herdrAt(socket)).catch(() => null);
    this.servers.set(socket, agents);
    return agents;
  }
}

/** The newest assignment in which the agent has this role. An agent started anew in the same terminal takes over. */
export async function assignmentWith<A extends { values: Values }>(
  all: A[],
  agent: Proved,
  role: Role,
  roll: Roll,
): Promise<A | null> {
  const own = all.find(({ values }) => answersTo(agent, witnessesOf(values, role)));
  if (own) return own;
  const earlier = all.find(({ values }) => witnessesOf(values, role).term === agent.pane.terminal_id);
  return earlier && (await roll.find(earlier.values, role)).state === "gone" ? earlier : null;
}
