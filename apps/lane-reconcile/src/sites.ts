// Which lanes there are: git's branches and worktrees, and herdr's workspaces, joined by path.
import { existsSync } from "node:fs";
import { basename } from "node:path";
import type { Workspace } from "@drover/core/herdr/types";
import { HEADS, type Repository, type Worktree } from "./git/repository";
import { canonical, folderName } from "./paths";

/** A lane has at least one of a branch, a worktree and a workspace. */
export interface Site {
  branch: string | null;
  /** The branch's commit. */
  tip: string | null;
  path: string | null;
  worktree: Worktree | null;
  foreign: boolean;
  /** Another checkout that is on the same branch. */
  sharedWith: string | null;
}

/** `lastBranch` gives the branch that a detached worktree was last on. */
export function gitSites(
  { worktrees, refs }: Pick<Repository, "worktrees" | "refs">,
  prefix: string,
  lastBranch: (worktree: Worktree) => string | null,
): Site[] {
  const ours = [...refs]
    .filter(([ref, { target }]) => ref.startsWith(HEADS + prefix) && target === null)
    .map(([ref]) => ref.slice(HEADS.length));
  const checkouts = Map.groupBy(worktrees, ({ branch }) => branch);
  const homeless = new Set(ours.filter((branch) => !checkouts.has(branch)));
  const adopt = (worktree: Worktree): string | null => {
    const branch =
      lastBranch(worktree) ?? [...homeless].find((name) => folderName(name) === basename(worktree.path)) ?? null;
    return branch !== null && homeless.delete(branch) ? branch : null;
  };
  const site = (branch: string | null, worktree: Worktree | null): Site => ({
    branch,
    tip: branch === null ? null : (refs.get(HEADS + branch)?.commit ?? null),
    path: worktree?.path ?? null,
    worktree,
    foreign: !branch?.startsWith(prefix),
    sharedWith: (branch && checkouts.get(branch)?.find((other) => other !== worktree)?.path) ?? null,
  });
  const linked = worktrees.slice(1).map((worktree) => site(worktree.branch ?? adopt(worktree), worktree));
  const placed = new Set(linked.map(({ branch }) => branch));
  return [...linked, ...ours.filter((branch) => !placed.has(branch)).map((branch) => site(branch, null))];
}

/** Adds the workspaces whose folder is gone and which git has forgotten. Only their folder's name tells whose they are. */
export function withOrphans(sites: Site[], workspaces: Workspace[], common: string, prefix: string): Site[] {
  const all = [...sites];
  const known = new Set(sites.map(({ path }) => path));
  for (const { worktree } of workspaces) {
    if (!worktree?.is_linked_worktree || !worktree.checkout_path || !worktree.repo_key) continue;
    const path = canonical(worktree.checkout_path);
    if (known.has(path) || existsSync(path) || canonical(worktree.repo_key) !== common) continue;
    known.add(path);
    const index = all.findIndex((site) => !site.path && site.branch && folderName(site.branch) === basename(path));
    const owner = all[index];
    const foreign = !basename(path).startsWith(folderName(`${prefix}x`).slice(0, -1));
    if (owner) all[index] = { ...owner, path };
    else all.push({ branch: null, tip: null, path, worktree: null, foreign, sharedWith: null });
  }
  return all;
}

export function isFolderGone({ path, worktree }: Site): boolean {
  return path !== null && (worktree?.missing ?? true);
}
