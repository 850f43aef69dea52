import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { AGENTS } from "@drover/core/agents/registry";
import { parseFlags } from "@drover/core/cli/flags";
import { checkFlags, FLAGS, parseEnv } from "./flags";
import { isSandboxed } from "./lane/sandbox";
import { otherPath } from "./lane/worktree";
import { needsLogin, stageOf } from "./ready";
import { lacking } from "./running";
import { launchLine } from "./script";
import { formerPlace, leftoverWarning, placeBeside } from "./seat";
import { readSettings, takeSettings, withHooks } from "./settings";

const pane = (id: string, more: object = {}): any => ({
  pane_id: id,
  terminal_id: `term_${id}`,
  workspace_id: id.split(":")[0],
  ...more,
});

test.each([
  ["--tab t --beside t", "cannot be given together"],
  ["--branch b --tab t", "cannot be given together"],
  ["--branch b --base main --reuse", "cannot be given together"],
  ["--setup make", "--setup needs --branch"],
  ["--hook true", "--hook needs --name"],
  ["--resume api --full-access", "--resume and --full-access"],
  ["--resume api -- --model x", "takes no arguments"],
  ["--list --forget api", "cannot be given together"],
  ["--name ../api", "cannot be an agent's name"],
  ["--label a\nb", "one line"],
  ["--timeout 0", "more than 0"],
  ["--env KEY", "KEY=VALUE"],
  ["--env a;b=1", "KEY=VALUE"],
  ["--env A=1 --env A=2", "twice"],
])("%j is a usage error", (line, message) => {
  const { flags, given, rest } = parseFlags(FLAGS, line.split(" "));
  expect(() => {
    checkFlags(flags, given, rest);
    parseEnv(flags.env);
  }).toThrow(message);
});

test("the typed line is printable ASCII whatever the path", () => {
  expect(launchLine("/a/1.sh")).toBe(" /bin/sh /a/1.sh");
  expect(launchLine("/ö '\n%/1.sh")).toBe(String.raw` /bin/sh -c '. "$(printf "/\303\266\040\047\012\045/1.sh")"'`);
});

describe("readiness", () => {
  const screen = (name: string) =>
    readFileSync(join(import.meta.dir, `../../../tests/fixtures/screens/${name}.ansi`), "utf8");
  const rule = "─".repeat(60);
  const codex = (head: string, footer: string) =>
    [head, rule, "\x1b[1m›\x1b[0m \x1b[2mAsk Codex to do anything\x1b[0m", rule, footer].join("\r\n");

  test.each([
    ["claude/empty-fresh", "ready"],
    ["claude/working-empty", "ready"],
    ["claude/garbled-size-mismatch", "loading"],
    ["claude/wall-bypass", "wall"],
    ["codex/empty-fresh", "ready"],
    ["codex/inline-empty", "ready"],
    ["codex/narrow-empty", "ready"],
    ["codex/wall-trust", "wall"],
    ["pi/empty-fresh", "ready"],
  ])("%s is %s", (name, stage) => {
    expect<string>(stageOf(AGENTS[name.split("/")[0] as "pi"], screen(name)).stage).toBe(stage);
  });

  test.each([
    ["  loading", "  ? for shortcuts", "loading"],
    ["  Resuming session…", "  ? for shortcuts", "loading"],
    ["  ~/repo", "  ? for shortcuts", "provisional"],
    ["  ~/repo", "  Waiting for startup  · esc cancel", "loading"],
    ["  ~/repo", "  a-model default · ~/repo\r\n  ? for shortcuts", "ready"],
    ["■ Your refresh token was revoked. Please sign in again.\r\n", "  a-model · ~/repo", "wall"],
    ["• I will renew the refresh token\r\n", "  a-model · ~/repo", "ready"],
  ])("S1: a Codex composer under %j, over %j, is %s", (head, footer, stage) => {
    expect<string>(stageOf(AGENTS.codex, codex(head, footer)).stage).toBe(stage);
  });
});

test.each([
  ["401 token_revoked", true],
  ["Please log out and sign in\n  again.", true],
  ["› Ask Codex to do anything", false],
])("--require-login: %j gives %j", (screen, expected) => {
  expect(needsLogin({ wall: null, screen } as any)).toBe(expected);
});

describe("where a resume starts", () => {
  const seat = { pane: "w1:p1", workspace: "w1", workspace_label: "api" };
  const named: any = { term: "term_old", session: "new", sessions: ["old", "new"], label: "API", seat };
  const holding = (value: string) => ({ agent_session: { value } });
  test.each([
    ["the shell with its session", [pane("w2:p1", holding("old")), pane("w3:p1", holding("new"))], "api", "w3:p1"],
    ["the shell with an earlier one", [pane("w2:p1", holding("old"))], "api", "w2:p1"],
    ["its own pane, with no session", [pane("w1:p1", { label: "API" })], "api", "w1:p1"],
    ["not a pane with another's session", [pane("w1:p1", { label: "API", ...holding("x") })], "api", "tab"],
    ["not a pane whose id was given out again", [pane("w1:p1")], "other", "workspace"],
  ])("%s", (_, panes, label, expected) => {
    const place = formerPlace(named, [...panes], [{ workspace_id: "w1", label, focused: false }]);
    expect(place.at === "split" ? place.pane.pane_id : place.at).toBe(expected);
  });

  test.each([
    ["a wide shell", {}, { width: 80, height: 10 }, "right"],
    ["a shell of unknown size", {}, undefined, "right"],
    ["a narrow shell that stays", {}, { width: 79, height: 40 }, "tab"],
    ["a narrow shell that will be closed", holding("old"), { width: 20, height: 24 }, "down"],
    ["a narrow and low one", holding("old"), { width: 79, height: 23 }, "tab"],
  ])("%s", (_, more, size, expected) => {
    const place = placeBeside(named, pane("w1:p1", more), size);
    expect(place.at === "split" ? (place.direction ?? "right") : place.at).toBe(expected);
  });

  test.each([
    ["its own terminal", pane("w2:p1", { terminal_id: "term_old" }), 1],
    ["its restored pane", pane("w1:p1", { label: "API" }), 1],
    ["not one that restore-cleanup will report", pane("w1:p1", { label: "API", ...holding("new") }), 0],
    ["not another agent's", pane("w1:p1", { label: "API", agent: "codex" }), 0],
    ["not a pane whose id was given out again", pane("w1:p1"), 0],
  ])("a shell that stays is told of: %s", (_, shell, count) => {
    expect(leftoverWarning(named, [shell])).toHaveLength(count);
  });
});

test.each([
  ["--resume id --dangerously-skip-permissions --model opus", { A: "1" }, []],
  ["--resume id --model haiku", { A: "2" }, ["--dangerously-skip-permissions", "--model opus", "$A"]],
  ["--model opus --dangerously-skip-permissions", null, []],
])("S3: claude %s with %j lacks %j", (line, env, missing) => {
  const named: any = {
    backend: "claude",
    args: ["-w", "--model", "opus", "a prompt"],
    full_access: true,
    env: { A: "1" },
  };
  expect(lacking(named, ["claude", ...line.split(" ")], env)).toEqual([...missing]);
});

describe("settings", () => {
  test("the last --settings before -- counts", () => {
    const args = ["--settings", "a", "-c", "--settings=b", "--", "--settings", "c"];
    expect(takeSettings(args)).toEqual({ value: "b", others: ["-c", "--", "--settings", "c"] });
  });

  test("rules keep the folder that they start from", () => {
    const deny = ["Read(/k/**)", "Edit(//etc/x)", "Read(./x)", "Bash(/bin/rm:*)"];
    expect(readSettings(JSON.stringify({ permissions: { deny, defaultMode: "plan" } }), "/p")).toEqual({
      permissions: { deny: ["Read(//p/k/**)", ...deny.slice(1)], defaultMode: "plan" },
    });
  });

  test.each(["{oops", '{"hooks":[]}', '{"hooks":{"Stop":1}}'])("%s is refused", (text) => {
    expect(() => withHooks(readSettings(text, "/"), [{ command: "x", events: ["Stop"] }])).toThrow("--settings");
  });
});

test.each([
  ["", "", true],
  ["--yolo", "", false],
  ["-a never -s danger-full-access", "", false],
  ['-c sandbox_mode="danger-full-access"', "", false],
  ["", 'sandbox_mode = "danger-full-access"', false],
  ["--sandbox=read-only", 'sandbox_mode = "danger-full-access"', true],
  ["", '[profiles.x]\nsandbox_mode = "danger-full-access"', true],
])("codex %j with config %j: sandboxed is %j", (line, config, expected) => {
  expect(isSandboxed(line.split(" "), config)).toBe(expected);
});

test.each([
  ["Preparing worktree (checking out 'pm/ö')\nfatal: '/it's/pm/app/pm' already exists", /^\/it's\/pm\/app\/pm-\w{6}$/],
  ["fatal : « /w/app/pm » existe déjà", /^\/w\/app\/pm-\w{6}$/],
  ["fatal: disk full", /^null$/],
])("a folder that is taken: %j", (message, expected) => {
  expect(String(otherPath(message, { branch: "pm/ö", common: "/app/.git" }))).toMatch(expected);
});
