// The programs that run in a lane, other than its idle agents and the shells of its own panes.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { isPid, parseProcStat, systemTool } from "@drover/core/proc/identity";
import { isShell } from "@drover/core/proc/inspect";
import { pollUntil } from "@drover/core/proc/wait";
import { isWithin } from "./paths";
import type { Seat } from "./presence";

export interface Program {
  pid: number;
  name: string;
}

export interface Running extends Program {
  parent: number;
  /** The foreground group of its terminal, which all on one terminal share. */
  foreground: number;
  /** Null for another user's process. */
  cwd: string | null;
}

function orNull<T>(read: () => T): T | null {
  try {
    return read();
  } catch {
    return null;
  }
}

function linuxProcess(pid: number): Running | [] {
  const text = orNull(() => readFileSync(`/proc/${pid}/stat`, "utf8")) ?? "";
  const stat = parseProcStat(text);
  if (!stat || stat.state === "Z") return [];
  const cwd = orNull(() => readlinkSync(`/proc/${pid}/cwd`).replace(/ \(deleted\)$/, ""));
  const name = text.slice(text.indexOf("(") + 1, text.lastIndexOf(")"));
  return { pid, name, parent: stat.parent, foreground: stat.foreground, cwd };
}

/** Joins `ps -axo pid=,ppid=,tpgid=,comm=` with `lsof -d cwd -Fpn`, which writes each byte past ASCII as `\xNN`. */
export function parseBsdProcesses(ps: string, lsof: string): Running[] {
  const unescaped = (path: string): string => {
    const bytes = path.replace(/\\x([0-9a-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
    return bytes === path ? path : Buffer.from(bytes, "latin1").toString();
  };
  const folders = new Map(
    [...lsof.matchAll(/^p(\d+)\n(?:f.*\n)?n(\/.*)/gm)].map(([, pid, path = ""]) => [Number(pid), unescaped(path)]),
  );
  return [...ps.matchAll(/^ *(\d+) +(\d+) +(-?\d+) +(.*)/gm)].map(([, pid, parent, foreground, name = ""]) => ({
    pid: Number(pid),
    name: name.slice(name.lastIndexOf("/") + 1),
    parent: Number(parent),
    foreground: Number(foreground),
    cwd: folders.get(Number(pid)) ?? null,
  }));
}

/** Every process, by pid. Null if they cannot be listed, which shows in this one's own folder being unknown. */
export function processTable(): Map<number, Running> | null {
  const all = orNull(() =>
    process.platform === "linux"
      ? readdirSync("/proc").map(Number).filter(isPid).flatMap(linuxProcess)
      : parseBsdProcesses(
          systemTool("/bin/ps", "-axo", "pid=,ppid=,tpgid=,comm="),
          systemTool("/usr/sbin/lsof", "-nPw", "-d", "cwd", "-Fpn"),
        ),
  );
  const table = new Map(all?.map((one) => [one.pid, one]));
  return table.get(process.pid)?.cwd ? table : null;
}

const GIT_PATIENCE = 1000;

/** The same, once no git runs in these folders: herdr and shell prompts run one for a moment, all the time. */
export async function settledTable(folders: string[]): Promise<Map<number, Running> | null> {
  const isPassing = ({ name, cwd }: Running): boolean =>
    name === "git" && folders.some((folder) => isWithin(cwd ?? "", folder));
  let table: Map<number, Running> | null = null;
  const isSettled = (): boolean => {
    table = processTable();
    return !table?.values().some(isPassing);
  };
  await pollUntil(isSettled, { timeout: GIT_PATIENCE, interval: 20 });
  return table;
}

/** Its parent, that one's parent, and so on. */
function ancestors(pid: number, table: Map<number, Running>): number[] {
  const line = new Set<number>();
  for (let up = table.get(pid)?.parent; up && !line.has(up); up = table.get(up)?.parent) line.add(up);
  return [...line];
}

/** What closing a pane is meant to end. */
export interface Tenants {
  shell: number | null;
  agent: number | null;
}

export function tenantsOf({ foreground, agent }: Seat): Tenants {
  return { shell: isPid(foreground.shell_pid) ? foreground.shell_pid : null, agent: agent?.proved.process.pid ?? null };
}

/** Those that work in the folder, and those that would end with the panes, wherever they work. */
export function programsIn(path: string, panes: Tenants[], table: Map<number, Running>, self = process.pid): Program[] {
  const isProgram = (one: Running): boolean => {
    const above = ancestors(one.pid, table);
    if (above.includes(self)) return false;
    const pane = panes.find(({ shell }) => shell === one.pid || above.includes(shell ?? 0));
    if (!pane) return one.cwd !== null && isWithin(one.cwd, path);
    if (pane.agent === null) return one.pid !== pane.shell || !isShell(one.name);
    // An agent's servers share its terminal. The commands that it runs are cut off from it.
    const isHelper = above.includes(pane.agent) && one.foreground === table.get(pane.agent)?.foreground;
    const isAgent = one.pid === pane.agent || ancestors(pane.agent, table).includes(one.pid);
    return one.pid === self || !(isHelper || isAgent);
  };
  return [...table.values()].filter(isProgram).map(({ pid, name }) => ({ pid, name }));
}
