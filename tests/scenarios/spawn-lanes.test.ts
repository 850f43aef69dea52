import { expect, setDefaultTimeout, test } from "bun:test";
import { existsSync, readdirSync, readlinkSync, rmSync, statSync, symlinkSync } from "node:fs";
import { agentLog } from "../support/agent/log";
import { type Repo, until, type World, world } from "../support/world";

setDefaultTimeout(180_000);

const BROKEN = ["--env", "SCRIPTED_START_ERROR=broken"];
const lane = async (w: World, cwd: string, ...args: string[]) =>
  (await w.run(["agent-spawn", "--branch", ...args], { cwd })).record;
const workspaces = async (w: World) => (await w.call("workspace.list")).workspaces as any[];

/** All that a lane adds to git and to herdr. */
async function traces(w: World, repo: Repo) {
  return {
    branches: await repo.git("for-each-ref"),
    worktrees: await repo.git("worktree", "list"),
    config: await repo.git("config", "--local", "--list"),
    terms: (await w.panes()).map((pane) => pane.terminal_id),
  };
}

test.concurrent("a lane has its branch, worktree, workspace, included files and setup before the agent starts", async () => {
  await using w = await world({ config: `[worktrees]\ndirectory = "~/my länes"` });
  const repo = await w.repo("mön repo");
  const start = await repo.commit({
    ".gitignore": ".env*\nnode_modules/\nkeys/\n:odd\nbuilt\n",
    ".worktreeinclude": "# local files\r\n.env*\r\n!.env.prod\r\nkeys/\r\nnotes.txt\r\n:odd\r\n",
  });
  for (const file of [".env", ".env.prod", "keys/ü k.pem", "node_modules/x.js", "notes.txt", ":odd"]) {
    w.write(`${repo.path}/${file}`, "local", 0o600);
  }
  symlinkSync(".env", `${repo.path}/.env.link`);
  const human = await w.shell({ cwd: repo.path });

  const setup = `echo "$WHO $(cat .env)" > built; echo noise`;
  const a = await lane(w, repo.path, "pm/größe", "--name", "size", "--env", "WHO=me", "--setup", setup);
  expect(a).toMatchObject({ ok: true, branch: "pm/größe", base: "main", cwd: a.path, copied: 4 });
  expect(a.path).toStartWith(w.path("my länes"));
  expect(
    readdirSync(a.path)
      .filter((file) => !/^\.(git|worktree)|\.md$/.test(file))
      .sort(),
  ).toEqual([".env", ".env.link", ":odd", "built", "keys"]);
  expect([statSync(`${a.path}/keys/ü k.pem`).mode & 0o777, readlinkSync(`${a.path}/.env.link`)]).toEqual([
    0o600,
    ".env",
  ]);
  expect(w.read(`${a.path}/built`)).toBe("me local\n");
  expect(agentLog(w.home, { event: "start" })[0]?.at).toBeGreaterThan(statSync(`${a.path}/built`).mtimeMs);
  expect(await w.git(a.path, "status", "--porcelain")).toBe("");
  expect(await repo.git("config", "branch.pm/größe.droverStart")).toBe(start);
  expect(await workspaces(w)).toMatchObject([
    { workspace_id: human.workspace, focused: true },
    { workspace_id: a.workspace, label: "size", pane_count: 1, worktree: { is_linked_worktree: true } },
  ]);
  expect(await lane(w, repo.path, "pm/größe", "--name", "size")).toMatchObject({ term: a.term, path: a.path });

  await w.git(a.path, "commit", "--allow-empty", "-m", "Work");
  const chained = [await lane(w, repo.path, "pm/grüße", "--base", "pm/größe"), await lane(w, a.path, "pm/c")];
  for (const { path, branch } of chained) {
    expect(await w.git(path, "log", "-1", "--format=%s")).toBe("Work");
    expect(await repo.git("config", `branch.${branch}.droverBase`)).toBe("refs/heads/pm/größe");
  }
});

test.concurrent("lanes spawned at once share one parent, and one branch is made once", async () => {
  await using w = await world();
  const repo = await w.repo();
  const all = await Promise.all(["a", "b", "c", "c"].map((slug) => lane(w, repo.path, `pm/${slug}`)));
  expect(all.map((record) => record.reason ?? record.result).sort()).toEqual([
    "branch_exists",
    "started",
    "started",
    "started",
  ]);
  expect((await workspaces(w)).map(({ worktree }) => worktree.is_linked_worktree)).toEqual([false, true, true, true]);
  expect((await repo.git("config", "--get-regexp", "droverstart")).split("\n")).toHaveLength(3);
});

test.concurrent("a failure undoes all that the call made", async () => {
  await using w = await world();
  const repo = await w.repo();
  const before = await traces(w, repo);
  const fails = async (reason: string, ...args: string[]) => {
    const record = await lane(w, repo.path, ...args);
    expect(record).toMatchObject({ ok: false, reason });
    expect(await traces(w, repo)).toEqual(before);
    return record;
  };

  await fails("agent_exited", "pm/a", "--setup", "touch made", ...BROKEN);
  expect((await fails("setup_failed", "pm/a", "--setup", "touch made; echo no lockfile >&2; exit 3")).screen).toBe(
    "no lockfile",
  );
  await fails("setup_failed", "pm/a", "--setup", "sleep 600 & echo $! > ~/child; wait", "--setup-timeout", "5s");
  expect(w.processes()).not.toContain(Number(w.read("child")));
  const login = ["--require-login", "--backend", "codex", "--env", "SCRIPTED_WALL=login"];
  expect(await fails("not_logged_in", "pm/a", ...login)).toMatchObject({
    exit: 1,
    branch: "pm/a",
    term: expect.any(String),
  });
  await fails("no_such_base", "pm/a", "--base", "nowhere");
  await fails("no_such_lane", "pm/a", "--reuse");
  await fails("branch_in_use", "main", "--reuse");
  await fails("usage", "pm/a..b");
  expect(await lane(w, repo.path, "pm/a", "--dry-run")).toMatchObject({ result: "would_start", base: "main" });
  w.write(`${repo.path}/.git/hooks/post-checkout`, "#!/bin/sh\nexit 1\n", 0o755);
  await fails("worktree_create_failed", "pm/a");
  expect((await lane(w, w.home, "pm/a")).reason).toBe("not_a_repository");
});

test.concurrent("--reuse opens a lane, and its failure loses nothing", async () => {
  await using w = await world();
  const repo = await w.repo();
  await w.shell({ cwd: repo.path });
  await repo.git("worktree", "add", "-b", "pm/a", w.path("a"));
  await repo.git("branch", "pm/bare");
  w.write("a/draft.txt", "mine");

  const before = await traces(w, repo);
  expect(await lane(w, repo.path, "pm/a")).toMatchObject({ exit: 3, reason: "branch_exists" });
  for (const branch of ["pm/a", "pm/bare"]) {
    expect((await lane(w, repo.path, branch, "--reuse", ...BROKEN)).reason).toBe("agent_exited");
  }
  expect(await traces(w, repo)).toEqual(before);
  expect(w.read("a/draft.txt")).toBe("mine");

  const first = await lane(w, repo.path, "pm/a", "--reuse");
  const second = await lane(w, repo.path, "pm/a", "--reuse");
  expect(first).toMatchObject({ ok: true, cwd: w.path("a"), base: null });
  expect(second).toMatchObject({ ok: true, workspace: first.workspace });
  expect(second.tab).not.toBe(first.tab);
  expect((await traces(w, repo)).config).toBe(before.config);
});

test.concurrent.each([
  ["a new file", (w: World, path: string) => w.write(`${path}/work.txt`, "x")],
  ["a commit", (w: World, path: string) => w.git(path, "commit", "--allow-empty", "-m", "Work")],
  ["a person's shell", (w: World, path: string) => w.shell({ cwd: path })],
])("a failed start keeps a lane that has gained %s", async (_, use) => {
  await using w = await world();
  const repo = await w.repo();
  const record = lane(w, repo.path, "pm/a", "--env", `SCRIPTED_START_AFTER=${w.path("go")}`, ...BROKEN);
  const { cwd } = await until(() => agentLog(w.home, { event: "start" })[0]);
  await use(w, cwd);
  w.write("go", "");
  expect((await record).kept).toEqual([expect.stringContaining(cwd), expect.stringContaining("branch pm/a")]);
  expect(await w.git(cwd, "branch", "--show-current")).toBe("pm/a");
});

test.concurrent("included files are never written through a link of the branch", async () => {
  await using w = await world();
  const repo = await w.repo();
  w.write("outside/keep", "");
  await repo.git("switch", "-c", "linked");
  symlinkSync(w.path("outside"), `${repo.path}/conf`);
  await repo.git("add", "conf");
  await repo.git("commit", "-m", "Link");
  await repo.git("switch", "main");
  await repo.commit({ ".gitignore": "*.key\n", ".worktreeinclude": "*.key\n" });
  w.write(`${repo.path}/conf/a.key`, "secret");
  const record = await lane(w, repo.path, "pm/a", "--base", "linked");
  expect(record).toMatchObject({ ok: true, copied: 0, warnings: [expect.stringContaining("conf/a.key")] });
  expect(existsSync(w.path("outside/a.key"))).toBe(false);
});

test.concurrent("a sandboxed Codex is warned of, and a resume regroups a lane whose workspace is gone", async () => {
  await using w = await world();
  const repo = await w.repo();
  const free = await lane(w, repo.path, "pm/a", "--backend", "codex", "--full-access", "--dry-run");
  expect(free.warnings).toEqual([]);
  const a = await lane(w, repo.path, "pm/a", "--backend", "codex", "--name", "a");
  expect(a.warnings).toContainEqual(expect.stringContaining("--full-access"));

  await w.pane(a).close();
  await until(() => !w.processes().includes(a.process.pid));
  const { record } = await w.run(["agent-spawn", "--resume", "a"]);
  expect(record).toMatchObject({ ok: true, cwd: a.path, branch: "pm/a" });
  expect((await workspaces(w))[1]).toMatchObject({ label: "a", worktree: { checkout_path: a.path } });

  rmSync(a.path, { recursive: true });
  expect((await lane(w, repo.path, "pm/a", "--reuse")).reason).toBe("folder_missing");
});
