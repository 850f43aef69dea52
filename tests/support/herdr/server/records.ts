// The server's state as the API spells it. A field that is undefined is left out of the reply.
import type { Json } from "../wire";
import { leaves, place } from "./layout";
import type { Pane } from "./pane";
import { panesOf, type Session, type Tab, type Workspace } from "./session";

const BY_URGENCY = ["blocked", "done", "working", "idle"];

function statusOf(panes: Pane[]): string {
  return BY_URGENCY.find((status) => panes.some((pane) => pane.occupant.status === status)) ?? "unknown";
}

function shared(pane: Pane): Json {
  const { occupant, screen } = pane;
  return {
    ...pane.ids,
    terminal_id: pane.terminalId,
    focused: pane.session.focused?.active?.focus === pane,
    cwd: pane.cwd,
    foreground_cwd: pane.foregroundCwd,
    agent: occupant.agent,
    agent_status: occupant.status,
    agent_session: occupant.session,
    terminal_title: screen.title || undefined,
    terminal_title_stripped: pane.plainTitle || undefined,
    ...pane.metadata.fields(),
    revision: pane.revision,
  };
}

export function paneRecord(pane: Pane): Json {
  const { buffer, rows } = pane.screen.terminal;
  const scroll = { offset_from_bottom: 0, max_offset_from_bottom: buffer.active.baseY, viewport_rows: rows };
  return { ...shared(pane), label: pane.label, scroll: pane.pid ? scroll : undefined };
}

export function agentRecord(pane: Pane): Json {
  const { occupant } = pane;
  return {
    ...shared(pane),
    name: occupant.name,
    state_change_seq: occupant.changeSeq,
    launch_pending: occupant.launchDeadline !== undefined || undefined,
    interactive_ready: occupant.interactiveReady || undefined,
    screen_detection_skipped: occupant.report?.source.startsWith("herdr:") || undefined,
  };
}

export function tabRecord(tab: Tab): Json {
  const panes = leaves(tab.layout);
  return {
    tab_id: tab.id,
    workspace_id: tab.workspace.id,
    number: tab.number,
    label: tab.label,
    focused: tab.focus.session.focused?.active === tab,
    pane_count: panes.length,
    agent_status: statusOf(panes),
  };
}

export function workspaceRecord(session: Session, workspace: Workspace): Json {
  const panes = panesOf(workspace);
  return {
    workspace_id: workspace.id,
    number: session.workspaces.indexOf(workspace) + 1,
    label: workspace.label,
    focused: session.focused === workspace,
    pane_count: panes.length,
    tab_count: workspace.tabs.length,
    active_tab_id: workspace.active?.id,
    agent_status: statusOf(panes),
    worktree: workspace.worktree,
  };
}

export function layoutRecord(tab: Tab): Json {
  const { area } = tab.focus.session;
  const { panes, splits } = place(tab.layout, area);
  return {
    workspace_id: tab.workspace.id,
    tab_id: tab.id,
    zoomed: false,
    area,
    focused_pane_id: tab.focus.id,
    panes: panes.map(({ leaf, rect }) => ({ pane_id: leaf.id, focused: leaf === tab.focus, rect })),
    splits,
  };
}

/** The three records that answer a request which opens a workspace. */
export function openedRecords(session: Session, workspace: Workspace): Json {
  const tab = workspace.active as Tab;
  const root = leaves(tab.layout)[0] as Pane;
  return { workspace: workspaceRecord(session, workspace), tab: tabRecord(tab), root_pane: paneRecord(root) };
}
