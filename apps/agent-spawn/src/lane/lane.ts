// Makes or reuses a lane, and gives a new pane in its workspace.
import { failure } from "@drover/core/cli/failure";
import { type Fields, isFields } from "@drover/core/cli/record";
import { withLanesLock } from "@drover/core/fleet/locks";
import { foregroundOf } from "@drover/core/fleet/occupant";
import type { Herdr } from "@drover/core/herdr/client";
import type { Pane } from "@drover/core/herdr/types";
import { pollUntil } from "@drover/core/proc/wait";
import { closeOwnPane, openPane, ownPaneIn } from "../place";
import type { Attempt } from "../undo";
import { commitOf, git } from "./git";
import { copyIncluded } from "./include";
import { type LanePlan, type LaneRequest, planLane } from "./plan";
import { runSetup } from "./setup";
import * as worktree from "./worktree";

export interface Order extends LaneRequest {
  /** A folder in the repository. */
  cwd: string;
  /** The label of a new workspace or tab. */
  title: string;
  setup?: string;
  env: Record<string, string>;
  timeout: number;
}

export interface Lane {
  plan: LanePlan;
  path: string;
  pane: Pane;
  copied: number;
  warnings: string[];
}

type Repository = Pick<LanePlan, "repo" | "common">;

/** A shell that has just begun may still be running its rc file. */
async function closeIfUnused(herdr: Herdr, pane: Pane): Promise<string | undefined> {
  const isIdle = async (): Promise<boolean> => {
    const { foreground_processes, shell_pid } = await foregroundOf(herdr, pane);
    return foreground_processes.every(({ pid }) => pid === shell_pid);
  };
  return (await pollUntil(isIdle, { timeout: 3000 })) ? closeOwnPane(herdr, pane) : "a program runs in it";
}

/** Makes a worktree request. herdr opens a workspace for the repository too if it has none, which is then ours. */
async function withParent(
  herdr: Herdr,
  attempt: Attempt,
  plan: Repository,
  ask: () => Promise<Fields>,
): Promise<Fields> {
  const parentNow = async (): Promise<unknown> => {
    const { source } = await herdr.ask("worktree.list", { cwd: plan.repo });
    return isFields(source) ? source.source_workspace_id : undefined;
  };
  const before = await herdr.workspaces();
  const hadParent = (await parentNow()) !== undefined;
  const reply = await ask();
  const parent = hadParent ? undefined : await parentNow();
  if (parent === undefined || before.some(({ workspace_id }) => workspace_id === parent)) return reply;
  const pane = (await herdr.panes()).find(({ workspace_id }) => workspace_id === parent);
  if (pane) {
    attempt.onFailure(`workspace ${parent}`, () => withLanesLock(plan.common, () => closeIfUnused(herdr, pane)));
  }
  return reply;
}

/** A new pane in a lane that exists: the first of its workspace, or a new tab if that is open. */
export async function openLane(
  herdr: Herdr,
  attempt: Attempt,
  plan: Repository,
  path: string,
  title: string,
): Promise<Pane> {
  const open = (): Promise<Fields> => herdr.call("worktree.open", { cwd: plan.repo, path, focus: false });
  const reply = await withLanesLock(plan.common, () => withParent(herdr, attempt, plan, open));
  const workspace = isFields(reply.workspace) ? reply.workspace.workspace_id : undefined;
  if (typeof workspace !== "string") throw herdr.garbled("worktree.open");
  if (reply.already_open !== false) return openPane(herdr, attempt, { at: "tab", workspace }, path, title);
  const pane = ownPaneIn(reply, "worktree.open", herdr, attempt);
  await herdr.call("workspace.rename", { workspace_id: workspace, label: title });
  return pane;
}

/** What the branch and the worktree held when this call last wrote to them. A change since is somebody's work. */
interface Left {
  tip: string;
  state: string | null;
}

async function create(herdr: Herdr, attempt: Attempt, plan: LanePlan, order: Order, left: Left): Promise<Pane> {
  const locked = (undo: () => Promise<string | undefined>) => () => withLanesLock(plan.common, undo);
  if (plan.start) {
    await git(plan.repo, "branch", "--no-track", plan.branch, plan.start.commit);
    attempt.onFailure(
      `branch ${plan.branch}`,
      locked(() => worktree.deleteBranch(plan, left.tip)),
    );
    await worktree.recordStart(plan);
  }
  const reply = await withParent(herdr, attempt, plan, async () => {
    try {
      return await worktree.createWorktree(herdr, plan, order.title, order.timeout);
    } finally {
      // A failed checkout hook fails the request, and leaves the worktree.
      const path = await worktree.worktreeOf(plan);
      if (path)
        attempt.onFailure(
          `worktree ${path}`,
          locked(() => worktree.removeWorktree(herdr, plan, path, left.state)),
        );
    }
  });
  return ownPaneIn(reply, "worktree.create", herdr, attempt);
}

export async function makeLane(herdr: Herdr, attempt: Attempt, draft: LanePlan, order: Order): Promise<Lane> {
  const left: Left = { tip: "", state: null };
  const { plan, first } = await withLanesLock(draft.common, async () => {
    attempt.checkInterruption();
    // Another call may have made the same lane while this one waited.
    const plan = await planLane(order.cwd, order);
    left.tip = plan.start?.commit ?? "";
    return { plan, first: plan.path ? null : await create(herdr, attempt, plan, order, left) };
  });
  const path = plan.path ?? (await worktree.worktreeOf(plan));
  if (!path) throw failure("worktree_create_failed", `herdr made no worktree for ${plan.branch}`);

  const included = first && plan.source ? await copyIncluded(plan.source, path) : { copied: 0, warnings: [] };
  try {
    if (order.setup !== undefined) {
      // The agent's shell should start after the setup, and not lie open for minutes for a person to type in.
      if (first) await closeOwnPane(herdr, first);
      await runSetup({ command: order.setup, env: order.env, timeout: order.timeout }, path, attempt);
    }
  } finally {
    if (first) [left.tip, left.state] = [(await commitOf(path, "HEAD")) ?? "", await worktree.stateOf(path)];
  }
  const pane = first && order.setup === undefined ? first : await openLane(herdr, attempt, plan, path, order.title);
  return { plan, path, pane, ...included };
}
