// Reads a repository without taking a lock in it, whatever the user's display settings.
import { statSync } from "node:fs";
import { errorMessage, failure } from "@drover/core/cli/failure";
import { MIB } from "@drover/core/cli/text";
import { run } from "@drover/core/proc/run";

const SETTINGS = ["color.ui=false", "color.status=false", "core.quotePath=false", "log.showSignature=false"];
/** These would point git at the caller's repository. */
const REDIRECTS = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR)$/;
const MAX_STATUS_LINES = 200;

export function checkFolder(folder: string): void {
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return;
  throw failure("folder_missing", `There is no folder ${folder}`);
}

export function environmentForGit(): Record<string, string | undefined> {
  const kept = Object.entries(process.env).filter(([name]) => !REDIRECTS.test(name));
  return { ...Object.fromEntries(kept), GIT_OPTIONAL_LOCKS: "0" };
}

/** Its output. Throws with git's own words. */
export async function git(repo: string, ...args: string[]): Promise<string> {
  const argv = ["git", "-C", repo, ...SETTINGS.flatMap((setting) => ["-c", setting]), ...args];
  const { status, stdout, stderr, timedOut } = await run(argv, { env: environmentForGit(), maxBytes: 16 * MIB });
  if (status === 0) return stdout.trimEnd();
  throw failure("git_failed", stderr.trim().split("\n")[0] || `git ${args[0]} ${timedOut ? "timed out" : "failed"}`);
}

export function statusOf(repo: string): Promise<string> {
  return git(repo, "status", "--porcelain", "--branch", "--untracked-files=normal", "--ahead-behind");
}

/** A part that could not be read is null, with the cause in `errors`. */
export interface GitFacts {
  repo: string;
  head: string | null;
  log: string[] | null;
  status: string[] | null;
  ahead: number | null;
  behind: number | null;
  errors: Record<string, string>;
}

export async function gitFacts(repo: string): Promise<GitFacts> {
  const errors: Record<string, string> = {};
  const part = (name: string, output: Promise<string>): Promise<string[] | null> =>
    output.then(
      (text) => text.split("\n"),
      (error) => {
        errors[name] = errorMessage(error);
        return null;
      },
    );
  const [head, log, status, counts] = await Promise.all([
    part("head", git(repo, "rev-parse", "--abbrev-ref", "HEAD")),
    part("log", git(repo, "log", "-5", "--format=%h %s")),
    part("status", statusOf(repo)),
    part("upstream", git(repo, "rev-list", "--left-right", "--count", "@{upstream}...HEAD")),
  ]);
  const more = status?.splice(MAX_STATUS_LINES).length;
  if (more) status?.push(`… and ${more} more`);
  const [behind = null, ahead = null] = counts?.[0]?.split("\t").map(Number) ?? [];
  return { repo, head: head?.[0] ?? null, log, status, ahead, behind, errors };
}
