// worktree.*, on real git.
import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { home } from "../../paths";
import { HerdrError, type Json } from "../../wire";
import { openedRecords } from "../records";
import { panesOf, type Session, type Workspace } from "../session";
import type { Methods } from "./method";
import { closeWorkspace, openWorkspace } from "./workspaces";

interface Repo {
  repo_key: string;
  repo_name: string;
  repo_root: string;
}

function git(cwd: string, ...args: string[]): { ok: boolean; out: string; err: string } {
  const { success, stdout, stderr } = Bun.spawnSync(["git", "-C", cwd, ...args], { timeout: 60_000 });
  return { ok: success, out: stdout.toString().trim(), err: stderr.toString().trim() };
}

const canonical = (path: string): string => (existsSync(path) ? realpathSync(path) : path);

function source(session: Session, { cwd, workspace_id }: Json): { repo: Repo; linked: boolean } {
  const folder = cwd ?? panesOf(session.workspace(workspace_id))[0]?.cwd;
  const found = git(folder, "rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir", "--show-toplevel");
  if (!found.ok)
    throw new HerdrError("not_git_worktree", "Herdr worktree actions require a path inside a Git work tree");
  const [repo_key = "", own, top = ""] = found.out.split("\n");
  const repo_root = own === repo_key ? top : dirname(repo_key);
  return { repo: { repo_key, repo_name: basename(repo_root), repo_root }, linked: own !== repo_key };
}

function parentSource(session: Session, params: Json): Repo {
  const { repo, linked } = source(session, params);
  if (linked)
    throw new HerdrError(
      "linked_worktree_source",
      "New and open worktree actions start from the repo parent workspace.",
    );
  return repo;
}

function workspaceAt(session: Session, path: string): Workspace | undefined {
  const checkoutOf = (folder = "/"): string =>
    folder === "/" || existsSync(join(folder, ".git")) ? folder : checkoutOf(dirname(folder));
  return (
    session.workspaces.find(({ worktree }) => worktree?.checkout_path === path) ??
    session.workspaces.find((each) => !each.worktree && checkoutOf(panesOf(each)[0]?.cwd) === path)
  );
}

function list(session: Session, repo: Repo): Json[] {
  const entries = git(repo.repo_root, "worktree", "list", "--porcelain", "-z").out.split("\0\0").filter(Boolean);
  return entries.map((entry, index) => {
    const facts = new Map(entry.split("\0").map((line) => line.split(/ (.*)/s) as [string, string]));
    const path = facts.get("worktree") as string;
    return {
      path,
      branch: facts.get("branch")?.replace("refs/heads/", ""),
      is_bare: facts.has("bare"),
      is_detached: facts.has("detached"),
      is_prunable: facts.has("prunable"),
      is_linked_worktree: index > 0,
      open_workspace_id: workspaceAt(session, path)?.id,
      label: repo.repo_name,
    };
  });
}

function ensureWorkspace(session: Session, repo: Repo, path: string, { label, focus }: Json): Workspace {
  const workspace = workspaceAt(session, path) ?? openWorkspace(session, { cwd: path, label, focus });
  workspace.worktree = { ...repo, checkout_path: path, is_linked_worktree: path !== repo.repo_root };
  return workspace;
}

function open(session: Session, repo: Repo, path: string, params: Json): Json {
  ensureWorkspace(session, repo, repo.repo_root, {});
  const workspace = ensureWorkspace(session, repo, path, params);
  return { ...openedRecords(session, workspace), worktree: list(session, repo).find((each) => each.path === path) };
}

function create(session: Session, params: Json): Json {
  const repo = parentSource(session, params);
  const branch = params.branch ?? `worktree/${Date.now().toString(36)}`;
  const folder = resolve((session.config.worktrees?.directory ?? "~/.herdr/worktrees").replace(/^~/, home()));
  const slug =
    branch
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "-")
      .replace(/^-|-$/g, "") || "worktree";
  const path = params.path ?? join(folder, repo.repo_name, slug);
  mkdirSync(dirname(path), { recursive: true });
  const exists = git(repo.repo_root, "show-ref", "--verify", "--quiet", `refs/heads/${branch}`).ok;
  const added = git(
    repo.repo_root,
    "worktree",
    "add",
    ...(exists ? [path, branch] : ["-b", branch, path, params.base ?? "HEAD"]),
  );
  if (!added.ok) throw new HerdrError("worktree_create_failed", added.err);
  const opened = open(session, repo, canonical(path), params);
  session.events.emit("worktree.created", { workspace: opened.workspace, worktree: opened.worktree });
  return { type: "worktree_created", ...opened };
}

function remove(session: Session, { workspace_id, force = false }: Json): Json {
  const workspace = session.workspace(workspace_id);
  if (!workspace.worktree?.is_linked_worktree)
    throw new HerdrError("not_linked_worktree", "workspace is not a linked worktree checkout");
  const { repo_root, checkout_path: path } = workspace.worktree;
  const { ok, err } = git(repo_root, "worktree", "remove", ...(force ? ["--force"] : []), path);
  if (!ok)
    throw new HerdrError(
      /modified or untracked/.test(err) ? "dirty_worktree_requires_force" : "worktree_remove_failed",
      err,
    );
  closeWorkspace(session, workspace);
  session.events.emit("worktree.removed", { workspace_id, forced: force });
  return { type: "worktree_removed", workspace_id, path, forced: force };
}

export const worktreeMethods: Methods = {
  "worktree.list": (params, { session }) => {
    const { repo } = source(session, params);
    const source_workspace_id = workspaceAt(session, repo.repo_root)?.id;
    const from = { ...repo, source_checkout_path: repo.repo_root, source_workspace_id };
    return { type: "worktree_list", source: from, worktrees: list(session, repo) };
  },
  "worktree.create": (params, { session }) => create(session, params),
  "worktree.open": (params, { session }) => {
    const repo = parentSource(session, params);
    const found = list(session, repo).find(({ path, branch, is_prunable }) =>
      params.path ? !is_prunable && path === canonical(params.path) : !is_prunable && branch === params.branch,
    );
    if (!found) throw new HerdrError("worktree_not_found", `worktree ${params.path ? "path" : "branch"} not found`);
    const already_open = found.open_workspace_id !== undefined;
    return { type: "worktree_opened", ...open(session, repo, found.path, params), already_open };
  },
  "worktree.remove workspace_id": (params, { session }) => remove(session, params),
};
