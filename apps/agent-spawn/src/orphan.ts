// npm's Codex is a launcher with the real program as its child. A kill of the launcher leaves that child running, with
// no terminal to read and with the conversation locked.
import { readFileSync } from "node:fs";
import { AGENTS } from "@drover/core/agents/registry";
import { refusal } from "@drover/core/cli/failure";
import type { NamedAgent } from "@drover/core/fleet/names";
import { bootId, parseProcStat, statProcess, systemTool } from "@drover/core/proc/identity";
import { pollUntil } from "@drover/core/proc/wait";
import { listFolder } from "@drover/core/store/files";

/** How long a child gets to follow its launcher, as it does when their server dies. */
const PATIENCE = 5000;

function hasMembers(group: number): boolean {
  try {
    return process.kill(-group, 0);
  } catch {
    return false;
  }
}

function membersOf(group: number): { pid: number; argv: string[] }[] {
  if (process.platform !== "linux") {
    const rows = systemTool("/bin/ps", "-axww", "-o", "pid=,pgid=,command=").split("\n");
    return rows
      .map((row) => row.trim().split(/\s+/))
      .flatMap(([pid, pgid, ...argv]) => (Number(pgid) === group ? { pid: Number(pid), argv } : []));
  }
  return listFolder("/proc").flatMap((entry) => {
    try {
      if (!/^\d+$/.test(entry) || parseProcStat(readFileSync(`/proc/${entry}/stat`, "latin1"))?.group !== group)
        return [];
      return { pid: Number(entry), argv: readFileSync(`/proc/${entry}/cmdline`, "utf8").split("\0") };
    } catch {
      return [];
    }
  });
}

/** The recorded process led its job, and no other process is given that pid while the job has members. */
function orphansOf({ process: leader, backend }: NamedAgent): number[] {
  if (!leader || leader.boot !== bootId() || !hasMembers(leader.pid) || statProcess(leader.pid)) return [];
  return membersOf(leader.pid).flatMap(({ pid, argv }) => (AGENTS[backend].isProcess(argv) ? pid : []));
}

export async function refuseOrphans(named: NamedAgent): Promise<void> {
  let pids: number[] = [];
  const haveEnded = (): boolean => {
    pids = orphansOf(named);
    return pids.length === 0;
  };
  if (await pollUntil(haveEnded, { timeout: PATIENCE, interval: 100 })) return;
  const message = `The launcher of ${named.name} has ended, but its ${named.backend} (pid ${pids.join(", ")}) runs on in no pane's foreground, and holds its conversation`;
  throw refusal("agent_not_foreground", message, { hint: `kill ${pids.join(" ")}` });
}
