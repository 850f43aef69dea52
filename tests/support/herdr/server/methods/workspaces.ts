// workspace.* and tab.*
import { HerdrError, type Json } from "../../wire";
import { leaves } from "../layout";
import type { Pane } from "../pane";
import { openedRecords, paneRecord, tabRecord, workspaceRecord } from "../records";
import { panesOf, type Session, type Tab, type Workspace } from "../session";
import { type Methods, OK } from "./method";

export function launch(pane: Pane, { env, focus }: Json): void {
  pane.start(env ?? {});
  pane.session.events.emit("pane.created", { pane: paneRecord(pane) });
  if (focus) pane.session.focus(pane);
}

export function openWorkspace(session: Session, params: Json): Workspace {
  const pane = session.newPane(params.cwd ?? session.focused?.active?.focus.cwd ?? process.cwd());
  const workspace = session.addWorkspace(pane, params.label);
  launch(pane, params);
  session.events.emit("workspace.created", { workspace: workspaceRecord(session, workspace) });
  return workspace;
}

export function closeWorkspace(session: Session, workspace: Workspace): void {
  const record = workspaceRecord(session, workspace);
  for (const pane of session.group(workspace).flatMap(panesOf)) session.closePane(pane);
  session.events.emit("workspace.closed", { workspace_id: workspace.id, workspace: record });
}

/** Closes some of a workspace's panes. If they are its last, the workspace goes, and its group with it. */
export function closePanes(session: Session, workspace: Workspace, panes: Pane[], what: string): void {
  if (panes.length < panesOf(workspace).length) {
    for (const pane of panes) session.closePane(pane);
    return;
  }
  if (session.group(workspace).length > 1 && session.config.ui?.confirm_close !== false)
    throw new HerdrError("confirmation_required", `closing this ${what} would close a worktree group`);
  closeWorkspace(session, workspace);
}

const workspaceInfo = (session: Session, workspace: Workspace): Json => ({
  type: "workspace_info",
  workspace: workspaceRecord(session, workspace),
});
const tabInfo = (tab: Tab): Json => ({ type: "tab_info", tab: tabRecord(tab) });

export const workspaceMethods: Methods = {
  "workspace.create": (params, { session }) => ({
    type: "workspace_created",
    ...openedRecords(session, openWorkspace(session, params)),
  }),
  "workspace.list": (_, { session }) => ({
    type: "workspace_list",
    workspaces: session.workspaces.map((workspace) => workspaceRecord(session, workspace)),
  }),
  "workspace.get workspace_id": ({ workspace_id }, { session }) =>
    workspaceInfo(session, session.workspace(workspace_id)),
  "workspace.focus workspace_id": ({ workspace_id }, { session }) => {
    const workspace = session.workspace(workspace_id);
    session.focus((workspace.active as Tab).focus);
    return workspaceInfo(session, workspace);
  },
  "workspace.rename workspace_id label": ({ workspace_id, label }, { session }) => {
    const workspace = Object.assign(session.workspace(workspace_id), { label });
    session.events.emit("workspace.renamed", { workspace_id, label });
    session.changed();
    return workspaceInfo(session, workspace);
  },
  "workspace.close workspace_id": ({ workspace_id }, { session }) => {
    const workspace = session.workspace(workspace_id);
    if (Bun.semver.satisfies(session.version, ">=0.9.0") && session.group(workspace).length > 1)
      throw new HerdrError("workspace_group_close_required", "closing this workspace would close a worktree group");
    closeWorkspace(session, workspace);
    return OK;
  },

  "tab.create": (params, { session }) => {
    const workspace = session.workspace(params.workspace_id);
    const pane = session.newPane(params.cwd ?? workspace.active?.focus.cwd);
    const tab = session.addTab(workspace, pane, params.label);
    launch(pane, params);
    session.events.emit("tab.created", { tab: tabRecord(tab) });
    return { type: "tab_created", tab: tabRecord(tab), root_pane: paneRecord(pane) };
  },
  "tab.list": ({ workspace_id }, { session }) => {
    const workspaces = workspace_id ? [session.workspace(workspace_id)] : session.workspaces;
    return { type: "tab_list", tabs: workspaces.flatMap((workspace) => workspace.tabs).map(tabRecord) };
  },
  "tab.get tab_id": ({ tab_id }, { session }) => tabInfo(session.tab(tab_id)),
  "tab.focus tab_id": ({ tab_id }, { session }) => {
    session.focus(session.tab(tab_id).focus);
    return tabInfo(session.tab(tab_id));
  },
  "tab.rename tab_id label": ({ tab_id, label }, { session }) => {
    session.changed();
    return tabInfo(Object.assign(session.tab(tab_id), { label }));
  },
  "tab.close tab_id": ({ tab_id }, { session }) => {
    const { workspace, layout } = session.tab(tab_id);
    closePanes(session, workspace, leaves(layout), "tab");
    session.events.emit("tab.closed", { tab_id, workspace_id: workspace.id });
    return OK;
  },
};
