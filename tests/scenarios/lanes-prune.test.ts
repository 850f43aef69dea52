// lane-reconcile --prune: what it removes, and all that makes it keep a lane.
import { expect, test } from "bun:test";
import { existsSync, readFileSync, readlinkSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { lanesIn } from "../support/lanes";
import { world } from "../support/world";

const outcomes = ({ by }) =>
  Object.fromEntries(Object.entries<any>(by).map(([name, { result, reason }]) => [name, reason ?? result]));

/** Opens the lane as herdr does, and starts an agent in it unless `command` is empty. */
async function open(w, lanes, name, command = "claude") {
  const pane = w.pane((await w.call("worktree.open", { cwd: lanes.path, branch: `pm/${name}` })).root_pane);
  await pane.waitFor("$");
  if (command) await pane.submit(command);
  if (command === "claude") await pane.waitFor("❯");
  return pane;
}

test.concurrent("L1, L2: only a landed lane with nothing else in it goes, and --dry-run says the same", async () => {
  await using w = await world();
  const lanes = await lanesIn(w);
  await lanes.sh(`put .gitignore nest; git config status.showUntrackedFiles no
    for n in done bare gone detached parked returned hidden marked locked nesting twice bisecting; do landed $n; done
    git worktree remove "$LANES/bare"; rm -r "$LANES/gone"
    at detached git switch -q --detach; at detached put one 1; at detached put two 2
    at parked git switch -q --detach
    at returned git switch -q --detach; at returned put three 3; at returned git switch -q pm/returned
    touch "$LANES/hidden/new file"
    at marked git update-index --assume-unchanged README.md; echo edit >>"$LANES/marked/README.md"
    git worktree lock "$LANES/locked"
    git worktree add -q -b inner "$LANES/nesting/nest"
    git worktree add -qf ../again pm/twice
    at bisecting git bisect start
    git init -q ../part; (cd ../part; put x 1)
    lane module; at module git -c protocol.file.allow=always submodule -q add "$HOME/part"; at module git commit -qm Part; merge module
    landed filled; echo work >"$LANES/filled/part/new.c"; landed cloned; git clone -q ../part "$LANES/cloned/part"; landed unfilled
    lane open; at open put open 1; lane fresh
    git worktree add -q -b fix ../fix; (cd ../fix; put fix 1); git merge -q fix; git symbolic-ref refs/heads/pm/alias refs/heads/fix`);
  const kept = {
    bisecting: "unfinished",
    cloned: "has_submodules",
    detached: "detached",
    filled: "dirty",
    fresh: "not_landed",
    hidden: "dirty",
    locked: "locked",
    marked: "dirty",
    module: "has_submodules",
    nesting: "holds_worktree",
    open: "not_landed",
    parked: "detached",
    returned: "detached",
    twice: "checked_out",
    fix: "foreign",
    inner: "foreign",
  };
  const state = () => lanes.sh(`git for-each-ref; git worktree list; find "$LANES" | sort`);
  const before = await state();
  const dry = await lanes.reconcile(["--prune", "--dry-run"]);
  const finished = (result) => ({ done: result, bare: result, gone: result, unfilled: result });
  expect(outcomes(dry)).toEqual({ ...kept, ...finished("would_prune") });
  expect(await state()).toBe(before);

  const real = await lanes.reconcile(["--prune"]);
  expect(outcomes(real)).toEqual({ ...kept, ...finished("pruned") });
  expect([dry.status, real.status]).toEqual([0, 0]);
  const others = before.split("\n").filter((line) => !/\/(done|bare|gone|unfilled)(\/|$| |")/.test(line));
  expect((await state()).replace(/ +/g, " ")).toBe(others.join("\n").replace(/ +/g, " "));

  const strays = await lanes.sh("at detached git log -2 --format='%H %s'");
  expect(real.by.detached.strays).toEqual(strays.split("\n"));
  expect(real.by.detached.message).toContain("Put 2 in two");
  await lanes.sh(`${real.by.returned.hint}; ${real.by.done.restore}`);
  expect(await lanes.sh("git rev-parse pm/done")).toBe(real.by.done.head);
  expect(outcomes(await lanes.reconcile(["--prune", "--branch", "pm/returned"]))).toEqual({ returned: "pruned" });
});

test.concurrent("ignored files that exist nowhere else are saved first", async () => {
  await using w = await world();
  const lanes = await lanesIn(w);
  await lanes.sh(`put .gitignore "$(printf '%s\\n' '.env*' node_modules dist notes 'my env')"; put build/keep 1; landed a; landed b
    echo same >.env.shared; echo old >.env; ln -s "$LANES/a/.env.linked" .env.linked; cd "$LANES/a"
    mkdir -p node_modules/x dist "notes/é è" notes/node_modules notes/out "my env"
    touch node_modules/x/i.js dist/out.js notes/node_modules/y notes/out/results "my env/pyvenv.cfg" build/.env
    echo same >.env.shared; echo new >.env; echo only >.env.linked; echo idea >"notes/é è/n.md"; ln -s ../dist notes/link; mkfifo notes/pipe`);
  const wanted = [".env", ".env.linked", "build/.env", "notes/link", "notes/out/results", "notes/é è/n.md"];
  expect((await lanes.reconcile(["--prune", "--dry-run"])).by.a).toMatchObject({ saved: wanted, saved_to: null });

  truncateSync(w.write(lanes.folder("a", "notes/huge"), ""), 2 ** 31);
  const tooMuch = await lanes.reconcile(["--prune", "--branch", "pm/a"]);
  expect(tooMuch).toMatchObject({ status: 3, record: { result: "kept", reason: "too_much_to_save" } });
  await w.must(["rm", lanes.folder("a", "notes/huge")]);

  w.write(join(w.state, ".drover/pruned"), "a file in the way");
  const failed = await lanes.reconcile(["--prune"]);
  expect([failed.status, failed.by.a.result, failed.by.b.result]).toEqual([1, "kept", "pruned"]);
  expect(w.read(lanes.folder("a", ".env"))).toBe("new\n");

  await w.must(["rm", join(w.state, ".drover/pruned")]);
  const { result, saved, saved_to: folder } = (await lanes.reconcile(["--prune"])).by.a;
  expect([result, saved]).toEqual(["pruned", wanted]);
  expect(readFileSync(join(folder, ".env"), "utf8")).toBe("new\n");
  expect(readFileSync(join(folder, "notes/é è/n.md"), "utf8")).toBe("idea\n");
  expect(readlinkSync(join(folder, "notes/link"))).toBe("../dist");
  expect([folder, join(folder, ".env")].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  expect(existsSync(lanes.folder("a"))).toBe(false);
});

test.concurrent("a repository inside an ignored or a tracked folder is saved as one that git can read", async () => {
  await using w = await world();
  const lanes = await lanesIn(w);
  await lanes.sh(`put .gitignore data; put src/x 1; landed a; mkdir "$LANES/a/data"
    for d in data src; do (cd "$LANES/a/$d"; git init -q --template=; git add .; git commit -qm "In $d" --allow-empty; git pack-refs --all); done`);
  const { result, saved_to: folder } = (await lanes.reconcile(["--prune"])).record;
  const logs = ["data", "src"].map((part) => w.git(join(folder, part), "log", "--format=%s"));
  expect([result, ...(await Promise.all(logs))]).toEqual(["pruned", "In data", "In src"]);
});

test.concurrent("a lane in use is kept, and an idle agent's pane closes with its lane", async () => {
  await using w = await world();
  const lanes = await lanesIn(w);
  await lanes.sh("for n in idle working blocked draft task shell job outside visited hermes; do landed $n; done");
  await w.shell({ cwd: lanes.path });
  const start = (name, command?) => open(w, lanes, name, command);
  const [idle, working, blocked, draft, task] = await Promise.all(
    ["idle", "working", "blocked", "draft", "task"].map((name) => start(name)),
  );
  const [shell, job, hermes] = await Promise.all([start("shell", ""), start("job", ""), start("hermes", "hermes")]);
  await working.submit("[[wait never]]");
  await blocked.submit("[[ask]]");
  await draft.type("half a thou");
  await task.submit("[[background cd /; sleep 600]]");
  await job.submit("cd /; sleep 600 &");
  w.start(["sleep", "600"], { cwd: lanes.folder("outside") });
  const visitor = await w.shell({ beside: await w.shell(), cwd: lanes.folder("visited") });
  const wanted = {
    idle: "would_prune",
    shell: "would_prune",
    working: "agent_working",
    blocked: "agent_blocked",
    draft: "draft",
    task: "program_running",
    job: "program_running",
    outside: "program_running",
    visited: "program_running",
    hermes: "agent_unreadable",
  };
  await Promise.all([working.waitStatus("working"), blocked.waitStatus("blocked"), draft.waitFor("half a thou")]);
  await Promise.all([task.waitFor("still running"), job.waitFor("[1]"), hermes.waitStatus("idle", "done")]);
  expect(outcomes(await lanes.reconcile(["--prune", "--dry-run"]))).toEqual(wanted);
  const inside = await lanes.reconcile(["--prune", "--branch", "pm/idle"], { cwd: lanes.folder("idle") });
  expect(outcomes(inside)).toEqual({ idle: "program_running" });

  const terms = async () => (await w.panes()).map((pane) => pane.terminal_id);
  const before = await terms();
  const pruned = await lanes.reconcile(["--prune"]);
  expect(outcomes(pruned)).toEqual({ ...wanted, idle: "pruned", shell: "pruned" });
  expect(pruned.by.idle.closed).toEqual([idle.term]);
  expect(await terms()).toEqual(before.filter((term) => term !== idle.term && term !== shell.term));
  expect(await terms()).toContain(visitor.term);
  expect(await draft.screen()).toContain("half a thou");
});

test.concurrent("R2: the last pane of the repository's own workspace is never closed", async () => {
  await using w = await world({ config: "[ui]\nconfirm_close = false\n" });
  const lanes = await lanesIn(w);
  await lanes.sh("landed a; lane b");
  const parent = await w.shell({ cwd: lanes.path });
  const other = await open(w, lanes, "b");
  await parent.submit(`cd '${lanes.folder("a")}' && claude`);
  await parent.waitFor("❯");
  expect(outcomes(await lanes.reconcile(["--prune"]))).toEqual({ a: "would_close_group", b: "not_landed" });
  expect(await w.panes()).toHaveLength(2);

  const spare = await w.shell({ beside: parent, cwd: lanes.path });
  expect(outcomes(await lanes.reconcile(["--prune"]))).toEqual({ a: "pruned", b: "not_landed" });
  expect((await w.panes()).map((pane) => pane.terminal_id)).toEqual([spare.term, other.term]);
});

test.concurrent("nothing is pruned while paused, or while herdr cannot be asked", async () => {
  await using w = await world({ standIn: true });
  const lanes = await lanesIn(w);
  await lanes.sh("landed a");
  const pause = w.write(join(w.state, "PAUSE"), "");
  for (const args of [["--prune"], ["--prune", "--dry-run"]]) {
    expect(await lanes.reconcile(args)).toMatchObject({ status: 3, record: { reason: "paused" } });
  }
  expect(await lanes.reconcile()).toMatchObject({ status: 0, record: { state: "landed" } });
  await w.must(["rm", pause]);

  const unknown = { status: 3, record: { result: "kept", reason: "agents_unknown" } };
  await w.faults.garble("pane.list");
  expect(await lanes.reconcile(["--prune"])).toMatchObject(unknown);
  await w.stopServer();
  expect(await lanes.reconcile(["--prune"])).toMatchObject(unknown);
  expect(existsSync(lanes.folder("a"))).toBe(true);
});

test.concurrent.each([
  ["a commit", "at a put late 1", "changed"],
  ["a new file", 'touch "$LANES/a/late"', "dirty"],
  ["a detached commit", "at a git switch -q --detach; at a put late 1", "changed"],
  ["a commit left behind", "at a git switch -q --detach; at a put late 1; at a git switch -q pm/a", "detached"],
  ["a rewritten base", "git reset -q --hard HEAD~", "changed"],
])("%s that comes while the panes close keeps the lane", async (_, script, reason) => {
  await using w = await world({ standIn: true });
  const lanes = await lanesIn(w);
  await lanes.sh("landed a");
  await open(w, lanes, "a", "");
  const hold = await w.faults.hold("pane.close", { when: "before" });
  const pruning = lanes.reconcile(["--prune"]);
  await hold.reached();
  await lanes.sh(script);
  await hold.release();
  expect(await pruning).toMatchObject({ status: 1, record: { result: "kept", reason } });
  expect(await lanes.sh("git branch --list pm/a")).toContain("pm/a");
  expect(existsSync(lanes.folder("a", "a.txt"))).toBe(true);
});

test.concurrent("a draft that is begun while another lane is pruned keeps its lane", async () => {
  await using w = await world({ standIn: true });
  const lanes = await lanesIn(w);
  await lanes.sh("landed a; landed b");
  await open(w, lanes, "a", "");
  const agent = await open(w, lanes, "b");
  const hold = await w.faults.hold("pane.close", { when: "before" });
  const pruning = lanes.reconcile(["--prune"]);
  await hold.reached();
  await agent.type("one more thing");
  await agent.waitFor("one more thing");
  await hold.release();
  expect(outcomes(await pruning)).toEqual({ a: "pruned", b: "draft" });
});

test.concurrent("a chain is pruned from its end, and a lane that stays goes on from its parent's base", async () => {
  await using w = await world();
  const lanes = await lanesIn(w);
  await lanes.sh(`git branch dev; lane a dev; at a put a 1; lane b pm/a; at b put b 1; at a squash b; at a put b 2
    lane c pm/a; at c put c 1; git config branch.pm/c.droverBase refs/heads/pm/a; git config branch.pm/a.droverBase refs/heads/dev
    git switch -q dev; squash a; git switch -q main`);
  const { records } = await lanes.reconcile(["--prune"]);
  expect(records.map(({ branch, result, landed_in }) => [branch, result, landed_in])).toEqual([
    ["pm/b", "pruned", "pm/a"],
    ["pm/a", "pruned", "dev"],
    ["pm/c", "kept", null],
  ]);
  expect(await lanes.sh("git config --get-regexp drover")).toBe("branch.pm/c.droverbase refs/heads/dev");
});

test.concurrent("zombies are found both ways, and the next step mends each", async () => {
  await using w = await world();
  const lanes = await lanesIn(w);
  await lanes.sh("lane lonely; lane lost; at lost put x 1; landed spent");
  await Promise.all(["lost", "spent"].map((name) => open(w, lanes, name, "")));
  const make = async (branch) => (await w.call("worktree.create", { cwd: lanes.path, branch })).workspace;
  const [forgotten, nameless, theirs] = [await make("pm/forgotten"), await make("pm/nameless"), await make("theirs")];
  await lanes.sh(
    `rm -r ~/.herdr/worktrees/*/*; git worktree prune; git branch -qD pm/nameless; rm -r "$LANES/lost" "$LANES/spent"`,
  );

  // The steps must reach this server from a shell that would find another.
  const { by } = await lanes.reconcile(["--socket", w.socket]);
  expect(by.lonely.next).toEndWith(`--reuse --socket ${w.socket}`);
  const gone = { state: "folder_gone", zombie: "no_folder" };
  expect(by.lonely).toMatchObject({ zombie: "no_agent", agents: [], workspace: null });
  expect(by.lost).toMatchObject({ ...gone, ahead: 1, workspace: expect.any(String) });
  expect(by.forgotten).toMatchObject({ ...gone, workspace: forgotten.workspace_id });
  expect(by[nameless.worktree.checkout_path]).toMatchObject({ ...gone, branch: null, foreign: false });
  expect(by[theirs.worktree.checkout_path]).toMatchObject({ zombie: "no_folder", state: "foreign", next: null });

  const steps = [by.lost, by.forgotten, by.spent, by[nameless.worktree.checkout_path]].map(({ next }) => next);
  await lanes.sh(["export HERDR_SESSION=other", ...steps].join("\n"));
  const states = async () => (await lanes.reconcile()).records.map(({ branch, state }) => [branch, state]);
  expect(await states()).toEqual([
    ["pm/forgotten", "fresh"],
    ["pm/lonely", "fresh"],
    ["pm/lost", "ready"],
    [null, "foreign"],
  ]);
});
