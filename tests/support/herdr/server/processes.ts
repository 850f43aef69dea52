// What runs on a pane's terminal: from /proc on Linux, from ps and lsof elsewhere.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { basename } from "node:path";

export interface ProcessInfo {
  pid: number;
  name: string;
  argv: string[];
  cmdline: string;
  cwd?: string;
}

interface Row {
  pid: number;
  name: string;
  group: number;
  /** Shared by all that was started on one terminal. */
  session: string;
  foreground: number;
}

const LINUX = process.platform === "linux";

/** A process can end between any two looks at it. */
export function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const output = (...argv: string[]): string => Bun.spawnSync(argv, { timeout: 5000 }).stdout.toString();
const strings = (pid: number, file: string): string[] =>
  attempt(() => readFileSync(`/proc/${pid}/${file}`, "utf8").replace(/\0+$/, "").split("\0")) ?? [];

function procRow(pid: number): Row | undefined {
  const stat = attempt(() => readFileSync(`/proc/${pid}/stat`, "utf8"));
  if (!stat) return undefined;
  const end = stat.lastIndexOf(")");
  const [state, , group, session = "", , foreground] = stat.slice(end + 2).split(" ");
  const name = stat.slice(stat.indexOf("(") + 1, end);
  return state === "Z" ? undefined : { pid, name, group: Number(group), session, foreground: Number(foreground) };
}

function psRows(...selection: string[]): Row[] {
  const lines = output("ps", ...selection, "-o", "pid=,pgid=,tpgid=,tty=,state=,comm=").split("\n");
  return lines.flatMap((line) => {
    const [pid, group, foreground, session = "", state = "Z", ...name] = line.trim().split(/\s+/);
    if (state.startsWith("Z")) return [];
    const numbers = { pid: Number(pid), group: Number(group), foreground: Number(foreground) };
    return { ...numbers, session, name: basename(name.join(" ")) };
  });
}

const row = (pid: number): Row | undefined => (LINUX ? procRow(pid) : psRows("-p", String(pid))[0]);

function childrenOf(pid: number): number[] | undefined {
  return attempt(() =>
    readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean).map(Number),
  );
}

function allRows(): Row[] {
  if (!LINUX) return psRows("-ax");
  return readdirSync("/proc").flatMap((entry) => (/^\d+$/.test(entry) && procRow(Number(entry))) || []);
}

/** Walking down from the shell is far cheaper than reading every process, where the kernel offers it. */
function rowsUnder(shell: number): Row[] {
  if (!LINUX || !childrenOf(shell)) return allRows();
  const walk = (pid: number): number[] => [pid, ...(childrenOf(pid) ?? []).flatMap(walk)];
  return walk(shell).flatMap((pid) => procRow(pid) ?? []);
}

export function cwdOf(pid: number): string | undefined {
  if (LINUX) return attempt(() => readlinkSync(`/proc/${pid}/cwd`));
  return attempt(() => output("lsof", "-a", "-p", String(pid), "-d", "cwd", "-Fn").match(/^n(.*)$/m)?.[1]);
}

export function variableOf(pid: number, name: string): string | undefined {
  const words = LINUX ? strings(pid, "environ") : output("ps", "-Eww", "-o", "command=", "-p", `${pid}`).split(/\s/);
  return words.find((word) => word.startsWith(`${name}=`))?.slice(name.length + 1);
}

export function foregroundGroup(shell: number): number | undefined {
  const group = row(shell)?.foreground;
  return group !== undefined && group > 0 ? group : undefined;
}

export function foregroundProcesses(shell: number): ProcessInfo[] {
  const group = foregroundGroup(shell);
  return rowsUnder(shell)
    .filter((each) => each.group === group)
    .map(({ pid, name }) => {
      const argv = LINUX
        ? strings(pid, "cmdline")
        : output("ps", "-ww", "-o", "args=", "-p", `${pid}`).trim().split(" ");
      return { pid, name, argv, cmdline: argv.join(" "), cwd: cwdOf(pid) };
    });
}

/** Ends the shell and all that it started on its terminal, background jobs included. */
export function killSession(shell: number): void {
  const session = LINUX ? String(shell) : row(shell)?.session;
  const onTerminal = session === undefined || session.startsWith("?") ? [] : allRows();
  const members = onTerminal.filter((each) => each.session === session);
  for (const signal of ["SIGHUP", "SIGKILL"]) for (const { pid } of members) attempt(() => process.kill(pid, signal));
}
