// A lane's branch and worktree: making them, and taking back those that nobody else has used.
import { realpathSync } from "node:fs";
import { errorMessage } from "@drover/core/cli/failure";
import type { Fields } from "@drover/core/cli/record";
import { type Herdr, isHerdrError } from "@drover/core/herdr/client";
import { pollUntil } from "@drover/core/proc/wait";
import { sha256 } from "@drover/core/store/files";
import { askGit, commitOf, git, worktreesOf } from "./git";
import type { LanePlan } from "./plan";

/** Notes where the branch began, which tells a lane with no work yet from one that has landed. */
export async function recordStart({ repo, branch, start }: LanePlan): Promise<void> {
  for (const [key, value] of Object.entries({ droverStart: start?.commit, droverBase: start?.ref })) {
    if (!value) continue;
    const args = ["config", "--local", "--replace-all", `branch.${branch}.${key}`, value];
    // An agent's `git push -u` may hold the config's lock for a moment.
    const written = await pollUntil(async () => (await askGit(repo, ...args)) !== null, {
      timeout: 2000,
      interval: 50,
    });
    if (!written) await git(repo, ...args);
  }
}

export async function deleteBranch({ repo, branch }: LanePlan, expectedTip: string): Promise<string | undefined> {
  if ((await worktreesOf(repo)).some((one) => one.branch === branch)) return "its worktree is still there";
  if ((await commitOf(repo, `refs/heads/${branch}`)) !== expectedTip) return "it has new commits";
  await git(repo, "update-ref", "-d", `refs/heads/${branch}`, expectedTip);
  await askGit(repo, "config", "--local", "--remove-section", `branch.${branch}`);
}

/**
 * herdr names the folder after the branch's ASCII letters and the repository's last name, so two lanes can be given
 * the same one. If git's message says so, this is another beside it.
 */
export function otherPath(message: string, { branch, common }: Pick<LanePlan, "branch" | "common">): string | null {
  const slug =
    branch
      .replace(/[^a-z0-9]+/gi, "-")
      .replace(/^-|-$/g, "")
      .toLowerCase() || "worktree";
  const taken = new RegExp(`[\\s'"«„“](/.*?/${slug})(?=\\s?['"»“”])`).exec(message)?.[1];
  return taken ? `${taken}-${sha256(`${common}\0${branch}`).slice(0, 6)}` : null;
}

export async function createWorktree(herdr: Herdr, plan: LanePlan, label: string, timeout: number): Promise<Fields> {
  const params = { cwd: plan.repo, branch: plan.branch, label, focus: false };
  try {
    return await herdr.call("worktree.create", params, { timeout });
  } catch (error) {
    const path = isHerdrError(error, "worktree_create_failed") && otherPath(errorMessage(error), plan);
    if (!path) throw error;
    return herdr.call("worktree.create", { ...params, path }, { timeout });
  }
}

export async function worktreeOf({ repo, branch }: LanePlan): Promise<string | null> {
  const path = (await worktreesOf(repo)).find((one) => one.branch === branch)?.path;
  return path ? realpathSync(path) : null;
}

/** Differs once anything has been committed, edited or added there. */
export function stateOf(path: string): Promise<string> {
  return git(path, "status", "--porcelain=v2", "--branch", "--untracked-files=all", "--no-renames");
}

/** `expected` is its state when this call last wrote to it, if it got that far. */
export async function removeWorktree(
  herdr: Herdr,
  { repo }: LanePlan,
  path: string,
  expected: string | null,
): Promise<string | undefined> {
  const user = (await herdr.panes()).find(({ cwd, foreground_cwd }) =>
    [cwd, foreground_cwd].some((folder) => `${folder}/`.startsWith(`${path}/`)),
  );
  if (user) return `${user.terminal_id} is open in it`;
  if (expected !== null && (await stateOf(path)) !== expected) return "work has been done in it";
  await git(repo, "worktree", "remove", "--force", path);
}
