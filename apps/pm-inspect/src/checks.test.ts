import { expect, test } from "bun:test";
import { failure } from "@drover/core/cli/failure";
import { checksOf } from "./checks";
import type { Survey } from "./survey";

const programs = { git: "/bin/git", python3: "/bin/python3", codex: "/bin/codex" };
const healthy: Survey = {
  socket: "/c/herdr/sessions/fleet/herdr.sock",
  pong: { version: "0.8.2" },
  fault: null,
  features: { worktree: true },
  program: "/bin/herdr",
  client: { version: "0.8.2" },
  paneOk: true,
  stateRoot: "/s",
  stateFault: null,
  paused: false,
  missingTools: [],
  integrations: { claude: "current" },
  programs,
  config: "/c/herdr/config.toml",
  toasts: true,
  codexHome: true,
  codexPlugin: null,
};

const faults = (survey: Survey) => checksOf(survey).filter(({ level }) => level !== "ok");

test("a healthy machine has no fault", () => {
  expect(faults(healthy)).toEqual([]);
});

test.each<[string, string, string, Partial<Survey>]>([
  ["server", "fail", "herdr --session fleet", { fault: failure("server_down", "x") }],
  ["server", "fail", "herdr update", { fault: failure("herdr_too_old", "x") }],
  ["server", "fail", "--full-access", { fault: failure("socket_denied", "x") }],
  ["server", "fail", "Stop the server", { fault: failure("server_unresponsive", "x") }],
  ["features", "warn", "herdr update", { features: { worktree: false } }],
  ["client", "warn", "PATH", { program: null }],
  ["client", "warn", "Restart", { client: { version: "0.9.1" } }],
  ["pane", "warn", "--term", { paneOk: null }],
  ["pane", "warn", "--term", { paneOk: false }],
  ["state", "fail", "XDG_STATE_HOME", { stateFault: "EROFS" }],
  ["pause", "warn", "pm-status unpause", { paused: true }],
  ["tools", "warn", "PATH", { missingTools: ["pm-await"] }],
  ["git", "warn", "git", { programs: { ...programs, git: null } }],
  ["agents", "warn", "npm install", { integrations: {} }],
  ["pi_integration", "warn", "herdr integration install pi", { integrations: { pi: "not installed" } }],
  ["claude_integration", "warn", "herdr integration status", { integrations: { claude: null } }],
  ["claude_integration", "warn", "python3", { programs: { ...programs, python3: null } }],
  ["toasts", "warn", "[ui.toast]", { toasts: false }],
  ["toasts", "warn", "herdr config check", { toasts: null }],
  ["review", "warn", "codex login", { codexHome: false }],
  ["review", "warn", "@openai/codex", { programs: { ...programs, codex: null } }],
])("%s is a %s, fixed by %s", (check, level, fix, change) => {
  expect(faults({ ...healthy, ...change })).toMatchObject([{ check, level, fix: expect.stringContaining(fix) }]);
});
