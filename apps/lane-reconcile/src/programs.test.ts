import { expect, test } from "bun:test";
import { parseBsdProcesses, programsIn } from "./programs";

const one = (pid, parent, name, more = {}) => ({ pid, parent, name, foreground: 11, cwd: "/lane", ...more });
const SELF = 99;
const panes = [
  { shell: 10, agent: 12 },
  { shell: 20, agent: null },
];
const usual = [one(10, 1, "zsh"), one(11, 10, "sh"), one(12, 11, "claude"), one(20, 1, "bash")];

test.each([
  ["the panes' shells, and the agent with its wrapper", [], []],
  ["the agent's own server", [one(13, 12, "mcp")], []],
  ["a command that the agent runs", [one(13, 12, "make", { foreground: -1, cwd: "/" })], ["make"]],
  ["a job behind the agent", [one(14, 10, "vite", { cwd: "/" })], ["vite"]],
  ["a job of a shell", [one(21, 20, "bash", { cwd: "/" })], ["bash"]],
  ["a program in place of a shell", [one(20, 1, "vim")], ["vim"]],
  ["a stranger in a subfolder", [one(30, 1, "zsh", { cwd: "/lane/src" })], ["zsh"]],
  ["a stranger next door", [one(30, 1, "zsh", { cwd: "/lane2" })], []],
  ["our own git", [one(SELF, 1, "us", { cwd: "/" }), one(31, SELF, "git")], []],
  ["ourselves, run by the lane's agent", [one(SELF, 12, "us", { cwd: "/" })], ["us"]],
])("%s", (_, more, names) => {
  const table = new Map([...usual, ...more].map((process) => [process.pid, process]));
  expect(programsIn("/lane", panes, table, SELF).map(({ name }) => name)).toEqual(names);
});

test("ps and lsof are joined, with lsof's escapes undone", () => {
  const ps = "    1     0     0 /sbin/launchd\n  412     1   500 /Applications/My Editor\n";
  expect(parseBsdProcesses(ps, "p412\nfcwd\nn/Users/a/caf\\xc3\\xa9 2\n")).toEqual([
    { pid: 1, parent: 0, foreground: 0, name: "launchd", cwd: null },
    { pid: 412, parent: 1, foreground: 500, name: "My Editor", cwd: "/Users/a/café 2" },
  ]);
});
