// Whether a pane is a restore's empty shell, which can be closed alone. Whatever is not proved keeps the pane.
import { pickAgent } from "@drover/core/fleet/occupant";
import { takenAlong } from "@drover/core/herdr/group";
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

function groupObjection({ pane, panes, workspaces }: Seen): Keep | null {
  const group = takenAlong(pane, panes, workspaces);
  if (!group) return { reason: "unreadable", message: "herdr does not list its workspace" };
  if (group.length === 0) return null;
  const ids = group.join(", ");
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
