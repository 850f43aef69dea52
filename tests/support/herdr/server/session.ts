// The server's state: workspaces, their tabs and their panes.
import { realpathSync, statSync } from "node:fs";
import { basename } from "node:path";
import { loadConfig } from "../config";
import { home, type Target, VERSION } from "../paths";
import { HerdrError, type Json } from "../wire";
import { Events } from "./events";
import { type Layout, leaves, place, type Rect, rebuild } from "./layout";
import { Pane } from "./pane";
import type { Size } from "./screen";

export interface Workspace {
  id: string;
  label: string;
  tabs: Tab[];
  active?: Tab;
  tabCount: number;
  paneCount: number;
  worktree?: Json;
}

export interface Tab {
  id: string;
  number: number;
  label: string;
  workspace: Workspace;
  layout: Layout<Pane>;
  focus: Pane;
}

const SIDEBAR = 26;
const DIGITS = "123456789ABCDEFGHJKMNPQRSTVWXYZ0";

function numeral(count: number): string {
  return count === 0 ? "" : numeral(Math.floor((count - 1) / 32)) + DIGITS[(count - 1) % 32];
}

export function countOf(workspaceId: string): number {
  return [...workspaceId.slice(1)].reduce((sum, digit) => sum * 32 + DIGITS.indexOf(digit) + 1, 0);
}

export function folderOrHome(path: string | undefined): string {
  return path && statSync(path, { throwIfNoEntry: false })?.isDirectory() ? realpathSync(path) : home();
}

export const panesOf = (workspace: Workspace): Pane[] => workspace.tabs.flatMap((tab) => leaves(tab.layout));

export class Session {
  config: Json = loadConfig().config;
  workspaces: Workspace[] = [];
  focused?: Workspace;
  workspaceCount = 0;
  stateChanges = 0;
  readonly events = new Events();
  readonly clients: Size[] = [];
  /** Called when something that a restore brings back has changed. */
  changed: () => void = () => {};
  /** Faults. While `blind`, no agent is seen and every pane has this status. */
  version = VERSION;
  blind?: { status: string };
  enters: { count: number; pane?: Pane } = { count: 0 };

  constructor(readonly where: Target) {}

  get panes(): Pane[] {
    return this.workspaces.flatMap(panesOf);
  }

  get size(): Size {
    const { headless_cols = 120, headless_rows = 40 } = this.config.server ?? {};
    return this.clients.at(-1) ?? { cols: Number(headless_cols), rows: Number(headless_rows) };
  }

  get area(): Rect {
    return { x: SIDEBAR, y: 1, width: Math.max(2, this.size.cols - SIDEBAR), height: Math.max(1, this.size.rows - 1) };
  }

  eatsEnter(pane: Pane): boolean {
    const aimed = this.enters.pane ? this.enters.pane === pane : Boolean(pane.occupant.kind);
    return aimed && this.enters.count-- > 0;
  }

  /** With no id, the focused pane: the trap of leaving one out. */
  pane(id?: string | null): Pane {
    const pane =
      typeof id === "string"
        ? this.panes.find((each) => each.id === id || each.aliases.includes(id))
        : this.focused?.active?.focus;
    if (!pane)
      throw new HerdrError("pane_not_found", typeof id === "string" ? `pane ${id} not found` : "pane not found");
    return pane;
  }

  workspace(id?: string | null): Workspace {
    const workspace = typeof id === "string" ? this.workspaces.find((each) => each.id === id) : this.focused;
    if (!workspace) throw new HerdrError("workspace_not_found", `workspace ${id} not found`);
    return workspace;
  }

  tab(id: string): Tab {
    const tab = this.workspaces.flatMap((workspace) => workspace.tabs).find((each) => each.id === id);
    if (!tab) throw new HerdrError("tab_not_found", `tab ${id} not found`);
    return tab;
  }

  /** With no client, a new pane takes the size of the focused tab's first pane, however that tab is split. */
  newPane(cwd: string | undefined): Pane {
    const rect = this.focused?.active && place(this.focused.active.layout, this.area).panes[0]?.rect;
    return new Pane(this, folderOrHome(cwd), rect ? { cols: rect.width, rows: rect.height } : this.size);
  }

  addWorkspace(pane: Pane, label?: string): Workspace {
    label ??= pane.cwd === home() ? "~" : basename(pane.cwd);
    const workspace: Workspace = {
      id: `w${numeral(++this.workspaceCount)}`,
      label,
      tabs: [],
      tabCount: 0,
      paneCount: 0,
    };
    this.workspaces.push(workspace);
    this.focused ??= workspace;
    this.addTab(workspace, pane);
    return workspace;
  }

  addTab(workspace: Workspace, pane: Pane, label?: string): Tab {
    const number = ++workspace.tabCount;
    const id = `${workspace.id}:t${numeral(number)}`;
    const tab: Tab = { id, number, label: label ?? String(number), workspace, layout: { leaf: pane }, focus: pane };
    workspace.tabs.push(tab);
    workspace.active ??= tab;
    this.seat(pane, tab);
    return tab;
  }

  addBeside(target: Pane, pane: Pane, direction: string, ratio?: number): void {
    const { tab } = target;
    const split = { direction, ratio: ratio ?? 0.5, first: { leaf: target }, second: { leaf: pane } };
    tab.layout = rebuild(tab.layout, (leaf) => (leaf === target ? split : { leaf })) as Layout<Pane>;
    this.seat(pane, tab);
  }

  private seat(pane: Pane, tab: Tab): void {
    if (pane.tab?.workspace !== tab.workspace) {
      if (pane.id) pane.aliases.push(pane.id);
      pane.id = `${tab.workspace.id}:p${numeral(++tab.workspace.paneCount)}`;
    }
    pane.tab = tab;
    this.rearranged();
  }

  focus(pane: Pane): void {
    const { tab } = pane;
    tab.focus = pane;
    tab.workspace.active = tab;
    this.focused = tab.workspace;
    for (const each of leaves(tab.layout)) each.occupant.unseen = false;
    pane.announce("pane.focused");
    this.changed();
  }

  /** Takes a pane out of `tab`, and drops a tab or workspace that this leaves empty. */
  unseat(pane: Pane, tab: Tab = pane.tab): void {
    const { workspace } = tab;
    const layout = rebuild(tab.layout, (leaf) => (leaf === pane ? undefined : { leaf }));
    if (layout) {
      tab.layout = layout;
      if (tab.focus === pane) tab.focus = leaves(layout)[0] as Pane;
    } else {
      workspace.tabs = workspace.tabs.filter((each) => each !== tab);
      if (workspace.active === tab) workspace.active = workspace.tabs[0];
      if (workspace.tabs.length === 0) this.workspaces = this.workspaces.filter((each) => each !== workspace);
      if (this.focused?.tabs.length === 0) this.focused = this.workspaces[0];
    }
    this.rearranged();
  }

  closePane(pane: Pane): void {
    pane.kill();
    this.unseat(pane);
  }

  /** The workspaces that close along with this one: a repository's parent takes its worktrees. */
  group(workspace: Workspace): Workspace[] {
    const { worktree } = workspace;
    if (!worktree || worktree.is_linked_worktree) return [workspace];
    return this.workspaces.filter((each) => each.worktree?.repo_key === worktree.repo_key);
  }

  /** Only a client makes panes take the size of their place. */
  rearranged(): void {
    this.changed();
    if (this.clients.length === 0) return;
    for (const tab of this.workspaces.flatMap((workspace) => workspace.tabs))
      for (const { leaf, rect } of place(tab.layout, this.area).panes)
        leaf.resize({ cols: Math.max(2, rect.width), rows: Math.max(1, rect.height) });
  }
}
