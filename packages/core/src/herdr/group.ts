// What herdr closes unasked. A workspace goes with its last pane, and a main checkout's takes its repository's along.
import type { Pane, Workspace } from "./types";

/** The workspaces of main checkouts that closing these panes would leave empty. `panes` is every pane of the server. */
export function emptiedParents(closing: Pane[], panes: Pane[], workspaces: Workspace[]): Workspace[] {
  const ids = new Set(closing.map(({ pane_id }) => pane_id));
  const isEmptied = (id: string): boolean =>
    closing.some((pane) => pane.workspace_id === id) &&
    panes.every((pane) => pane.workspace_id !== id || ids.has(pane.pane_id));
  return workspaces.filter(
    ({ workspace_id, worktree }) => worktree && worktree.is_linked_worktree !== true && isEmptied(workspace_id),
  );
}

/** The ids of the other workspaces that would close with this pane. Null if herdr does not list the pane's own. */
export function takenAlong(pane: Pane, panes: Pane[], workspaces: Workspace[]): string[] | null {
  if (panes.some((other) => other.workspace_id === pane.workspace_id && other.pane_id !== pane.pane_id)) return [];
  if (!workspaces.some(({ workspace_id }) => workspace_id === pane.workspace_id)) return null;
  const [parent] = emptiedParents([pane], panes, workspaces);
  if (!parent) return [];
  const key = parent.worktree?.repo_key;
  // A repository that herdr does not name may be the same one.
  const mayShareRepository = ({ worktree }: Workspace): boolean =>
    !!worktree && (!key || !worktree.repo_key || worktree.repo_key === key);
  return workspaces.filter((one) => one !== parent && mayShareRepository(one)).map(({ workspace_id }) => workspace_id);
}
