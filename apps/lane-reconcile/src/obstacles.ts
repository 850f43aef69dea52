// Why a lane must be kept. A prune removes only a lane for which nothing is found here.
import { commandLine } from "@drover/core/cli/quote";
import { agentFields } from "@drover/core/fleet/prove";
import { targetLabel, targetWords } from "@drover/core/fleet/target";
import { shortName } from "./git/repository";
import type { Lane } from "./observe";
import { folderName } from "./paths";
import type { LaneAgent } from "./presence";

export interface Obstacle {
  reason: string;
  /** Says it of the lane, as in "it has not landed in main". */
  message: string;
  next: string | null;
}

const obstacle = (reason: string, message: string, next: string | null = null): Obstacle => ({ reason, message, next });

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

/** The first few, for a message. */
export function some(items: string[], shown = 3): string {
  return items.slice(0, shown).join(", ") + (items.length > shown ? ` and ${items.length - shown} more` : "");
}

export function gitAt(folder: string | null, ...args: string[]): string {
  return commandLine("git", "-C", folder ?? ".", ...args);
}

export function aimedAt({ proved }: LaneAgent, ...command: string[]): string {
  return commandLine(...command, ...targetWords(agentFields(proved)));
}

export function onServer({ server }: Lane, ...command: string[]): string {
  return commandLine(...command, ...(server ? ["--socket", server] : []));
}

export function baseName({ standing }: Lane): string {
  return shortName(standing.base ?? "its base");
}

const labelOf = ({ proved }: LaneAgent): string => targetLabel(agentFields(proved));

export function busyAgent({ presence }: Lane): Obstacle | undefined {
  const whoIs = (activity: string): LaneAgent | undefined =>
    presence?.agents.find(({ look }) => look?.activity === activity);
  const blocked = whoIs("blocked");
  if (blocked)
    return obstacle("agent_blocked", `${labelOf(blocked)} waits on a person`, aimedAt(blocked, "pm-inspect", "read"));
  const working = whoIs("working");
  return working && obstacle("agent_working", `${labelOf(working)} is working`, aimedAt(working, "pm-await"));
}

/** What the worktree holds beyond its branch. */
export function looseWork({ checkout, worktree, path, repo, branch }: Lane): Obstacle | undefined {
  if (!checkout) return undefined;
  const { changes, fault, operation, strays } = checkout;
  const status = gitAt(path, "status", "--untracked-files=all");
  if (!changes) return obstacle("unreadable", `its worktree cannot be read (${fault})`, status);
  if (operation) return obstacle("unfinished", `a ${operation} has stopped half-way`, status);
  const [newest] = strays;
  if (newest) {
    const named = strays.map((stray) => stray.replace(/^(\w{10})\w+/, "$1"));
    const id = newest.split(" ")[0] ?? "";
    const rescue = gitAt(repo, "branch", `rescued-${folderName(branch ?? "")}-${id.slice(0, 7)}`, id);
    return obstacle(
      "detached",
      `no branch holds its ${count(strays.length, "detached commit")}: ${some(named)}`,
      rescue,
    );
  }
  if (worktree?.branch === null)
    return obstacle("detached", "its HEAD is detached", gitAt(path, "switch", branch ?? "-"));
  if (changes.length === 0) return undefined;
  const paths = changes.map((change) => change.path);
  return obstacle("dirty", `it has ${count(paths.length, "uncommitted change")}: ${some(paths)}`, status);
}

export function notLanded(lane: Lane): Obstacle | undefined {
  const { standing, repo, branch, tip } = lane;
  if (standing.landed) return undefined;
  if (!tip) return obstacle("not_landed", "it has no branch with a commit");
  if (!standing.base) return obstacle("landing_unknown", "it has no base to compare with: name one with --base");
  const log = gitAt(repo, "log", "--oneline", `${baseName(lane)}..${branch}`);
  if (standing.landed === null) {
    const cause = standing.ahead === 0 ? "no reflog tells whether it made a commit" : "git lacks some of its objects";
    return obstacle("landing_unknown", `it may or may not have landed in ${baseName(lane)}: ${cause}`, log);
  }
  if (standing.empty) return obstacle("not_landed", "it holds no work of its own yet");
  return obstacle("not_landed", `it has not landed in ${baseName(lane)}`, log);
}

function heldByGit({ worktree, checkout, sharedWith, nested, repo, path }: Lane): Obstacle | undefined {
  if (worktree?.locked)
    return obstacle("locked", "its worktree is locked", gitAt(repo, "worktree", "unlock", path ?? ""));
  if (sharedWith) return obstacle("checked_out", `its branch is checked out in ${sharedWith}`);
  if (nested) return obstacle("holds_worktree", `the worktree ${nested} lies inside it`);
  if (!checkout?.hasSubmodules) return undefined;
  const look = gitAt(path, "submodule", "foreach", "git log --oneline --all --not --remotes");
  return obstacle("has_submodules", "its submodules may hold commits that exist nowhere else", look);
}

function restingAgent(agent: LaneAgent): Obstacle | undefined {
  const { look } = agent;
  const found = (reason: string, what: string): Obstacle =>
    obstacle(reason, `${labelOf(agent)} ${what}`, aimedAt(agent, "pm-inspect", "read"));
  if (look?.activity !== "idle") return found("agent_unreadable", "shows a screen that cannot be read");
  if (look.screen.composer !== "empty" || look.screen.queued.length > 0) return found("draft", "has a draft");
  const hasTask = look.screen.background.length > 0 || agent.proved.conversation.state === "shell";
  return hasTask ? found("program_running", "has a background task") : undefined;
}

function inUse(lane: Lane): Obstacle | undefined {
  const { presence, programs, path } = lane;
  // A branch with no folder can have no agent.
  if (path === null) return undefined;
  if (!presence)
    return obstacle(
      "agents_unknown",
      "herdr cannot be asked who works in it",
      onServer(lane, "pm-inspect", "capabilities"),
    );
  const resting = presence.agents.map(restingAgent).find(Boolean);
  if (resting) return resting;
  if (!programs) return obstacle("programs_unknown", "the running programs cannot be listed");
  if (programs.length > 0) {
    const named = programs.map(({ name, pid }) => `${name} (pid ${pid})`);
    const pids = programs.map(({ pid }) => pid).join(",");
    return obstacle("program_running", `it is in use by ${some(named)}`, commandLine("ps", "-f", "-p", pids));
  }
  if (!presence.parent) return undefined;
  const message = `its agent has the last pane of workspace ${presence.parent}, which every lane would close with`;
  return obstacle("would_close_group", message);
}

export function obstacleTo(lane: Lane): Obstacle | undefined {
  if (lane.foreign) return obstacle("foreign", "it is foreign");
  return busyAgent(lane) ?? looseWork(lane) ?? notLanded(lane) ?? heldByGit(lane) ?? inUse(lane);
}
