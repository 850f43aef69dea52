import { expect, test } from "bun:test";
import { obstacleTo } from "./obstacles";
import { verdictOn, zombieOf } from "./state";

const agent = (activity, screen = {}, state = "idle") => ({
  proved: {
    herdr: { socket: "/s" },
    pane: { terminal_id: "term_1" },
    agent: { backend: "claude" },
    named: { name: "api" },
    conversation: { state },
  },
  look: activity && { activity, screen: { composer: "empty", queued: [], background: [], ...screen } },
});
const withAgents = (...agents) => ({ presence: { workspaces: ["w2"], seats: [], agents, parent: null } });
const prunable = {
  repo: "/repo",
  branch: "pm/a",
  tip: "abc",
  path: "/lanes/a",
  foreign: false,
  worktree: { branch: "pm/a", locked: false, missing: false },
  checkout: { changes: [], strays: [], operation: null, hasSubmodules: false },
  standing: { base: "refs/heads/main", ahead: 1, landed: true, landing: { by: "squash", ref: "main" }, conflicts: [] },
  programs: [],
  ...withAgents(agent("idle")),
};
const changing = (part, change) => ({ [part]: { ...prunable[part], ...change } });
const open = (change = {}) => changing("standing", { landed: false, landing: null, ...change });

test.each<any>([
  [undefined, "landed", {}],
  [undefined, "landed", { path: null, worktree: null, checkout: null, presence: null }],
  [undefined, "folder_gone", changing("worktree", { missing: true })],
  ["foreign", "foreign", { foreign: true }],
  ["agent_working", "working", withAgents(agent("idle"), agent("working"))],
  ["agent_blocked", "blocked", withAgents(agent("working"), agent("blocked"))],
  ["agent_unreadable", "landed", withAgents(agent("unreadable"))],
  ["agent_unreadable", "landed", withAgents(agent(null))],
  ["draft", "landed", withAgents(agent("idle"), agent("idle", { composer: "draft" }))],
  ["draft", "landed", withAgents(agent("idle", { queued: ["next"] }))],
  ["program_running", "landed", withAgents(agent("idle", { background: ["1 shell"] }))],
  ["program_running", "landed", withAgents(agent("idle", {}, "shell"))],
  ["program_running", "landed", { programs: [{ pid: 7, name: "vim" }] }],
  ["programs_unknown", "landed", { programs: null }],
  ["agents_unknown", "landed", { presence: null }],
  ["would_close_group", "landed", changing("presence", { parent: "w1" })],
  ["unreadable", "unknown", changing("checkout", { changes: null })],
  ["dirty", "dirty", changing("checkout", { changes: [{ path: "x" }] })],
  ["unfinished", "unfinished", changing("checkout", { operation: "merge" })],
  ["detached", "detached", changing("checkout", { strays: ["abc Work"] })],
  ["detached", "detached", changing("worktree", { branch: null })],
  [
    "detached",
    "detached",
    { ...changing("worktree", { missing: true }), ...changing("checkout", { strays: ["a b"] }) },
  ],
  ["has_submodules", "landed", changing("checkout", { hasSubmodules: true })],
  ["locked", "landed", changing("worktree", { locked: true })],
  ["checked_out", "landed", { sharedWith: "/repo" }],
  ["holds_worktree", "landed", { nested: "/lanes/a/b" }],
  ["landing_unknown", "unknown", open({ landed: null })],
  ["landing_unknown", "unknown", open({ landed: null, base: null })],
  ["not_landed", "ready", open()],
  ["not_landed", "fresh", open({ empty: true })],
  ["not_landed", "conflict", open({ conflicts: ["x"] })],
  ["not_landed", "unknown", open({ conflicts: null })],
  ["not_landed", "ready", { ...open(), mission: { result: "marker" } }],
  ["not_landed", "gave_up", { ...open(), mission: { result: "gave_up" } }],
  ["not_landed", "stalled", { ...open(), mission: { result: "idle_no_marker" } }],
  ["not_landed", "stalled", { ...open(), ...withAgents(), mission: { result: "gone" } }],
])("kept for %s, in the state %s (row %#)", (reason, state, change) => {
  const lane = { ...prunable, ...change };
  expect([obstacleTo(lane)?.reason, verdictOn(lane).state]).toEqual([reason, state]);
});

test("a suggested prune names its lane, and looks where the listing did", () => {
  const { next } = verdictOn({ ...prunable, branch: "pm/é" } as any, ["--repo", "my repo"]);
  expect(next).toBe("lane-reconcile --prune --branch 'pm/é' --repo 'my repo'");
});

test("a lane whose agents are unknown is no zombie", () => {
  const zombies = [withAgents(), { presence: null }].map((change) => zombieOf({ ...prunable, ...change } as any));
  expect(zombies).toEqual(["no_agent", null]);
});
