// The methods that concern the server as a whole.
import { loadConfig } from "../../config";
import { PROTOCOL } from "../../paths";
import { HerdrError, type Json } from "../../wire";
import { newTerminalId } from "../pane";
import { agentRecord, layoutRecord, paneRecord, tabRecord, workspaceRecord } from "../records";
import type { Session } from "../session";
import { type Methods, OK, oneOf } from "./method";
import { openWorkspace } from "./workspaces";

const TOAST_MS = { herdr: 5000, elsewhere: 1000 };
let lastToast = 0;

function toastOutcome({ config, clients }: Session): string {
  const delivery = config.ui?.toast?.delivery ?? "off";
  const since = Date.now() - lastToast;
  if (delivery === "off") return "disabled";
  if (delivery === "herdr") return since < TOAST_MS.herdr ? "busy" : "shown";
  if (clients.length === 0) return "no_foreground_client";
  return since < TOAST_MS.elsewhere ? "rate_limited" : "shown";
}

function snapshot(session: Session): Json {
  const tabs = session.workspaces.flatMap((workspace) => workspace.tabs);
  return {
    version: session.version,
    protocol: PROTOCOL,
    focused_workspace_id: session.focused?.id,
    focused_tab_id: session.focused?.active?.id,
    focused_pane_id: session.focused?.active?.focus.id,
    workspaces: session.workspaces.map((workspace) => workspaceRecord(session, workspace)),
    tabs: tabs.map(tabRecord),
    panes: session.panes.map(paneRecord),
    layouts: tabs.map(layoutRecord),
    agents: session.panes.filter((pane) => pane.occupant.listed).map(agentRecord),
  };
}

/** The processes live on under new terminal ids, and for a while no agent is recognised. */
export function handOff(session: Session, { blindMs = 500, status = "unknown" }: Json): void {
  for (const pane of session.panes) {
    pane.terminalId = newTerminalId();
    pane.metadata.clear();
  }
  const blind = { status };
  session.blind = blind;
  setTimeout(() => {
    if (session.blind === blind) session.blind = undefined;
  }, blindMs);
}

export const serverMethods: Methods = {
  ping: (_, { session }) => ({
    type: "pong",
    version: session.version,
    protocol: PROTOCOL,
    capabilities: { live_handoff: true, detached_server_daemon: true },
  }),
  "session.snapshot": (_, { session }) => ({ type: "session_snapshot", snapshot: snapshot(session) }),
  "server.stop": () => {
    setTimeout(() => process.kill(process.pid, "SIGTERM"), 1);
    return OK;
  },
  "server.live_handoff": (_, { session }) => {
    handOff(session, {});
    return OK;
  },
  "server.reload_config": (_, { session }) => {
    const { config, findings } = loadConfig();
    const failed = findings.some((finding) => /^config (parse|read) error/.test(finding));
    if (!failed) session.config = config;
    const status = failed ? "failed" : findings.length > 0 ? "partial" : "applied";
    return { type: "config_reload", status, diagnostics: findings };
  },
  "client.window_title.clear": (_, { session }) => {
    const changed = session.clients.length > 0;
    return { type: "client_window_title", changed, reason: changed ? "cleared" : "no_foreground_client" };
  },
  "notification.show title": ({ title, sound }, { session }) => {
    oneOf(sound, ["none", "done", "request"]);
    if (!title.trim()) throw new HerdrError("invalid_params", "notification title is empty");
    const reason = toastOutcome(session);
    if (reason === "shown") lastToast = Date.now();
    return { type: "notification_show", shown: reason === "shown", reason };
  },
  /** Stands in for herdr's binary client protocol. */
  "standin.attach cols rows": async ({ cols, rows }, { session, signal, stream }) => {
    const client = { cols, rows };
    session.clients.push(client);
    if (session.workspaces.length === 0) openWorkspace(session, {});
    session.rearranged();
    stream(OK);
    await new Promise((resolve) => signal.addEventListener("abort", resolve));
    session.clients.splice(session.clients.indexOf(client), 1);
    return OK;
  },
};
