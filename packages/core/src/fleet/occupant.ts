// Which agent, if any, is in a pane's foreground now. herdr's own `agent` field can be stale, or missing.
import { AGENTS } from "../agents/registry";
import type { Agent } from "../agents/types";
import { type Herdr, isHerdrError } from "../herdr/client";
import type { ForegroundProcess, Pane, ProcessInfo } from "../herdr/types";
import { identify, type ProcessId } from "../proc/identity";

export interface Occupant {
  pane: Pane;
  agent: Agent;
  process: ProcessId;
  argv: string[];
  cwd: string | null;
  /** The agent's processes: a launcher such as `node codex.js` has the real one as its child. */
  pids: number[];
}

/** The group's leader goes first, since an agent may run another as a tool. Then herdr's opinion decides. */
export function pickAgent(info: ProcessInfo, listed: string | undefined): [Agent, ForegroundProcess[]] | null {
  const leads = (one: ForegroundProcess): number => Number(one.pid === info.foreground_process_group_id);
  const processes = info.foreground_processes.toSorted((a, b) => leads(b) - leads(a) || a.pid - b.pid);
  const found = processes.flatMap((one) => {
    const agent = Object.values(AGENTS).find((candidate) => candidate.isProcess(one.argv));
    return agent ? [{ agent, one }] : [];
  });
  const chosen = found.find(({ one }) => leads(one)) ?? found.find(({ agent }) => agent.backend === listed) ?? found[0];
  return chosen ? [chosen.agent, found.filter(({ agent }) => agent === chosen.agent).map(({ one }) => one)] : null;
}

export function occupantIn(pane: Pane, info: ProcessInfo): Occupant | null {
  const [agent, processes = []] = pickAgent(info, pane.agent) ?? [];
  const [first] = processes;
  const process = first && identify(first.pid);
  if (!agent || !first || !process) return null;
  const cwd = first.cwd ?? pane.foreground_cwd ?? pane.cwd ?? null;
  return { pane, agent, process, argv: first.argv, cwd, pids: processes.map(({ pid }) => pid) };
}

/** A pane that has closed, or that a restore has listed but not yet made, has nothing in its foreground. */
export async function foregroundOf(herdr: Herdr, pane: Pane): Promise<ProcessInfo> {
  try {
    return await herdr.processInfo(pane.pane_id);
  } catch (error) {
    if (isHerdrError(error, "pane_not_found")) return { foreground_processes: [] };
    throw error;
  }
}

export async function occupantOf(herdr: Herdr, pane: Pane): Promise<Occupant | null> {
  return occupantIn(pane, await foregroundOf(herdr, pane));
}

const AT_ONCE = 8;

/** The live agents in these panes. */
export async function occupantsOf(herdr: Herdr, panes: Pane[]): Promise<Occupant[]> {
  const found: (Occupant | null)[] = [];
  for (let from = 0; from < panes.length; from += AT_ONCE) {
    found.push(...(await Promise.all(panes.slice(from, from + AT_ONCE).map((pane) => occupantOf(herdr, pane)))));
  }
  return found.filter((one) => one !== null);
}
