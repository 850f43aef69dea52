// Keeps a list of panes current from the list of tabs, which costs herdr a tenth as much: it reads no processes for it.
import { isFields } from "@drover/core/cli/record";
import type { Herdr } from "@drover/core/herdr/client";
import type { AgentStatus, Pane } from "@drover/core/herdr/types";

export interface Tab {
  tab_id: string;
  pane_count: number;
  /** The most pressing among its panes, with `blocked` above all. */
  agent_status: AgentStatus;
}

export async function listTabs(herdr: Herdr): Promise<Tab[]> {
  const { tabs } = await herdr.ask("tab.list");
  const isTab = (tab: unknown): boolean => isFields(tab) && typeof tab.agent_status === "string";
  if (!Array.isArray(tabs) || !tabs.every(isTab)) throw herdr.garbled("tab.list");
  return tabs;
}

/**
 * The panes, each with its tab's status where it is alone in it. Null if only a new list will do: panes have come or
 * gone, or a gate is or was open in a tab that several share.
 */
export function withStatuses(panes: Pane[], tabs: Tab[]): Pane[] | null {
  const byTab = Map.groupBy(panes, ({ tab_id }) => tab_id);
  if (byTab.size !== tabs.length) return null;
  const updated: Pane[] = [];
  for (const tab of tabs) {
    const members = byTab.get(tab.tab_id) ?? [];
    const shared = members.length > 1;
    const hasGate = [tab, ...members].some(({ agent_status }) => agent_status === "blocked");
    if (members.length !== tab.pane_count || (shared && hasGate)) return null;
    updated.push(...members.map((pane) => (shared ? pane : { ...pane, agent_status: tab.agent_status })));
  }
  return updated;
}
