// session.json: what survives a restart. The format is the stand-in's own.
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Json } from "../wire";
import { type Layout, leaves, rebuild } from "./layout";
import { Pane } from "./pane";
import { countOf, folderOrHome, type Session, type Tab, type Workspace } from "./session";

/** herdr's own delays are 5 s and 1.2 s. */
const SAVE_MS = Number(process.env.STAND_IN_SAVE_MS ?? 150);
const RESUME_MS = 300;

const RESUME: Record<string, string> = {
  claude: "claude --resume",
  codex: "codex resume",
  pi: "pi --session",
  hermes: "hermes --resume",
};

const fileOf = (session: Session): string => join(session.where.dir, "session.json");

export function quote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function save(session: Session): void {
  const file = fileOf(session);
  if (!existsSync(session.where.dir)) return;
  if (session.workspaces.length === 0) {
    rmSync(file, { force: true });
    return;
  }
  const savePane = ({ id, label, cwd, occupant }: Pane): Layout<Json> => ({
    leaf: { id, label, cwd, name: occupant.name, agent_session: occupant.session },
  });
  const workspaces = session.workspaces.map(({ tabs, active, ...workspace }) => ({
    ...workspace,
    active: active?.id,
    tabs: tabs.map(({ id, number, label, focus, layout }) => ({
      id,
      number,
      label,
      focus: focus.id,
      layout: rebuild(layout, savePane),
    })),
  }));
  writeFileSync(`${file}.tmp`, JSON.stringify({ focused: session.focused?.id, workspaces }, null, 2));
  renameSync(`${file}.tmp`, file);
}

export function saveOnChange(session: Session): void {
  let timer: Timer | undefined;
  session.changed = () => {
    clearTimeout(timer);
    timer = setTimeout(() => save(session), SAVE_MS);
  };
}

function restoreTab(session: Session, workspace: Workspace, saved: Json): Tab {
  const tab = { ...saved, workspace } as Tab;
  tab.layout = rebuild<Json, Pane>(saved.layout, ({ id, label, cwd, name, agent_session }) => {
    const pane = new Pane(session, folderOrHome(cwd), { cols: 80, rows: 24 });
    Object.assign(pane, { id, label, tab });
    Object.assign(pane.occupant, { name, session: agent_session });
    return { leaf: pane };
  }) as Layout<Pane>;
  tab.focus = leaves(tab.layout).find((pane) => pane.id === saved.focus) as Pane;
  return tab;
}

function revive(session: Session, pane: Pane): void {
  const { occupant } = pane;
  const held = occupant.session;
  if (!held || session.config.session?.resume_agents_on_restore === false) {
    occupant.name = undefined;
    pane.start();
    return;
  }
  occupant.expect(held.agent);
  occupant.interactiveReady = occupant.name !== undefined;
  setTimeout(() => {
    if (pane.closed) return;
    pane.resize({ cols: session.area.width, rows: session.area.height });
    pane.start();
    occupant.launched();
    pane.send(`${RESUME[held.agent]} ${quote(held.value)}\r`);
  }, RESUME_MS);
}

export function restore(session: Session): void {
  let saved: Json;
  try {
    saved = JSON.parse(readFileSync(fileOf(session), "utf8"));
  } catch {
    return;
  }
  for (const each of saved.workspaces ?? []) {
    const workspace: Workspace = { ...each };
    workspace.tabs = each.tabs.map((tab: Json) => restoreTab(session, workspace, tab));
    workspace.active = workspace.tabs.find((tab) => tab.id === each.active);
    session.workspaces.push(workspace);
    session.workspaceCount = Math.max(session.workspaceCount, countOf(workspace.id));
  }
  session.focused = session.workspaces.find((workspace) => workspace.id === saved.focused);
  for (const pane of session.panes) revive(session, pane);
}
