// A repository's worktrees, branches, recorded bases and reflogs, read with a fixed number of git calls.
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { errorMessage, failure } from "@drover/core/cli/failure";
import { listFolder } from "@drover/core/store/files";
import { canonical } from "../paths";
import { git, lines, nulFields } from "./git";

export const HEADS = "refs/heads/";

export interface Worktree {
  /** With links resolved. */
  path: string;
  /** Its own git folder. Null for the main checkout. */
  admin: string | null;
  head: string | null;
  /** Null when detached. */
  branch: string | null;
  locked: boolean;
  missing: boolean;
}

export interface Ref {
  commit: string;
  upstream: string | null;
  /** Where a symbolic ref points. */
  target: string | null;
}

/** What agent-spawn wrote down when it made the branch. */
export interface Recorded {
  base?: string;
  start?: string;
}

export interface Repository {
  root: string;
  /** The git folder that all worktrees share. */
  common: string;
  /** The main checkout comes first. */
  worktrees: Worktree[];
  /** By full name. */
  refs: Map<string, Ref>;
  recorded: Map<string, Recorded>;
}

export interface LogEntry {
  commit: string;
  /** Seconds since 1970. */
  time: number;
  message: string;
}

export function shortName(ref: string): string {
  return ref.replace(/^refs\/(heads|remotes|tags)\//, "");
}

function readIfThere(path: string): string | null {
  return existsSync(path) ? readFileSync(path, "utf8").replace(/\r?\n$/, "") : null;
}

/** Each linked worktree's own git folder, by the worktree's path. No git command lists these. */
function adminFolders(common: string): Map<string, string> {
  const folders = new Map<string, string>();
  for (const id of listFolder(join(common, "worktrees"))) {
    const admin = join(common, "worktrees", id);
    const link = readIfThere(join(admin, "gitdir"));
    if (link) folders.set(canonical(dirname(resolve(admin, link))), admin);
  }
  return folders;
}

function parseWorktrees(output: string, common: string): Worktree[] {
  const admins = adminFolders(common);
  return output
    .split("\0\0")
    .filter(Boolean)
    .map((entry) => {
      const facts = new Map(entry.split("\0").map((line) => line.split(/ (.*)/s, 2) as [string, string | undefined]));
      const path = canonical(facts.get("worktree") ?? "");
      const head = facts.get("HEAD") ?? "0";
      return {
        path,
        admin: admins.get(path) ?? null,
        head: /^0+$/.test(head) ? null : head,
        branch: facts.get("branch")?.slice(HEADS.length) ?? null,
        locked: facts.has("locked"),
        missing: !existsSync(path),
      };
    });
}

export async function readWorktrees({ root, common }: Repository): Promise<Worktree[]> {
  return parseWorktrees(await git(["worktree", "list", "--porcelain", "-z"], { cwd: root }), common);
}

function parseRefs(output: string): Map<string, Ref> {
  const refs = new Map<string, Ref>();
  for (const line of output.split("\n")) {
    const [name, commit, upstream, target] = line.split(" ");
    if (name && commit) refs.set(name, { commit, upstream: upstream || null, target: target || null });
  }
  return refs;
}

function parseRecorded(output: string): Map<string, Recorded> {
  const recorded = new Map<string, Recorded>();
  for (const setting of nulFields(output)) {
    const [, branch, key, value] = /^branch\.(.+)\.drover(base|start)\n(.+)$/.exec(setting) ?? [];
    if (branch && key) recorded.set(branch, { ...recorded.get(branch), [key]: value });
  }
  return recorded;
}

/** `merge-tree --stdin` came with git 2.39. */
export function isRecentGit(version: string): boolean {
  const [major = 0, minor = 0] = /(\d+)\.(\d+)/.exec(version)?.slice(1).map(Number) ?? [];
  return major > 2 || (major === 2 && minor >= 39);
}

/** Asked only once something has failed, which spares every good run a process. */
export async function refuseOldGit(): Promise<void> {
  const version = (await git(["version"], { cwd: "/" })).trim();
  if (!isRecentGit(version)) throw failure("git_too_old", `This is ${version}. Lanes need git 2.39 or later`);
}

export async function openRepository(cwd: string): Promise<Repository> {
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw failure("not_a_repository", `There is no folder ${cwd}`);
  }
  const format = "--format=%(refname) %(objectname) %(upstream) %(symref)";
  const [listed, refs, config] = await Promise.all([
    git(["worktree", "list", "--porcelain", "-z"], { cwd }),
    git(["for-each-ref", format, "refs/heads", "refs/remotes"], { cwd }),
    git(["config", "--local", "--list", "-z"], { cwd }),
  ]).catch(async (error: unknown) => {
    await refuseOldGit();
    if (!/not a git repository|inside a git repository/.test(errorMessage(error))) throw error;
    throw failure("not_a_repository", `${cwd} is not in a git repository. Name one with --repo`);
  });
  // git names the main worktree after the shared git folder, less any `/.git`.
  const root = canonical(listed.slice("worktree ".length, listed.indexOf("\0")));
  const common = existsSync(join(root, ".git/HEAD")) ? canonical(join(root, ".git")) : root;
  const worktrees = parseWorktrees(listed, common);
  return { root, common, worktrees, refs: parseRefs(refs), recorded: parseRecorded(config) };
}

/** The branch that a stopped rebase will return to. */
export function rebasing({ admin }: Worktree): string | null {
  const name =
    admin && (readIfThere(`${admin}/rebase-merge/head-name`) ?? readIfThere(`${admin}/rebase-apply/head-name`));
  return name?.startsWith(HEADS) ? name.slice(HEADS.length) : null;
}

/** The name by which git knows that worktree's HEAD from any other. */
export function headRef({ admin }: Worktree): string {
  return admin ? `worktrees/${admin.slice(admin.lastIndexOf("/") + 1)}/HEAD` : "main-worktree/HEAD";
}

/** The reflog of each ref, newest first. A ref without one is absent. */
export async function readReflogs(repository: Repository, refs: string[]): Promise<Map<string, LogEntry[]>> {
  const args = ["log", "--walk-reflogs", "--ignore-missing", "--no-show-signature", "--no-notes", "--encoding=UTF-8"];
  const format = ["-z", "--date=unix", "--format=%H %gD %gs", "--stdin"];
  const output = await git([...args, ...format], { cwd: repository.root, stdin: lines(refs) });
  const logs = new Map<string, LogEntry[]>();
  for (const line of nulFields(output)) {
    const [, commit, ref, time, message = ""] = /^(\w+) (\S+)@\{(\d+)\} (.*)/s.exec(line) ?? [];
    if (!commit || !ref) continue;
    const log = logs.get(ref) ?? [];
    log.push({ commit, time: Number(time), message });
    logs.set(ref, log);
  }
  return logs;
}
