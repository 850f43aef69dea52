import { expect, test } from "bun:test";
import { gitEnvironment } from "./git";
import { trunkOf, workOn } from "./origin";
import { isRecentGit } from "./repository";
import { chainOf } from "./standing";

const created = { commit: "aaa", time: 1, message: "branch: Created from HEAD" };

test.each([
  ["commit: Fast-forward the clock", "own"],
  ["commit (amend): x", "own"],
  ["cherry-pick: x", "own"],
  ["merge pm/b: Merge made by the 'ort' strategy.", "own"],
  ["rebase (finish): refs/heads/pm/a onto ccc", "own"],
  ["my-tool: Fix it", "own"],
  ["pull origin pm/a: Fast-forward", "own"],
  ["reset: moving to origin/pm/a", "own"],
  ["rebase (finish): refs/heads/pm/a onto bbb", "none"],
  ["pull --rebase origin main (finish): refs/heads/pm/a onto bbb", "none"],
  ["rebase (continue) (finish): refs/heads/pm/a onto bbb", "none"],
  ["rebase: checkout pm/a", "none"],
  ["pull --rebase git@example.com:shop main (start): checkout bbb", "none"],
  ["pull --rebase git@example.com:shop main (finish): returning to refs/heads/pm/a", "none"],
  ["merge main: Fast-forward", "none"],
  ["pull --ff-only: Fast-forward", "none"],
  ["reset: moving to main", "none"],
  ["my-tool: updating HEAD", "none"],
  ["Branch: renamed refs/heads/x to refs/heads/pm/a", "none"],
  ["", "none"],
])("after %j the work is %s", (message, kind) => {
  const branch = [{ commit: "bbb", time: 2, message }, created];
  expect(workOn("pm/a", "bbb", { branch, head: [] }, {}).kind).toBe(kind);
});

test("a reflog that misses a move proves nothing", () => {
  expect(workOn("pm/a", "bbb", { branch: [created], head: [] }, {}).kind).toBe("unknown");
});

test.each([
  ["dev", ["dev", "main"], "refs/heads/dev"],
  ["pm/a", ["pm/a", "master"], "refs/heads/master"],
  [null, ["pm/a"], null],
])("with %s checked out among %j, the default base is %s", (checkedOut, names, trunk) => {
  const refs = new Map<string, any>(names.map((name) => [`refs/heads/${name}`, {}]));
  expect(trunkOf(checkedOut, "pm/", refs)).toBe(trunk);
});

test("lanes that are each other's base have none, so neither can land in the other", () => {
  const [a, b]: any[] = [
    { name: "a", base: "refs/heads/b" },
    { name: "b", base: "refs/heads/a" },
  ];
  expect(chainOf(a, new Map([a, b].map((lane) => [`refs/heads/${lane.name}`, lane])))).toEqual([]);
});

test("of the settings in the environment, only safe.directory reaches git", () => {
  const env = gitEnvironment({
    GIT_CONFIG_COUNT: "2",
    GIT_CONFIG_KEY_0: "core.bare",
    GIT_CONFIG_VALUE_0: "true",
    GIT_CONFIG_KEY_1: "safe.directory",
    GIT_CONFIG_VALUE_1: "/src",
  });
  expect(env).toMatchObject({ GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "safe.directory", GIT_CONFIG_VALUE_0: "/src" });
});

test("git 2.39 is the oldest", () => {
  const versions = ["2.38.9", "2.39.3 (Apple Git-146)", "2.100.0", "3.0.0"];
  expect(versions.map((version) => isRecentGit(`git version ${version}`))).toEqual([false, true, true, true]);
});
