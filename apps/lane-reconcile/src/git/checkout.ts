// What a worktree holds that its branch does not. Nothing here writes to the worktree or locks its index.
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { toFailure } from "@drover/core/cli/failure";
import { listFolder, randomHex, unlessMissing } from "@drover/core/store/files";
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
  /** Its submodules' repositories lie in it or in its own git folder, and would go with it. */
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

/** The index's entries, as `TAG MODE BLOB STAGE<tab>PATH`. None where it is certain that `git status` sees all. */
async function doubtfulIndex(inspected: Inspected): Promise<string[]> {
  const { repository, worktree } = inspected;
  const bytes = unlessMissing(() => readFileSync(join(worktree.admin ?? repository.common, "index")));
  if (!bytes || !mayHideEdits(bytes, (worktree.head?.length ?? 40) / 2)) return [];
  return nulFields(await gitIn(inspected, ["ls-files", "--stage", "-v", "-z"]));
}

const pathOf = (entry: string): string => entry.slice(entry.indexOf("\t") + 1);

/** Edits to files marked assume-unchanged or skip-worktree, which `git status` does not look at. */
async function hiddenEdits(inspected: Inspected, entries: string[]): Promise<Change[]> {
  const { worktree, scratch } = inspected;
  const marked = entries.filter((entry) => {
    const path = join(worktree.path, pathOf(entry));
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

async function contentsOf(inspected: Inspected): Promise<{ changes: Change[]; hasClones: boolean }> {
  const { missing, path: top } = inspected.worktree;
  if (missing) return { changes: [], hasClones: false };
  const [shown, entries] = await Promise.all([status(inspected), doubtfulIndex(inspected)]);
  const paths = new Set(shown.map(({ path }) => path));
  const submodules = entries.filter((entry) => entry.startsWith("160000 ", 2)).map(pathOf);
  const isClone = (path: string): boolean => existsSync(join(top, path, ".git"));
  // A new worktree has an empty folder for each submodule, and git never looks at what is put there.
  const filled = submodules.filter(
    (path) => !paths.has(path) && !isClone(path) && listFolder(join(top, path)).length > 0,
  );
  const hidden = [
    ...(await hiddenEdits(inspected, entries)),
    ...filled.map((path) => ({ status: "??", path: `${path}/` })),
  ];
  return { changes: [...shown, ...hidden.filter(({ path }) => !paths.has(path))], hasClones: submodules.some(isClone) };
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
    const [{ changes, hasClones }, strays] = await Promise.all([contentsOf(inspected), straysAmong(repository, loose)]);
    return { operation, hasSubmodules: known.hasSubmodules || hasClones, changes, strays, fault: null };
  } catch (error) {
    return { ...known, changes: null, strays: [], fault: toFailure(error).message };
  }
}
