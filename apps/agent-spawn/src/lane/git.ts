// The few things that a lane needs of git.
import { failure } from "@drover/core/cli/failure";
import { type Ran, run } from "@drover/core/proc/run";

/** Set inside a git hook, these would send every command to that hook's checkout. */
const LOCATING = /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX)$/;

export function laneEnvironment(): Record<string, string | undefined> {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !LOCATING.test(name)));
}

export function tryGit(cwd: string, args: string[], stdin?: string): Promise<Ran> {
  const env = { ...laneEnvironment(), LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0" };
  return run(["git", ...args], { cwd, env, stdin, timeout: 120_000 });
}

export function gitFailure(args: string[], ran: Ran): Error {
  return failure("git_failed", `git ${args[0]} failed: ${ran.timedOut ? "it took too long" : ran.stderr.trim()}`);
}

/** What git prints, less the last newline. */
export async function git(cwd: string, ...args: string[]): Promise<string> {
  const ran = await tryGit(cwd, args);
  if (ran.status !== 0) throw gitFailure(args, ran);
  return ran.stdout.replace(/\n$/, "");
}

/** The same, or null where git says no. */
export async function askGit(cwd: string, ...args: string[]): Promise<string | null> {
  const ran = await tryGit(cwd, args);
  if (ran.status === null) throw gitFailure(args, ran);
  return ran.status === 0 ? ran.stdout.replace(/\n$/, "") : null;
}

export function commitOf(cwd: string, ref: string): Promise<string | null> {
  return askGit(cwd, "rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`);
}

/** The git folder that all of a repository's worktrees share. */
export function commonFolder(cwd: string): Promise<string | null> {
  return askGit(cwd, "rev-parse", "--path-format=absolute", "--git-common-dir");
}

/** Each worktree's path and branch, the main checkout first. */
export async function worktreesOf(cwd: string): Promise<{ path: string; branch: string | null }[]> {
  const entries = (await git(cwd, "worktree", "list", "--porcelain", "-z")).split("\0\0").filter(Boolean);
  return entries.map((entry) => ({
    path: /^worktree ([^\0]*)/.exec(entry)?.[1] ?? "",
    branch: /\0branch refs\/heads\/([^\0]*)/.exec(entry)?.[1] ?? null,
  }));
}
