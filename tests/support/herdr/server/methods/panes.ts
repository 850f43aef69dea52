// pane.*, apart from reading and typing.
import { HerdrError, type Json } from "../../wire";
import type { Pane } from "../pane";
import { foregroundGroup, foregroundProcesses } from "../processes";
import { layoutRecord, paneRecord, tabRecord, workspaceRecord } from "../records";
import { panesOf, type Session } from "../session";
import { type Method, type Methods, OK, oneOf } from "./method";
import { closePanes, launch } from "./workspaces";

const info = (pane: Pane): Json => ({ type: "pane_info", pane: paneRecord(pane) });

function move(session: Session, pane: Pane, { destination, focus }: Json): Json {
  oneOf(destination.type, ["tab", "new_tab", "new_workspace"]);
  const from = pane.tab;
  const previous = { previous_pane_id: pane.id, previous_workspace_id: from.workspace.id, previous_tab_id: from.id };
  const changed = destination.tab_id !== from.id;
  if (destination.type === "new_workspace") session.addWorkspace(pane, destination.label);
  else if (destination.type === "new_tab")
    session.addTab(session.workspace(destination.workspace_id ?? from.workspace.id), pane, destination.label);
  else if (changed) {
    const { target_pane_id, tab_id, split, ratio } = destination;
    session.addBeside(target_pane_id ? session.pane(target_pane_id) : session.tab(tab_id).focus, pane, split, ratio);
  }
  if (changed) session.unseat(pane, from);
  if (focus) session.focus(pane);
  const tabSurvives = from.workspace.tabs.includes(from);
  const moved = {
    ...previous,
    pane: paneRecord(pane),
    created_workspace: destination.type === "new_workspace" ? workspaceRecord(session, pane.tab.workspace) : undefined,
    created_tab: destination.type === "tab" ? undefined : tabRecord(pane.tab),
    closed_tab_id: tabSurvives ? undefined : from.id,
    closed_workspace_id: from.workspace.tabs.length > 0 ? undefined : from.workspace.id,
  };
  if (changed) session.events.emit("pane.moved", moved);
  const layouts = {
    source_layout: tabSurvives ? layoutRecord(from) : undefined,
    target_layout: layoutRecord(pane.tab),
  };
  return { changed, ...moved, ...layouts, focused_pane_id: pane.tab.focus.id };
}

const reporting =
  (report: (pane: Pane, params: Json) => void): Method =>
  (params, { session }) => {
    report(session.pane(params.pane_id), params);
    return OK;
  };

export const paneMethods: Methods = {
  "pane.list": ({ workspace_id }, { session }) => ({
    type: "pane_list",
    panes: (workspace_id ? panesOf(session.workspace(workspace_id)) : session.panes).map(paneRecord),
  }),
  "pane.get pane_id": ({ pane_id }, { session }) => info(session.pane(pane_id)),
  "pane.current": ({ caller_pane_id }, { session }) => ({
    ...info(session.pane(caller_pane_id)),
    type: "pane_current",
  }),
  "pane.layout": ({ pane_id }, { session }) => ({
    type: "pane_layout",
    layout: layoutRecord(session.pane(pane_id).tab),
  }),
  "pane.focus pane_id": ({ pane_id }, { session }) => {
    session.focus(session.pane(pane_id));
    return info(session.pane(pane_id));
  },
  "pane.split direction": (params, { session }) => {
    oneOf(params.direction, ["right", "down"]);
    const inWorkspace = params.workspace_id && session.workspace(params.workspace_id).active?.focus.id;
    const target = session.pane(params.target_pane_id ?? inWorkspace);
    const pane = session.newPane(params.cwd ?? target.cwd);
    session.addBeside(target, pane, params.direction, params.ratio);
    launch(pane, params);
    return info(pane);
  },
  "pane.move pane_id destination": (params, { session }) => ({
    type: "pane_move",
    move_result: move(session, session.pane(params.pane_id), params),
  }),
  "pane.rename pane_id": ({ pane_id, label }, { session }) => {
    const pane = session.pane(pane_id);
    pane.label = label?.trim() || undefined;
    session.changed();
    return info(pane);
  },
  "pane.close pane_id": ({ pane_id }, { session }) => {
    const pane = session.pane(pane_id);
    closePanes(session, pane.tab.workspace, [pane], "pane");
    pane.announce("pane.closed");
    return OK;
  },
  "pane.process_info": ({ pane_id }, { session }) => {
    const { id, pid } = session.pane(pane_id);
    if (!pid) throw new HerdrError("pane_not_found", "pane not found");
    const foreground = foregroundProcesses(pid);
    const process_info = {
      pane_id: id,
      shell_pid: pid,
      foreground_process_group_id: foregroundGroup(pid),
      foreground_processes: foreground.length > 0 ? foreground : undefined,
    };
    return { type: "pane_process_info", process_info };
  },
  "pane.report_metadata pane_id source": reporting((pane, params) => pane.metadata.report(params)),
  "pane.report_agent_session pane_id source agent": reporting((pane, params) => pane.occupant.reportSession(params)),
  "pane.report_agent pane_id source agent state": reporting((pane, params) => pane.occupant.reportState(params)),
  "pane.release_agent pane_id source agent": reporting((pane, params) => pane.occupant.release(params)),
  "pane.clear_agent_authority pane_id": reporting((pane, params) => pane.occupant.release(params)),
};
