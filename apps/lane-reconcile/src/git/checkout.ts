// What a worktree holds that its branch does not. Nothing here writes to the worktree or locks its index.
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { toFailure } from "@drover/core/cli/failure";
import { randomHex, unlessMissing } from "@drover/core/store/files";
import { git, nulFields } from "./git";
import { mayHideEdits } from "./index-flags";
import type { Repository, Worktree } from "./repository";

export interface Change {
  /** The two letters of `git status --porcelain`. */
  status: string;
  path: string;
}

export interface Checkout {
  /** Null if they cannot be read, and then `fault` says why. */
  changes: Change[] | null;
  fault: string | null;
  /** A git command that has stopped half-way. */
  operation: string | null;
  /** Commits that no branch or tag holds, as `ID SUBJECT`, newest first. */
  strays: string[];
  /** Its submodules' repositories lie in its own git folder, and would go with it. */
  hasSubmodules: boolean;
}

export interface Inspected {
  repository: Repository;
  worktree: Worktree;
  /** A folder for scratch files. */
  scratch: string;
}

const OPERATIONS = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  sequencer: "cherry-pick",
  BISECT_START: "bisect",
};

const MAX_STRAYS = 1000;

/** A repository copied from macOS keeps `core.ignoreCase`, which would hide a new file behind a tracked one's name. */
export function caseSetting({ common }: Repository): string[] {
  return existsSync(join(common, "head")) ? [] : ["-c", "core.ignoreCase=false"];
}

/** Runs git in that worktree, whatever `core.worktree`, `core.bare` or its `.git` file say. */
export function gitIn(
  { repository, worktree }: Inspected,
  args: string[],
  { index, stdin }: { index?: string; stdin?: string } = {},
): Promise<string> {
  const env = { GIT_DIR: worktree.admin ?? repository.common, GIT_WORK_TREE: worktree.path, GIT_INDEX_FILE: index };
  return git([...caseSetting(repository), ...args], { cwd: worktree.path, env, stdin });
}

export async function status(inspected: Inspected, ...options: string[]): Promise<Change[]> {
  const args = ["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=none"];
  const entries = nulFields(await gitIn(inspected, [...args, ...options]));
  return entries.map((entry) => ({ status: entry.slice(0, 2), path: entry.slice(3) }));
}

/** Edits to files marked assume-unchanged or skip-worktree, which `git status` does not look at. */
async function hiddenEdits(inspected: Inspected): Promise<Change[]> {
  const { repository, worktree, scratch } = inspected;
  const bytes = unlessMissing(() => readFileSync(join(worktree.admin ?? repository.common, "index")));
  if (!bytes || !mayHideEdits(bytes, (worktree.head?.length ?? 40) / 2)) return [];
  const marked = nulFields(await gitIn(inspected, ["ls-files", "--stage", "-v", "-z"])).filter((entry) => {
    const path = join(worktree.path, entry.slice(entry.indexOf("\t") + 1));
    // A skipped file that is absent is a sparse checkout's, and no deletion.
    return /^[sS]/.test(entry) ? lstatSync(path, { throwIfNoEntry: false }) : /^[a-z]/.test(entry);
  });
  if (marked.length === 0) return [];
  const index = join(scratch, `index-${randomHex(6)}`);
  const unsparse = ["-c", "core.sparseCheckout=false"];
  const stdin = marked.map((entry) => `${entry.slice(2)}\0`).join("");
  await gitIn(inspected, [...unsparse, "update-index", "-z", "--index-info"], { index, stdin });
  const edited = await gitIn(inspected, [...unsparse, "ls-files", "--modified", "-z"], { index });
  return nulFields(edited).map((path) => ({ status: " M", path }));
}

async function changesIn(inspected: Inspected): Promise<Change[]> {
  if (inspected.worktree.missing) return [];
  const [shown, hidden] = await Promise.all([status(inspected), hiddenEdits(inspected)]);
  const paths = new Set(shown.map(({ path }) => path));
  return [...shown, ...hidden.filter(({ path }) => !paths.has(path))];
}

async function straysAmong({ root }: Repository, commits: string[]): Promise<string[]> {
  if (commits.length === 0) return [];
  const args = ["rev-list", `--max-count=${MAX_STRAYS}`, "--no-commit-header", "--format=%H %s", "--encoding=UTF-8"];
  const listed = await git([...args, ...commits, "--not", "--branches", "--remotes", "--tags", "--"], { cwd: root });
  return listed.split("\n").filter(Boolean);
}

/** `abandoned` are commits that the worktree's reflog alone may still hold. */
export async function readCheckout(inspected: Inspected, abandoned: string[]): Promise<Checkout> {
  const { repository, worktree } = inspected;
  const holds = (name: string): boolean => existsSync(join(worktree.admin ?? repository.common, name));
  const operation = Object.entries(OPERATIONS).find(([name]) => holds(name))?.[1] ?? null;
  const known = { operation, hasSubmodules: holds("modules") };
  const loose = worktree.branch === null && worktree.head ? [worktree.head, ...abandoned] : abandoned;
  try {
    const [changes, strays] = await Promise.all([changesIn(inspected), straysAmong(repository, loose)]);
    return { ...known, changes, strays, fault: null };
  } catch (error) {
    return { ...known, changes: null, strays: [], fault: toFailure(error).message };
  }
}
