// The git side of lane-reconcile, which needs no server.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { lanesIn } from "../support/lanes";
import { world } from "../support/world";

const gitOnly = () => world({ server: false, agents: () => {} });

const landed = (by) => ({ state: "landed", landed: true, landed_by: by, conflicts: [], files: [] });
const fresh = { state: "fresh", landed: false };
const ready = { state: "ready", landed: false, conflicts: [] };

// Each lane's history, in which $n is its name and $f a file of 40 lines of its own, and the record that it must give.
const HISTORIES = {
  "just made": ["", { ...fresh, ahead: 0, base: "main" }],
  "just made, and caught up by a merge": ["put $n x; at $n git merge -q main", fresh],
  "just made, and caught up by a rebase": ["put $n x; at $n git rebase -q main", fresh],
  "just made, and rebased by name with nothing to do": ["at $n git rebase -q main pm/$n", fresh],
  "just made, and caught up by a reset": ["put $n x; at $n git reset -q --hard main", fresh],
  "its only commit dropped": ["at $n put $n x; at $n git reset -q --hard HEAD~", fresh],
  "its only commit reverted": ["at $n put $n x; at $n git revert --no-edit HEAD", { ...fresh, ahead: 2 }],
  "not landed": ["at $n line $f 3 a; at $n line $f 9 b; line $f 30 c", { ...ready, ahead: 2 }],
  "in conflict": ["at $n line $f 3 a; line $f 3 b", { state: "conflict", landed: false, conflicts: ["$f"] }],
  "fast-forwarded": ["at $n line $f 3 a; git merge -q pm/$n", { ...landed("merge"), ahead: 0 }],
  merged: ["at $n line $f 3 a; merge $n", landed("merge")],
  "rebased, then fast-forwarded": [
    "at $n line $f 3 a; line $f 30 b; at $n git rebase -q main; git merge -q pm/$n",
    landed("merge"),
  ],
  "picked one by one": [
    "at $n line $f 3 a; at $n put $n b; line $f 30 c; git cherry-pick main..pm/$n",
    { ...landed("rebase"), ahead: 2 },
  ],
  "picked, and changed between the picks": [
    "at $n line $f 3 a; at $n put $n b; put $n.2 c; git cherry-pick pm/$n~; line $f 3 z; git cherry-pick pm/$n",
    landed("rebase"),
  ],
  "only one of two commits picked": ["at $n line $f 3 a; at $n line $f 9 b; put $n c; git cherry-pick pm/$n~", ready],
  "picked, but with other indentation": [
    `at $n line $f 3 a; put $n c; git cherry-pick pm/$n; sed '3s/^/  /' $f >x; mv x $f; git commit -qa --amend --no-edit`,
    { state: "conflict", landed: false },
  ],
  squashed: ["at $n line $f 3 a; at $n put $n b; squash $n", landed("squash")],
  "squashed beside a stranger with its date and subject": [
    "at $n line $f 3 a; touch $n; git add $n; git commit -qC pm/$n; squash $n",
    landed("squash"),
  ],
  "squashed, and changed again": ["at $n line $f 3 a; at $n put $n b; squash $n; line $f 3 z", landed("squash")],
  "squashed into a changed file, and changed again": [
    "at $n line $f 3 a; at $n line $f 9 b; line $f 30 c; squash $n; line $f 3 z",
    landed("squash"),
  ],
  "squashed among many changes to its file": [
    `at $n line $f 3 a; at $n line $f 9 b; for i in 20 25 30 35; do line $f $i c; done; squash $n
     for i in 3 9 22 33; do line $f $i z; done`,
    landed("squash"),
  ],
  "not landed, among many changes to its file": [
    "at $n line $f 3 a; for i in 20 25 30 35; do line $f $i a; done",
    ready,
  ],
  "squashed, and its file removed": ["at $n put $n a; squash $n; git rm -q $n; git commit -qm Drop", landed("squash")],
  "a rename squashed, and changed again": [
    "at $n git mv $f $n; at $n line $n 3 a; line $f 30 b; squash $n; line $n 3 z",
    landed("squash"),
  ],
  "squashed, then its base merged in": [
    "at $n line $f 3 a; squash $n; at $n git merge -q --no-edit main",
    landed("squash"),
  ],
  "squashed, then reset to its base": [
    "at $n line $f 3 a; squash $n; at $n git reset -q --hard main",
    landed("squash"),
  ],
  "squashed, then one more commit": ["at $n line $f 3 a; squash $n; at $n line $f 20 b", ready],
  "squashed, then a file taken back": [
    "at $n line $f 3 a; at $n put $n b; squash $n; at $n git revert --no-edit HEAD",
    ready,
  ],
  "squashed into a changed file, then a line taken back": [
    "at $n line $f 3 a; at $n line $f 9 b; line $f 30 c; squash $n; at $n git revert --no-edit HEAD",
    ready,
  ],
  "squashed, then a file taken back on both sides": [
    "at $n line $f 3 a; at $n put $n b; squash $n; at $n git revert --no-edit HEAD; git cherry-pick pm/$n",
    landed("squash"),
  ],
  "a file taken back and a line rewritten, then squashed": [
    "at $n line $f 3 a; at $n put $n b; at $n git revert --no-edit HEAD; at $n line $f 3 b; squash $n",
    landed("squash"),
  ],
  "with a detached commit that a rebase left behind": [
    "at $n git switch -q --detach; at $n put $n a; at $n git rebase -q main pm/$n",
    { state: "detached" },
  ],
  "merged, then one more commit": ["at $n line $f 3 a; merge $n; at $n line $f 20 b", { ...ready, ahead: 1 }],
  "squashed, but without its change of mode": [
    "at $n line $f 3 a; squash $n; at $n chmod +x $f; at $n git commit -qa --amend --no-edit",
    ready,
  ],
  "its worktree removed": ['at $n put $n a; git worktree remove "$LANES/$n"', { ...ready, path: null, zombie: null }],
  "its folder deleted": ['at $n put $n a; rm -r "$LANES/$n"', { state: "folder_gone", zombie: "no_folder" }],
  "in mid-rebase": [
    "at $n line $f 3 a; line $f 3 b; at $n git rebase -q main || true",
    { state: "unfinished", landed: false },
  ],
  "with a staged and a new file": [
    `at $n touch "é $n" $n; at $n git add $n`,
    { state: "dirty", changed: 2, files: ["$n", "é $n"] },
  ],
  "with an edit under assume-unchanged": [
    `at $n git update-index --assume-unchanged $f; echo x >>"$LANES/$n/$f"`,
    { state: "dirty", changes: [{ status: " M", path: "$f" }] },
  ],
  "with an edit under skip-worktree": [
    `at $n git update-index --skip-worktree $f; echo x >>"$LANES/$n/$f"`,
    { state: "dirty", changed: 1 },
  ],
  "with an edit in a split index": [
    `at $n git update-index --assume-unchanged $f; at $n git update-index --split-index; echo x >>"$LANES/$n/$f"`,
    { state: "dirty", changed: 1 },
  ],
  "with marked files that are unedited": ["at $n git update-index --assume-unchanged $f", fresh],
  "with a sparse checkout": ["at $n git sparse-checkout set --no-cone /README.md", fresh],
};

describe("one repository with lanes of every history", () => {
  const cases = Object.entries(HISTORIES).map(([title, [script, expected]], index) => {
    const fill = (text) => text.replaceAll("$n", `n${index}`).replaceAll("$f", `f${index}`);
    return {
      title,
      name: `n${index}`,
      script: fill(`lane $n\n${script}`),
      expected: JSON.parse(fill(JSON.stringify(expected))),
    };
  });
  let w;
  let lanes;
  let plain;
  beforeAll(async () => {
    w = await gitOnly();
    lanes = await lanesIn(w);
    const files = `for i in $(seq 0 ${cases.length}); do seq "$i"01 "$i"40 >f$i; done; git add .; git commit -qm Files`;
    await lanes.sh([files, ...cases.map(({ script }) => script)].join("\n"));
    plain = await lanes.reconcile();
  });
  afterAll(() => w[Symbol.asyncDispose]());

  test.each(cases)("$title", ({ name, expected }) => {
    expect(plain.by[name]).toMatchObject(expected);
  });

  test("with no herdr, the agents are unknown and the listing succeeds", () => {
    expect(plain.status).toBe(0);
    expect(plain.records.map(({ agents }) => agents)).toEqual(cases.map(() => null));
    expect(plain.stderr).toContain("The agents are unknown");
  });

  test("ahead and behind are git's own counts", async () => {
    const branches = plain.records.map(({ branch }) => branch).join(" ");
    const counts = await lanes.sh(`for b in ${branches}; do git rev-list --left-right --count main...$b; done`);
    expect(plain.records.map(({ behind, ahead }) => `${behind}\t${ahead}`).join("\n")).toBe(counts);
  });

  test("a listing writes nothing in the repository, and leaves no scratch files", async () => {
    const snapshot = () => lanes.sh(`find .git "$TMPDIR" -type f -exec cksum {} + | sort; ls "$TMPDIR"`);
    await lanes.sh(`touch "$LANES"/n0/f*`);
    const before = await snapshot();
    expect((await lanes.reconcile()).records).toEqual(plain.records);
    expect(await snapshot()).toBe(before);
  });

  test("from inside a lane, or with --repo, the lanes are the same", async () => {
    const facts = ({ records }) => records.map(({ next, ...others }) => others);
    expect(facts(await lanes.reconcile([], { cwd: lanes.folder("n3") }))).toEqual(facts(plain));
    expect(facts(await lanes.reconcile(["--repo", lanes.path], { cwd: "." }))).toEqual(facts(plain));
  });

  test("no GIT_ variable changes a record", async () => {
    const other = await w.repo("other");
    const env = {
      GIT_DIR: `${other.path}/.git`,
      GIT_COMMON_DIR: `${other.path}/.git`,
      GIT_WORK_TREE: other.path,
      GIT_INDEX_FILE: `${other.path}/.git/index`,
      GIT_OBJECT_DIRECTORY: `${other.path}/.git/objects`,
      GIT_NAMESPACE: "x",
      GIT_DIFF_OPTS: "-u0",
      GIT_EXTERNAL_DIFF: "true",
      GIT_TRACE: "/dev/stdout",
      GIT_CONFIG: "/dev/null",
      GIT_CONFIG_COUNT: "1",
      GIT_CONFIG_KEY_0: "core.excludesFile",
      GIT_CONFIG_VALUE_0: w.write("everything", "*\n"),
    };
    expect((await lanes.reconcile([], { env })).records).toEqual(plain.records);
  });

  test("L2: no setting changes a record", async () => {
    const settings = `[status]\nshowUntrackedFiles = no\nbranch = true\nshort = true\nrelativePaths = true\nrenames = copies
      [color]\nui = always\n[column]\nui = always\n[i18n]\nlogOutputEncoding = UTF-16
      [log]\nshowSignature = true\ndate = relative\ndecorate = full\n[format]\npretty = oneline
      [diff]\nrenames = false\nexternal = true\nnoprefix = true\nalgorithm = patience\nignoreSubmodules = all
      [merge]\ndefault = mine\nrenames = false\n[merge "mine"]\ndriver = true\n[branch]\nsort = -committerdate
      [core]\nabbrev = 4\nquotePath = true\nignoreStat = true\nignoreCase = true\nfsmonitor = ${w.write("quiet", "#!/bin/sh\nprintf 't\\0'\n", 0o755)}
      attributesFile = ${w.write("attributes", "* merge=mine\n")}\n`;
    await lanes.sh(`git config include.path "${w.write("settings", settings)}"; git replace --graft main`);
    expect((await lanes.reconcile()).records).toEqual(plain.records);
  });
});

test.concurrent("lanes that touch the same files name each other, until one has landed", async () => {
  await using w = await gitOnly();
  const lanes = await lanesIn(w);
  await lanes.sh(`numbers "ü 1"; for n in a b c d e; do lane $n; done
    at a line "ü 1" 3 a; at b line "ü 1" 20 b; echo x >>"$LANES/c/ü 1"; at d put own d; at e line "ü 1" 30 e; squash e`);
  const { by } = await lanes.reconcile();
  expect(by.a.overlaps).toEqual([
    { branch: "pm/b", files: ["ü 1"] },
    { branch: "pm/c", files: ["ü 1"] },
  ]);
  expect([by.d.overlaps, by.e.overlaps]).toEqual([[], []]);
  expect((await lanes.reconcile(["--branch", "pm/a"])).records).toEqual([by.a]);
});

test.concurrent("a chained lane is compared with its parent, and goes where that one has landed", async () => {
  await using w = await gitOnly();
  const lanes = await lanesIn(w);
  await lanes.sh("lane a; at a put a 1; lane b pm/a; at b put b 1; lane c pm/a");
  let { by } = await lanes.reconcile();
  expect(by.b).toMatchObject({ base: "pm/a", ahead: 1, files: ["b"], overlaps: [] });
  expect(by.c).toMatchObject({ ...fresh, base: "pm/a" });
  await lanes.sh("squash a");
  ({ by } = await lanes.reconcile());
  expect([by.a, by.b, by.c]).toMatchObject([landed("squash"), { ...ready, base: "main" }, fresh]);
  await lanes.sh(`git worktree remove "$LANES/a"; git branch -qD pm/a; squash b`);
  ({ by } = await lanes.reconcile());
  expect([by.b, by.c]).toMatchObject([landed("squash"), fresh]);
});

test.concurrent("the base is the recorded one, else the reflog's, and --base beats both", async () => {
  await using w = await gitOnly();
  const lanes = await lanesIn(w);
  await lanes.sh(`git branch dev; lane a dev; lane b; git config branch.pm/b.droverBase refs/heads/dev
    GIT_COMMITTER_DATE='1700000000 +0000' lane c; at c put c 1; git switch -qc trial; merge c`);
  const bases = async (...args) => (await lanes.reconcile(args)).records.map(({ base, state }) => `${base} ${state}`);
  expect(await bases()).toEqual(["dev fresh", "dev fresh", "main ready"]);
  expect(await bases("--base", "trial")).toEqual(["trial fresh", "trial fresh", "trial landed"]);
  expect(await lanes.reconcile(["--base", "nope"])).toMatchObject({ status: 2 });
});

test.concurrent("a lane has landed once the remote has it, and a pushed one has not", async () => {
  await using w = await gitOnly();
  const lanes = await lanesIn(w);
  await lanes.sh(`git clone -q --bare . ~/remote; git remote add origin ~/remote; git push -qu origin main
    for n in a b c; do lane $n; at $n put $n 1; at $n git push -qu origin pm/$n; done
    git worktree remove "$LANES/c"; git branch -qD pm/c; git worktree add -q "$LANES/c" pm/c
    squash a; squash c; git push -q; git reset -q --hard HEAD~2`);
  const { by } = await lanes.reconcile();
  const remote = { ...landed("squash"), base: "main", landed_in: "origin/main" };
  expect([by.a, by.b, by.c]).toMatchObject([remote, ready, remote]);
});

test.concurrent("a lane that was cut from its own remote branch has not landed in that, nor in itself", async () => {
  await using w = await gitOnly();
  const lanes = await lanesIn(w);
  await lanes.sh(`git init -q --bare ~/remote; git remote add origin ~/remote; git push -q origin main:pm/a main:pm/b
    for n in a b; do lane $n; git config branch.pm/$n.droverBase refs/remotes/origin/pm/$n; at $n put $n 1; done
    git push -q origin pm/b`);
  const againstMain = { ...ready, base: "main", ahead: 1 };
  expect((await lanes.reconcile()).records).toMatchObject([againstMain, againstMain]);
  expect((await lanes.reconcile(["--base", "origin/pm/a"])).by.a).toMatchObject({ ...ready, base: "origin/pm/a" });
});

test.concurrent("with no reflogs, only what cannot be told apart is unknown", async () => {
  await using w = await gitOnly();
  const lanes = await lanesIn(w);
  await lanes.sh(`git config core.logAllRefUpdates false; landed a; lane b; at b put b 1; merge b
    lane c; at c put c 1; git merge -q pm/c; lane d; git config branch.pm/d.droverStart "$(git rev-parse HEAD)"`);
  const { records } = await lanes.reconcile();
  expect(records).toMatchObject([landed("squash"), landed("merge"), { state: "unknown", landed: null }, fresh]);
});

test.concurrent("one damaged lane is unknown, and hides no other", async () => {
  await using w = await gitOnly();
  const lanes = await lanesIn(w);
  await lanes.sh(`landed a; lane b; at b put README.md b; lane c; echo junk >.git/worktrees/c/index
    lane d; at d git checkout -q --orphan x; at d put d 1; at d git checkout -qB pm/d; put README.md main
    rm -f ".git/objects/$(git rev-parse pm/b:README.md | sed 's|..|&/|')"`);
  const { by, status } = await lanes.reconcile();
  expect(status).toBe(0);
  expect(by.a).toMatchObject(landed("squash"));
  expect(by.b).toMatchObject({ state: "unknown", conflicts: null });
  expect(by.c).toMatchObject({ state: "unknown", changes: null });
  expect(by.d).toMatchObject({ landed: false, ahead: 1, conflicts: ["README.md"] });
});

test.concurrent.each([
  ["bare", "git clone -q --bare . ../copy"],
  ["split-off", "git clone -q --separate-git-dir ../elsewhere . ../copy"],
  ["shallow", 'put x 1; git clone -q --depth 1 "file://$PWD" ../copy'],
  ["SHA-256", "git init -q --object-format=sha256 ../copy; (cd ../copy; put x 1)"],
])("a %s repository works", async (_, make) => {
  await using w = await gitOnly();
  const lanes = await lanesIn(w, "plain");
  await lanes.sh(
    `${make}; cd ../copy; git worktree add -qf ../trunk main; cd ../trunk; landed a; lane b; at b put b 1`,
  );
  expect((await lanes.reconcile([], { cwd: "copy" })).records).toMatchObject([
    landed("squash"),
    ready,
    { foreign: true },
  ]);
});

test.concurrent("only the prefix is ours, and a terminal gets a table", async () => {
  await using w = await gitOnly();
  const lanes = await lanesIn(w);
  expect(await lanes.reconcile()).toMatchObject({ status: 0, stdout: "" });
  await lanes.sh(
    `landed été; git worktree add -q -b fix/x ../fix; git worktree add -q --detach ../look; git branch loose`,
  );
  const owners = async (...args) =>
    (await lanes.reconcile(args)).records.map(({ branch, foreign }) => [branch, foreign]);
  expect(await owners()).toEqual([
    ["pm/été", false],
    ["fix/x", true],
    [null, true],
  ]);
  expect((await owners("--branch-prefix", "fix/")).filter(([, foreign]) => !foreign)).toEqual([["fix/x", false]]);

  const tty = w.terminal(["lane-reconcile"], { cwd: lanes.path, cols: 200 });
  await tty.done;
  expect(await tty.screen()).toMatch(/LANE +STATE +AGENT.*\npm\/été +landed +unknown +- +main \+1 -1/);
  expect(await tty.screen()).toContain("pm/été: it is squashed into main");
});

test.concurrent("bad input is named", async () => {
  await using w = await gitOnly();
  const lanes = await lanesIn(w);
  await lanes.sh("lane parser");
  const outcome = async (args, options) => {
    const { status, record } = await lanes.reconcile(args, options);
    return [status, record.reason];
  };
  expect(await outcome([], { cwd: "." })).toEqual([1, "not_a_repository"]);
  expect(await outcome(["--repo", "nowhere"])).toEqual([1, "not_a_repository"]);
  expect(await outcome(["--dry-run"])).toEqual([2, "usage"]);
  expect(await outcome(["--branch-prefix", ""])).toEqual([2, "usage"]);
  expect(await outcome(["--prune", "--branch", "pm/parse"])).toEqual([6, "no_such_lane"]);
  w.write("bin/git", '#!/bin/sh\ncase "$*" in *version) echo git version 2.34.1 ;; *) exit 129 ;; esac\n', 0o755);
  expect(await outcome([])).toEqual([1, "git_too_old"]);
  expect(existsSync(lanes.folder("parser"))).toBe(true);
});
