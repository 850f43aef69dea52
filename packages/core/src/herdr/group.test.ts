import { expect, test } from "bun:test";
import { emptiedParents, takenAlong } from "./group";

const pane = (id: string): any => ({ pane_id: id, workspace_id: id.split(":")[0] });
const workspace = (id: string, worktree?: object): any => ({ workspace_id: id, worktree });
const ALL = [
  workspace("w1", { repo_key: "a", is_linked_worktree: false }),
  workspace("w2", { repo_key: "a", is_linked_worktree: true }),
  workspace("w3", { repo_key: "b", is_linked_worktree: false }),
  workspace("w4"),
];

test.each([
  ["a parent's last pane", ["w1:p1", "w2:p1"], [], ["w2"]],
  ["one of a parent's panes", ["w1:p1", "w1:p2"], [], []],
  ["a lane's last pane", ["w2:p1"], [], []],
  ["a parent with no lane", ["w3:p1"], [], []],
  ["a plain workspace's last pane", ["w4:p1"], [], []],
  ["a parent beside a lane of no named repository", ["w3:p1"], [workspace("w5", { is_linked_worktree: true })], ["w5"]],
  ["a worktree that herdr says nothing of", ["w5:p1"], [workspace("w5", {})], ["w1", "w2", "w3"]],
  ["the last pane of an unlisted workspace", ["w9:p1"], [], null],
])("R2: what closes with %s", (_, ids, more, taken) => {
  const panes = ids.map(pane);
  expect(takenAlong(panes[0], panes, [...ALL, ...more])).toEqual(taken && [...taken]);
});

test("a parent is emptied only by the close of all its panes", () => {
  const panes = ["w1:p1", "w1:p2", "w2:p1"].map(pane);
  expect(emptiedParents(panes, panes, ALL)).toEqual([ALL[0]]);
  expect(emptiedParents(panes.slice(1), panes, ALL)).toEqual([]);
});
