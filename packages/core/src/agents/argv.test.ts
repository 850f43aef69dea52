import { expect, test } from "bun:test";
import { AGENTS, agentFor } from "./registry";

test.each([
  ["claude", ["--model", "opus", "fix it"], ["--model", "opus"]],
  ["claude", ["fix", "--verbose", "--permission-mode=plan"], ["--verbose", "--permission-mode=plan"]],
  ["claude", ["--dangerously-skip-permissions", "go"], ["--dangerously-skip-permissions"]],
  ["claude", ["--resume", "id", "--fork-session", "-c", "--session-id=x", "-r", "--ide"], ["--ide"]],
  ["claude", ["--add-dir", "a", "b", "--", "--fix"], ["--add-dir", "a", "b"]],
  ["claude", ["--append-system-prompt", "--resume", "go"], ["--append-system-prompt", "--resume"]],
  ["claude", ["--setting-sources", "", "go"], ["--setting-sources", ""]],
  ["codex", ["--worktree", "go"], ["--worktree"]],
  ["claude", ["--newer", "value"], ["--newer", "value"]],
  ["claude", ["--newer", "fix the parser"], ["--newer"]],
  ["codex", ["-c", "a=b", "-m", "x", "--search", "go"], ["-c", "a=b", "-m", "x", "--search"]],
  ["codex", ["resume", "--last", "-s", "read-only"], ["-s", "read-only"]],
  ["codex", ["fork", "id", "go", "-i", "a.png", "b.png", "-mx", "more"], ["-mx"]],
  ["pi", ["--session", "p", "-ne", "@a.md", "go", "--thinking", "low"], ["-ne", "--thinking", "low"]],
  ["hermes", ["chat", "-q", "go", "--model", "x"], ["chat", "--model", "x"]],
])("%s %j lasts as %j", (backend, args, lasting) => {
  expect(AGENTS[backend].lastingArgs(args)).toEqual(lasting);
});

const CODEX_FULL = "--dangerously-bypass-approvals-and-sandbox";

test.each([
  ["claude", false, ["go"], ["go"], ["--resume", "S"]],
  [
    "claude",
    true,
    ["go"],
    ["--dangerously-skip-permissions", "go"],
    ["--resume", "S", "--dangerously-skip-permissions"],
  ],
  ["codex", false, [], ["--no-daemon"], ["resume", "S", "--no-daemon"]],
  ["codex", true, ["--no-daemon"], [CODEX_FULL, "--no-daemon"], ["resume", "S", CODEX_FULL, "--no-daemon"]],
  ["claude", false, ["-w", "x", "--ide"], ["-w", "x", "--ide"], ["--resume", "S", "--ide"]],
  [
    "codex",
    false,
    ["--worktree"],
    ["--no-daemon", "--worktree"],
    ["resume", "S", "--no-daemon", "-c", 'tui.resume_cwd="session"'],
  ],
  ["pi", true, ["go"], ["go"], ["--session", "S"]],
  ["hermes", false, [], [], ["--resume", "S"]],
])("%s, full access %p, %j", (backend, fullAccess, args, launch, resume) => {
  expect(AGENTS[backend].launchArgs({ args, fullAccess })).toEqual(launch);
  expect(AGENTS[backend].resumeArgs("S", { args, fullAccess })).toEqual(resume);
});

test.each([
  ["claude", "claude --resume x", true],
  ["claude", "/opt/lib/claude-code/bin/claude.exe", true],
  ["claude", "/home/user/.local/share/claude/versions/2.1.358", true],
  ["claude", "node --no-warnings /lib/@anthropic-ai/claude-code/cli.js", true],
  ["claude", "/bin/sh /home/user/bin/claude", true],
  ["claude", "vim claude", false],
  ["claude", "bash -c claude", false],
  ["claude", "-bash", false],
  ["claude", "node server.js claude", false],
  ["codex", "node /lib/@openai/codex/bin/codex.js", true],
  ["codex", "claude codex", false],
  ["pi", "node /lib/pi-coding-agent/dist/cli.js", true],
  ["pi", "pip install", false],
  ["hermes", "python3.12 /venv/bin/hermes", true],
])("%s is run by `%s`: %p", (backend, line, expected) => {
  expect(AGENTS[backend].isProcess(line.split(" "))).toBe(expected);
});

test.each([
  ["claude", "[Pasted text #1 +29\nlines]", true],
  ["claude", "[Pasted text #2]", true],
  ["claude", "see [Pasted text #2]", false],
  ["codex", "[Pasted Content 1459 chars]", true],
  ["pi", "[paste #1 +30 lines]", true],
])("%s's draft %j is a paste token: %p", (backend, draft, expected) => {
  expect(AGENTS[backend].isPasteToken(draft)).toBe(expected);
});

test("only the four backends have an agent", () => {
  expect(agentFor("codex")).toBe(AGENTS.codex);
  expect(agentFor("constructor")).toBeNull();
});
