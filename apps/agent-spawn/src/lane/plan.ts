// What --branch has to make, decided before anything is made.
import { realpathSync } from "node:fs";
import { failure, refusal, usageError } from "@drover/core/cli/failure";
import { commandLine } from "@drover/core/cli/quote";
import { isFolder } from "../place";
import { askGit, commitOf, commonFolder, worktreesOf } from "./git";

export interface LanePlan {
  branch: string;
  /** The main checkout, and the shared git folder. */
  repo: string;
  common: string;
  /** The checkout that the call was made from, whose ignored files are copied. */
  source: string | null;
  /** Where the new branch begins. Null if it exists. `ref` is null unless the base is a branch. */
  start: { commit: string; ref: string | null } | null;
  /** Its worktree, if it has one. */
  path: string | null;
}

export interface LaneRequest {
  branch: string;
  base?: string;
  reuse: boolean;
}

async function startOf(cwd: string, base: string): Promise<LanePlan["start"]> {
  const commit = await commitOf(cwd, base);
  if (!commit) throw failure("no_such_base", `${base} names no commit in ${cwd}`);
  const name = await askGit(cwd, "rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", base);
  return { commit, ref: name && /^refs\/(heads|remotes)\//.test(name) ? name : null };
}

export async function planLane(cwd: string, { branch, base = "HEAD", reuse }: LaneRequest): Promise<LanePlan> {
  const common = await commonFolder(cwd);
  if (!common) throw failure("not_a_repository", `${cwd} is not in a git repository. Name one with --cwd`);
  const [checked, tip, source, worktrees] = await Promise.all([
    askGit(cwd, "check-ref-format", "--branch", branch),
    commitOf(cwd, `refs/heads/${branch}`),
    askGit(cwd, "rev-parse", "--show-toplevel"),
    worktreesOf(cwd),
  ]);
  if (checked !== branch) throw usageError(`"${branch}" cannot be a branch's name`);
  const repo = worktrees[0]?.path ?? cwd;
  const path = worktrees.find((worktree) => worktree.branch === branch)?.path ?? null;
  const again = commandLine("agent-spawn", "--cwd", cwd, "--branch", branch);

  if (path === repo) throw refusal("branch_in_use", `${branch} is checked out in the main checkout, ${repo}`);
  if (tip && !reuse) throw refusal("branch_exists", `The branch ${branch} exists`, { hint: `${again} --reuse` });
  if (!tip && reuse) throw failure("no_such_lane", `There is no branch ${branch} to reuse`, { hint: again });
  if (path && !isFolder(path)) {
    const hint = `${commandLine("git", "-C", repo, "worktree", "remove", path)} && ${again} --reuse`;
    throw failure("folder_missing", `The worktree of ${branch} was at ${path}, which is gone`, { hint });
  }
  const start = tip ? null : await startOf(cwd, base);
  return { branch, repo, common: realpathSync(common), source, start, path: path && realpathSync(path) };
}
