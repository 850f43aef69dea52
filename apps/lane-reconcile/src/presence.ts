// herdr's side of each lane: its workspaces, and the agents that work in it.
import { Failure } from "@drover/core/cli/failure";
import { identityOf, lastMission, type Mission } from "@drover/core/fleet/journal";
import { type Look, look } from "@drover/core/fleet/look";
import { listNames, type NamedAgent } from "@drover/core/fleet/names";
import { foregroundOf, occupantIn } from "@drover/core/fleet/occupant";
import { describe, type Proved } from "@drover/core/fleet/prove";
import type { Herdr } from "@drover/core/herdr/client";
import { emptiedParents } from "@drover/core/herdr/group";
import type { Pane, ProcessInfo, Workspace } from "@drover/core/herdr/types";
import { mapPooled } from "./git/git";
import { canonical, ownerOf, workingFolder } from "./paths";

export interface Layout {
  herdr: Herdr;
  panes: Pane[];
  workspaces: Workspace[];
}

export interface LaneAgent {
  proved: Proved;
  /** Null if its screen could not be had. */
  look: Look | null;
  mission: Mission | null;
}

/** A pane that a prune would close. */
export interface Seat {
  pane: Pane;
  foreground: ProcessInfo;
  agent: LaneAgent | null;
}

export interface Presence {
  workspaces: string[];
  seats: Seat[];
  /** The one with the latest mission comes first. */
  agents: LaneAgent[];
  /** The repository's own workspace, if the seats are all that it has. herdr closes every lane with it. */
  parent: string | null;
}

export async function readLayout(herdr: Herdr): Promise<Layout> {
  const [panes, workspaces] = await Promise.all([herdr.panes(), herdr.workspaces()]);
  return { herdr, panes, workspaces };
}

async function agentOf(proved: Proved): Promise<LaneAgent> {
  const seen = await look(proved).catch((error: unknown) => {
    if (error instanceof Failure) return null;
    throw error;
  });
  return { proved, look: seen, mission: lastMission(identityOf(proved)) };
}

/**
 * What herdr has in each of the `wanted` folders. `folders` are all of the repository's worktrees, so that one which
 * lies inside another keeps its own panes.
 */
export async function presencesIn(
  layout: Layout,
  folders: Set<string>,
  wanted: string[],
): Promise<Map<string, Presence>> {
  const { herdr, panes, workspaces } = layout;
  const found = new Map<string, Presence>();
  for (const path of wanted) found.set(path, { workspaces: [], seats: [], agents: [], parent: null });
  const presenceAt = (cwd: string | null | undefined): Presence | undefined =>
    found.get((cwd && ownerOf(workingFolder(cwd), folders)) ?? "");

  const homes = new Map<string, Presence | undefined>();
  const panesOf = Map.groupBy(panes, ({ workspace_id }) => workspace_id);
  for (const { workspace_id: id, worktree } of workspaces) {
    // A workspace that herdr did not open as a worktree is a lane's only if all its panes are there.
    const places = new Set(
      worktree
        ? [worktree.is_linked_worktree ? found.get(canonical(worktree.checkout_path ?? "/")) : undefined]
        : panesOf.get(id)?.map((pane) => presenceAt(pane.cwd)),
    );
    if (places.size === 1) homes.set(id, [...places][0]);
    homes.get(id)?.workspaces.push(id);
  }

  let names: NamedAgent[] | undefined;
  const isNear = (pane: Pane): unknown =>
    homes.get(pane.workspace_id) ?? presenceAt(pane.foreground_cwd) ?? presenceAt(pane.cwd);
  const seats = await mapPooled(panes.filter(isNear), async (pane): Promise<[Seat, Presence | undefined]> => {
    const foreground = await foregroundOf(herdr, pane);
    const occupant = occupantIn(pane, foreground);
    const workplace = presenceAt(occupant?.cwd);
    if (!occupant || !workplace) return [{ pane, foreground, agent: null }, homes.get(pane.workspace_id)];
    names ??= listNames();
    return [{ pane, foreground, agent: await agentOf(describe(herdr, occupant, "terminal", names)) }, workplace];
  });
  for (const [seat, presence] of seats) presence?.seats.push(seat);
  for (const presence of found.values()) {
    const latest = ({ mission }: LaneAgent): number => Date.parse(mission?.at ?? "") || 0;
    const closing = presence.seats.map(({ pane }) => pane);
    presence.agents = presence.seats.flatMap(({ agent }) => agent ?? []).sort((a, b) => latest(b) - latest(a));
    presence.parent = emptiedParents(closing, panes, workspaces)[0]?.workspace_id ?? null;
  }
  return found;
}
