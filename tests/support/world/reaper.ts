// Finds and ends what a world started. Its processes are known by the world's own HOME, never by their names.
import { readdirSync, readFileSync, readlinkSync, realpathSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { attempt } from "../herdr/server/processes";

/** Survives where a test or a script gives a process another HOME. */
export const MARK = "TEST_WORLD";

/** Not the system's temporary folder, which on macOS is too long to hold a socket. */
export const HOME_PREFIX: string = join(realpathSync("/tmp"), `dw${process.pid.toString(36)}-`);

const LINUX = process.platform === "linux";

function environments(): [pid: number, variables: string[]][] {
  if (LINUX) {
    const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
    return pids.map((pid) => [pid, attempt(() => readFileSync(`/proc/${pid}/environ`, "latin1").split("\0")) ?? []]);
  }
  const lines = Bun.spawnSync(["ps", "-axEww", "-o", "pid=,command="]).stdout.toString().split("\n");
  return lines.map((line) => [Number.parseInt(line, 10), line.split(" ")]);
}

export function processesOf(home: string): number[] {
  const ours = (variable: string): boolean => variable === `HOME=${home}` || variable === `${MARK}=${home}`;
  return environments().flatMap(([pid, variables]) => (pid !== process.pid && variables.some(ours) ? pid : []));
}

/** Which of the world's processes listens on this socket. */
export function listenerOf(home: string, socket: string): number | undefined {
  const candidates = processesOf(home);
  if (!LINUX) {
    const holders = Bun.spawnSync(["lsof", "-t", socket]).stdout.toString().split("\n").map(Number);
    return candidates.find((pid) => holders.includes(pid));
  }
  const rows = readFileSync("/proc/net/unix", "utf8").split("\n");
  const links = rows.filter((row) => row.endsWith(` ${socket}`)).map((row) => `socket:[${row.split(/\s+/)[6]}]`);
  const holds = (pid: number, fd: string): boolean =>
    links.includes(attempt(() => readlinkSync(`/proc/${pid}/fd/${fd}`)) ?? "");
  return candidates.find((pid) => attempt(() => readdirSync(`/proc/${pid}/fd`))?.some((fd) => holds(pid, fd)));
}

export async function endProcesses(home: string): Promise<void> {
  const deadline = Date.now() + 20_000;
  for (let pids = processesOf(home); pids.length > 0; pids = processesOf(home)) {
    if (Date.now() > deadline) throw new Error(`Processes ${pids.join(", ")} of ${home} would not end`);
    for (const pid of pids) attempt(() => process.kill(pid, "SIGKILL"));
    await Bun.sleep(10);
  }
}

/** A session that herdr-throwaway never got to stop has one folder outside the world. */
function removeThrowawayFolders(home: string): void {
  for (const state of [".throwaway", ".local/state"]) {
    const records = join(home, state, "herdr-pm/.drover/throwaway");
    for (const file of attempt(() => readdirSync(records)) ?? []) {
      const id = attempt(() => /"id": "([0-9a-f]{12})"/.exec(readFileSync(join(records, file), "utf8"))?.[1]);
      if (id) rmSync(`/tmp/repro-${id}`, { recursive: true, force: true });
    }
  }
}

export async function reap(home: string): Promise<void> {
  await endProcesses(home);
  removeThrowawayFolders(home);
  try {
    rmSync(home, { recursive: true, force: true, maxRetries: 3 });
  } catch {
    Bun.spawnSync(["chmod", "-R", "u+rwx", home]);
    rmSync(home, { recursive: true, force: true, maxRetries: 3 });
  }
}

let watchdog: Bun.Subprocess | undefined;

/** A test that times out or is killed never disposes of its world. This child does, once our end of its pipe closes. */
export function reapAtExit(): void {
  if (watchdog && watchdog.exitCode === null && watchdog.signalCode === null) return;
  const argv = [
    "sh",
    "-c",
    `trap '' TERM; read -r _; exec "$@"`,
    "sh",
    process.execPath,
    import.meta.path,
    HOME_PREFIX,
  ];
  watchdog = Bun.spawn(argv, { stdio: ["pipe", "ignore", "ignore"], detached: true });
  watchdog.unref();
}

if (import.meta.main) {
  const prefix = process.argv[2] ?? "";
  if (!/^dw\w+-$/.test(basename(prefix))) throw new Error(`Not the prefix of a world's HOME: ${prefix}`);
  const homes = readdirSync(dirname(prefix)).filter((name) => name.startsWith(basename(prefix)));
  await Promise.all(homes.map((name) => reap(join(dirname(prefix), name))));
}
