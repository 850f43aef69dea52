import { expect, test } from "bun:test";
import { reasonToKeep } from "./decide";
import { isDefaultSocket, objectionTo } from "./server";

const agent_session = { source: "herdr:claude", agent: "claude", kind: "id", value: "s1" };
const shell = { pid: 40, name: "bash", argv: ["/bin/bash"] };
const main = { workspace_id: "w1", worktree: { repo_key: "r", is_linked_worktree: false } };
const lane = { workspace_id: "w2", worktree: { repo_key: "r", is_linked_worktree: true } };
const running = (...foreground_processes: object[]) => ({ info: { foreground_processes } });

function verdict({ pane: paneChange, info, others = [], workspaces = [{ workspace_id: "w1" }] }: any) {
  const pane = { pane_id: "w1:p1", terminal_id: "term_1", workspace_id: "w1", agent_session, ...paneChange };
  const idle = { shell_pid: 40, foreground_process_group_id: 40, foreground_processes: [shell] };
  return reasonToKeep({ pane, info: { ...idle, ...info }, panes: [pane, ...others], workspaces }, ["s0", "s1"])?.reason;
}

test.each([
  {},
  running({ pid: 40, name: "zsh", argv: ["-zsh"] }),
  running({ ...shell, argv: ["bash", "--login", "-i"] }),
  { workspaces: [main] },
  { workspaces: [main, lane], others: [{ pane_id: "w1:p2", workspace_id: "w1" }] },
  { workspaces: [main, lane], pane: { workspace_id: "w2" } },
  { workspaces: [main, { ...lane, worktree: { ...lane.worktree, repo_key: "another" } }] },
])("%j is closed", (change) => {
  expect(verdict(change)).toBeUndefined();
});

test.each([
  [{ pane: { agent: "claude" } }, "live_agent"],
  [running({ pid: 40, name: "claude", argv: ["claude"] }), "live_agent"],
  [{ pane: { agent_session: undefined } }, "other_session"],
  [{ pane: { agent_session: { ...agent_session, value: "s2" } } }, "other_session"],
  [running(), "foreground_unknown"],
  [{ info: { foreground_process_group_id: 41 } }, "busy"],
  [running({ pid: 40, name: "sleep", argv: ["sleep"] }), "busy"],
  [running(shell, { ...shell, pid: 41 }), "busy"],
  [running({ ...shell, argv: ["bash", "deploy.sh"] }), "busy"],
  [running({ ...shell, argv: ["bash", "-lc", "make"] }), "busy"],
  [{ workspaces: [] }, "unreadable"],
  [{ workspaces: [main, lane], others: [{ pane_id: "w2:p1", workspace_id: "w2" }] }, "would_close_group"],
  [{ workspaces: [main, { ...main, workspace_id: "w3" }] }, "would_close_group"],
  [{ workspaces: [{ ...main, worktree: {} }, lane] }, "would_close_group"],
])("%j is kept", (change, reason) => {
  expect(verdict(change)).toBe(reason);
});

test.each([[0], [false], [true], [""], ["40"], [-1], [null], [1.5], [undefined]])(
  "a pid of %p keeps the pane",
  (bad) => {
    const both = { shell_pid: bad, foreground_process_group_id: bad, foreground_processes: [{ ...shell, pid: bad }] };
    for (const info of [{ shell_pid: bad }, { foreground_process_group_id: bad }, both]) {
      expect(verdict({ info })).toBe("foreground_unknown");
    }
  },
);

const ours = { pid: 7, start: "100", boot: "b" };
const server = { socket: "/s", isDefault: false, live: ours, recorded: { socket: "/s", process: ours, config: null } };

test.each([
  [{}, undefined],
  [{ isDefault: true }, "default_server"],
  [{ recorded: null }, "server_not_ours"],
  [{ live: null }, "server_not_ours"],
  [{ live: { ...ours, pid: 8 } }, "server_not_ours"],
  [{ live: { ...ours, start: "101" } }, "server_not_ours"],
  [{ live: { ...ours, boot: "c" } }, "server_not_ours"],
])("the server %j gives %p", (change, reason) => {
  expect(objectionTo({ ...server, ...change })?.reason).toBe(reason);
});

test.each([
  ["/nowhere/herdr/herdr.sock", true],
  ["/nowhere/herdr/sessions/fleet/herdr.sock", false],
])("%s is the user's own: %p", (socket, wanted) => {
  expect(isDefaultSocket(socket)).toBe(wanted);
});
