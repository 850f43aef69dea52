// A lane's one state, and the next step.
import { commandLine } from "@drover/core/cli/quote";
import { shortName } from "./git/repository";
import type { Lane } from "./observe";
import {
  aimedAt,
  baseName,
  busyAgent,
  count,
  gitAt,
  looseWork,
  notLanded,
  type Obstacle,
  obstacleTo,
  onServer,
  some,
} from "./obstacles";
import { isFolderGone } from "./sites";

export type State =
  | "foreign"
  | "blocked"
  | "working"
  | "folder_gone"
  | "unfinished"
  | "detached"
  | "dirty"
  | "landed"
  | "unknown"
  | "gave_up"
  | "stalled"
  | "fresh"
  | "conflict"
  | "ready";

export interface Verdict {
  state: State;
  message: string;
  /** A command, ready to run. */
  next: string | null;
}

const STATES: Record<string, State> = {
  agent_blocked: "blocked",
  agent_working: "working",
  unfinished: "unfinished",
  detached: "detached",
  dirty: "dirty",
};

function stateFor({ reason, message, next }: Obstacle): Verdict {
  return { state: STATES[reason] ?? "unknown", message, next };
}

export function zombieOf(lane: Lane): "no_folder" | "no_agent" | null {
  if (isFolderGone(lane)) return "no_folder";
  return !lane.foreign && lane.worktree && lane.presence?.agents.length === 0 ? "no_agent" : null;
}

export function landingWords({ standing: { landing } }: Lane): string {
  const verbs = { merge: "merged into", rebase: "rebased onto", squash: "squashed into" };
  return landing ? `${verbs[landing.by]} ${shortName(landing.ref)}` : "";
}

/** `again` holds the flags that make another run of this program see the same lanes. */
function landed(lane: Lane, again: string[]): Verdict {
  const obstacle = obstacleTo(lane);
  const message = `it is ${landingWords(lane)}${obstacle ? `, but ${obstacle.message}` : ""}`;
  const prune = commandLine("lane-reconcile", "--prune", "--branch", lane.branch ?? "", ...again);
  return { state: "landed", message, next: obstacle ? obstacle.next : prune };
}

function folderGone(lane: Lane, again: string[]): Verdict {
  const { standing, worktree, branch, repo, presence } = lane;
  const message = `its folder ${lane.path} is gone`;
  const path = lane.path ?? "";
  if (standing.landed)
    return { ...landed(lane, again), state: "folder_gone", message: `${message}, and it has landed` };
  // Every server has a workspace of that id.
  const herdr = lane.server ? ["env", `HERDR_SOCKET_PATH=${lane.server}`, "herdr"] : ["herdr"];
  const close = commandLine(...herdr, "workspace", "close", presence?.workspaces[0] ?? "");
  const next = branch ? gitAt(repo, "worktree", "add", ...(worktree ? ["--force"] : []), path, branch) : close;
  return { state: "folder_gone", message, next };
}

function spawnInto(lane: Lane): string {
  const { repo, branch, worktree } = lane;
  return onServer(lane, "agent-spawn", "--cwd", repo, "--branch", branch ?? "", ...(worktree ? ["--reuse"] : []));
}

function unfinishedMission(lane: Lane): Verdict | undefined {
  const [agent] = lane.presence?.agents ?? [];
  const read = agent ? aimedAt(agent, "pm-inspect", "read") : spawnInto(lane);
  const { result, cause } = lane.mission ?? {};
  if (result === "gave_up") return { state: "gave_up", message: "its agent gave the mission up", next: read };
  if (result === "gone") return { state: "stalled", message: "its agent ended before the mission did", next: read };
  if (result !== "idle_no_marker") return undefined;
  return { state: "stalled", message: `its agent rests without the marker${cause ? ` (${cause})` : ""}`, next: read };
}

function unmerged(lane: Lane): Verdict {
  const { standing, branch, repo, presence } = lane;
  const base = baseName(lane);
  const diff = gitAt(repo, "diff", `${base}...${branch}`);
  const [agent] = presence?.agents ?? [];
  const tell = (...what: string[]): string =>
    agent ? `${aimedAt(agent, "pm-dispatch")} ${commandLine(...what)}` : spawnInto(lane);
  if (standing.empty)
    return { state: "fresh", message: "it holds no work of its own yet", next: tell("--file", "mission.md") };
  if (!standing.conflicts) return { state: "unknown", message: `git cannot try a merge with ${base}`, next: diff };
  if (standing.conflicts.length === 0)
    return { state: "ready", message: `${count(standing.ahead ?? 0, "commit")} would merge into ${base}`, next: diff };
  const next = tell("--text", `Merge ${base} into this branch, and resolve the conflicts`);
  return { state: "conflict", message: `it would conflict with ${base} in ${some(standing.conflicts)}`, next };
}

export function verdictOn(lane: Lane, again: string[] = []): Verdict {
  if (lane.foreign) return { state: "foreign", message: "it is not ours, and is left alone", next: null };
  const pressing = busyAgent(lane) ?? looseWork(lane);
  if (isFolderGone(lane) && !lane.checkout?.strays.length) return folderGone(lane, again);
  if (pressing) return stateFor(pressing);
  const open = notLanded(lane);
  if (!open) return landed(lane, again);
  return unfinishedMission(lane) ?? (lane.standing.landed === null ? stateFor(open) : unmerged(lane));
}
