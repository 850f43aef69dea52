// One record a lane.
import { type AgentFields, agentFields } from "@drover/core/fleet/prove";
import type { Change } from "./git/checkout";
import { shortName } from "./git/repository";
import type { LaneMission } from "./missions";
import type { Lane } from "./observe";
import type { LaneAgent } from "./presence";
import { type Verdict, verdictOn, zombieOf } from "./state";

/** The longest list in a record, which keeps the record small enough for a pipe. */
const MAX_LIST = 200;
const MAX_SHARED = 10;

export interface Overlap {
  branch: string;
  files: string[];
}

export interface AgentRecord extends AgentFields {
  label: string | null;
  status: string;
  activity: string;
}

export type LaneRecord = Verdict &
  Partial<AgentRecord> & {
    ok: true;
    repo: string;
    branch: string | null;
    path: string | null;
    foreign: boolean;
    zombie: string | null;
    workspace: string | null;
    agents: AgentRecord[] | null;
    mission: LaneMission | null;
    head: string | null;
    base: string | null;
    ahead: number | null;
    behind: number | null;
    landed: boolean | null;
    landed_by: string | null;
    landed_in: string | null;
    conflicts: string[] | null;
    changed: number | null;
    changes: Change[] | null;
    files: string[];
    overlaps: Overlap[];
    strays: string[];
    locked: boolean;
  };

/** What its commits change until they land, and what it has not committed. */
function filesOf({ standing, checkout }: Lane): string[] {
  return [...new Set([...standing.files, ...(checkout?.changes ?? []).map(({ path }) => path)])].sort();
}

/** For each branch, the others that touch some of its files. */
export function overlapsAmong(touched: Overlap[]): Map<string, Overlap[]> {
  const touches = touched.flatMap(({ branch, files }) => files.map((file) => ({ branch, file })));
  const byFile = Map.groupBy(touches, ({ file }) => file);
  const overlapsOf = ({ branch, files }: Overlap): Overlap[] => {
    const others = files.flatMap((file) => byFile.get(file) ?? []).filter((touch) => touch.branch !== branch);
    return [...Map.groupBy(others, (touch) => touch.branch)].map(([other, shared]) => ({
      branch: other,
      files: shared.slice(0, MAX_SHARED).map(({ file }) => file),
    }));
  };
  return new Map(touched.map((one) => [one.branch, overlapsOf(one)]));
}

function agentRecord({ proved, look }: LaneAgent): AgentRecord {
  const { label = null, agent_status: status } = proved.pane;
  return { ...agentFields(proved), label, status, activity: look?.activity ?? "unreadable" };
}

export function overlapsOf(lanes: Lane[]): Map<string, Overlap[]> {
  return overlapsAmong(lanes.flatMap((lane) => (lane.branch ? { branch: lane.branch, files: filesOf(lane) } : [])));
}

export function recordOf(lane: Lane, overlaps: Map<string, Overlap[]>, again: string[]): LaneRecord {
  const { branch, path, foreign, standing, checkout, presence } = lane;
  const agents = presence?.agents.map(agentRecord) ?? null;
  return {
    ok: true,
    branch,
    ...verdictOn(lane, again),
    repo: lane.repo,
    path,
    foreign,
    zombie: zombieOf(lane),
    workspace: presence?.workspaces[0] ?? null,
    // A foreign lane names no agent here, so that no later step of a pipe takes it for a target.
    ...(foreign ? {} : agents?.[0]),
    agents,
    mission: lane.mission,
    head: lane.worktree?.head ?? lane.tip,
    base: standing.base && shortName(standing.base),
    ahead: standing.ahead,
    behind: standing.behind,
    landed: standing.landed,
    landed_by: standing.landing?.by ?? null,
    landed_in: standing.landing && shortName(standing.landing.ref),
    conflicts: standing.conflicts?.slice(0, MAX_LIST) ?? null,
    changed: checkout?.changes?.length ?? null,
    changes: checkout?.changes?.slice(0, MAX_LIST) ?? null,
    files: filesOf(lane).slice(0, MAX_LIST),
    overlaps: overlaps.get(branch ?? "") ?? [],
    strays: checkout?.strays.slice(0, MAX_LIST) ?? [],
    locked: lane.worktree?.locked ?? false,
  };
}
