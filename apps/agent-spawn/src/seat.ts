// Where a resumed agent goes, and what it leaves behind there.
import type { NamedAgent } from "@drover/core/fleet/names";
import type { Herdr } from "@drover/core/herdr/client";
import type { Pane, Workspace } from "@drover/core/herdr/types";
import type { Place } from "./place";

function holdsAny(pane: Pane, sessions: (string | null)[]): boolean {
  return pane.agent_session !== undefined && sessions.includes(pane.agent_session.value);
}

/** A restored pane with no session has only its id and label to go by. They choose a place, and prove nothing. */
function looksTheSame({ seat, label }: NamedAgent, pane: Pane): boolean {
  return pane.pane_id === seat?.pane && !pane.agent_session && pane.label === label;
}

/** Beside the shell that it left, else in the workspace that it was in, else in a new one. */
export function formerPlace(named: NamedAgent, panes: Pane[], workspaces: Workspace[]): Place {
  const { seat } = named;
  const shells = panes.filter(({ agent }) => !agent);
  const pane =
    panes.find(({ terminal_id }) => terminal_id === named.term) ??
    shells.find((shell) => holdsAny(shell, [named.session])) ??
    shells.find((shell) => holdsAny(shell, named.sessions)) ??
    shells.find((shell) => looksTheSame(named, shell));
  if (pane) return { at: "split", pane };
  const workspace = workspaces.find(
    (one) => one.workspace_id === seat?.workspace && one.label === seat.workspace_label,
  );
  return workspace ? { at: "tab", workspace: workspace.workspace_id } : { at: "workspace" };
}

interface Size {
  width: number;
  height: number;
}

/** The least that a split may leave the agent. */
const HALF: Size = { width: 40, height: 12 };

/** A shell that stays is split again at each resume, which would halve the agent's pane until it cannot be read. */
export function placeBeside(named: NamedAgent, pane: Pane, size: Size | undefined): Place {
  if (!size || size.width >= 2 * HALF.width) return { at: "split", pane };
  // This shell is about to be closed, and the agent then has all of its place.
  const isLeftover = !pane.agent && holdsAny(pane, named.sessions);
  if (isLeftover && size.height >= 2 * HALF.height) return { at: "split", pane, direction: "down" };
  return { at: "tab", workspace: pane.workspace_id };
}

export async function sizeOf(herdr: Herdr, { pane_id }: Pane): Promise<Size | undefined> {
  type Reply = { layout?: { panes?: { pane_id: string; rect?: Size }[] } };
  const reply = (await herdr.call("pane.layout", { pane_id }).catch(() => null)) as Reply | null;
  return reply?.layout?.panes?.find((one) => one.pane_id === pane_id)?.rect;
}

/** restore-cleanup does not list a pane with no session, so nothing else would speak of it. */
export function leftoverWarning(named: NamedAgent, panes: Pane[]): string[] {
  const isFormer = (pane: Pane): boolean => pane.terminal_id === named.term || looksTheSame(named, pane);
  const shell = panes.find((pane) => isFormer(pane) && !pane.agent && !pane.agent_session);
  if (!shell) return [];
  return [
    `The shell in ${shell.pane_id}, where ${named.name} was, stays open. It holds no agent session, so restore-cleanup cannot tell it from one of yours`,
  ];
}
