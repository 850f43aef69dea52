// Whether a pane is a restore's empty shell, which can be closed alone. Whatever is not proved keeps the pane.
import { pickAgent } from "@drover/core/fleet/occupant";
import type { Pane, ProcessInfo, Workspace } from "@drover/core/herdr/types";
import { isPid } from "@drover/core/proc/identity";
import { isShell } from "@drover/core/proc/inspect";

export interface Seen {
  pane: Pane;
  info: ProcessInfo;
  /** Every pane and workspace of the server. */
  panes: Pane[];
  workspaces: Workspace[];
}

export interface Keep {
  reason: string;
  message: string;
}

export function holdsSession(pane: Pane, sessions: string[]): boolean {
  return sessions.includes(pane.agent_session?.value ?? "");
}

/** A shell that runs a script or `-c` is busy, though nothing else is in the foreground. */
function isInteractiveShell(name: string, argv: string[]): boolean {
  return isShell(name) && argv.slice(1).every((word) => /^(?:-[il]+|--(?:login|interactive|no-?\w+))$/.test(word));
}

function foregroundObjection(info: ProcessInfo): Keep | null {
  const { shell_pid: shell, foreground_process_group_id: group, foreground_processes: processes } = info;
  if (!isPid(shell) || !isPid(group) || processes.length === 0) {
    return { reason: "foreground_unknown", message: "herdr does not tell what is in its foreground" };
  }
  const idle = processes.every(({ pid, name, argv }) => pid === shell && isInteractiveShell(name, argv));
  if (group === shell && idle) return null;
  return { reason: "busy", message: `it runs ${[...new Set(processes.map(({ name }) => name))].join(", ")}` };
}

/** The last pane takes its workspace along, and the workspace of a main checkout takes all of that repository's. */
function groupObjection({ pane, panes, workspaces }: Seen): Keep | null {
  if (panes.some((other) => other.workspace_id === pane.workspace_id && other.pane_id !== pane.pane_id)) return null;
  const own = workspaces.find(({ workspace_id }) => workspace_id === pane.workspace_id);
  if (!own) return { reason: "unreadable", message: "herdr does not list its workspace" };
  if (!own.worktree || own.worktree.is_linked_worktree === true) return null;
  const key = own.worktree.repo_key;
  // A repository that herdr does not name may be the same one.
  const mayShareRepository = ({ worktree }: Workspace): boolean =>
    !!worktree && (!key || !worktree.repo_key || worktree.repo_key === key);
  const group = workspaces.filter((other) => other !== own && mayShareRepository(other));
  if (group.length === 0) return null;
  const ids = group.map(({ workspace_id }) => workspace_id).join(", ");
  return { reason: "would_close_group", message: `it is its workspace's last pane, and ${ids} would close with it` };
}

/** Null if the pane may be closed. */
export function reasonToKeep(seen: Seen, sessions: string[]): Keep | null {
  const { pane } = seen;
  // herdr is slow both to see an agent and to miss one, so its word and the processes each suffice.
  const agent = pane.agent || pickAgent(seen.info, undefined)?.[0].backend;
  if (agent) return { reason: "live_agent", message: `${agent} is running in it` };
  if (!holdsSession(pane, sessions)) return { reason: "other_session", message: "it no longer holds that session" };
  return foregroundObjection(seen.info) ?? groupObjection(seen);
}
