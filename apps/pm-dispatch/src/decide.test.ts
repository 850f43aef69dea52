import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { AGENTS } from "@drover/core/agents/registry";
import { activityOf } from "@drover/core/fleet/look";
import { isExpected, pickOption } from "./choice";
import { decide } from "./decide";
import { countEchoes, holdsOurText } from "./evidence";
import { fateOf } from "./rerun";

const SCREENS = `${import.meta.dir}/../../../tests/fixtures/screens`;

function screenOf(name) {
  return AGENTS[name.split("/")[0]].readScreen(readFileSync(`${SCREENS}/${name}.ansi`, "utf8"));
}

/** herdr says idle throughout: its status must not be what protects anyone. */
function verdict(name, leave = {}, draftIsOurs = false) {
  const screen = screenOf(name);
  const activity = activityOf(screen, "idle", null);
  const seen = { screen, activity, ansi: "", target: { socket: "/s", term: "t" }, readable: true, draftIsOurs };
  const steps = decide(seen, { queue: false, "clear-stray": false, ...leave });
  return steps.reason ?? steps.join(" ");
}

const ALL = { queue: true, "clear-stray": true };

test.each([
  ["claude/empty-fresh", {}, "type"],
  ["claude/empty-suggestion", {}, "type"],
  ["codex/empty-fresh", {}, "type"],
  ["pi/empty-fresh", {}, "type"],
  ["claude/draft-one-line", {}, "stray_composer_text"],
  ["claude/draft-spaces", {}, "stray_composer_text"],
  ["codex/draft-first-line-empty", {}, "stray_composer_text"],
  ["pi/draft-multi-line", ALL, "clear_stray type"],
  ["claude/working-tool", {}, "agent_working"],
  ["codex/working-empty", {}, "agent_working"],
  ["codex/working-empty", { queue: true }, "type"],
  ["claude/working-queued-draft", { queue: true }, "stray_composer_text"],
  ["claude/shell-mode-empty", ALL, "shell_mode"],
  ["codex/shell-mode-draft", ALL, "shell_mode"],
  ["claude/permission-gate-after-paste", ALL, "agent_blocked"],
  ["claude/model-picker", ALL, "agent_blocked"],
  ["codex/wall-trust", ALL, "agent_blocked"],
  ["claude/garbled-size-mismatch", ALL, "composer_unreadable"],
  ["claude/transcript-view", ALL, "composer_unreadable"],
])("%s with %j gives %s", (name, leave, expected) => {
  expect(verdict(name, leave)).toBe(expected);
});

test("our own text gets Enter alone, but never under a gate", () => {
  expect(verdict("claude/draft-one-line", {}, true)).toBe("submit");
  expect(verdict("claude/permission-gate-after-paste", {}, true)).toBe("agent_blocked");
});

test.each([
  ["claude/narrow-draft", "refactor the tokenizer so that it streams", true],
  ["claude/narrow-draft", "so that it streams", false],
  ["claude/narrow-draft", "please refactor the tokenizer so that it streams", false],
  ["codex/enter-eaten-raw-short", "hello there q39z623", true],
  ["claude/draft-large-paste", `${"x\n".repeat(29)}x`, true],
  ["claude/draft-large-paste", "x\nx\nx\nx", false],
  ["codex/draft-large-paste", "x".repeat(1458), true],
  ["codex/draft-large-paste", "x".repeat(2000), false],
  ["claude/shell-mode-draft", "!git status", true],
  ["claude/shell-mode-draft", "git status", false],
  ["claude/empty-suggestion", "run the tests", false],
])("whose draft is on %s (%#)", (name, text, ours) => {
  expect(holdsOurText(AGENTS[name.split("/")[0]], screenOf(name), text)).toBe(ours);
});

test.each([
  ["claude/working-queued", "first question", 1],
  ["claude/working-queued", "also check the docs", 1],
  ["claude/working-queued", "question", 0],
  ["claude/working-queued", "ok", 0],
  ["claude/draft-one-line", "fix the parser", 0],
])("on %s, %j is echoed %d times", (name, text, count) => {
  expect(countEchoes(screenOf(name), text)).toBe(count);
});

test.each([
  ["claude/permission-gate", "4", 4],
  ["claude/permission-gate", "yes", 1],
  ["claude/permission-gate", "NO", 4],
  ["claude/permission-gate", "auto mode", 3],
  ["claude/permission-gate", "yes and", "ambiguous_option"],
  ["claude/permission-gate", "5", "no_such_option"],
  ["claude/permission-gate", "ye", "no_such_option"],
  ["claude/wall-trust", "yes", 2],
  ["claude/question-widget", "sqlite", 2],
  ["codex/permission-gate", "proceed", 1],
])("on %s, --choose %s is %s", (name, choice, expected) => {
  const picked = pickOption(screenOf(name).dialog, choice);
  expect(picked.reason ?? picked.number).toBe(expected);
});

test("an option's key is no part of its words, also where a narrow pane has dropped the space", () => {
  const { dialog } = screenOf("codex/permission-gate");
  const options = ["No(esc)", "No, and say why (n)"].map((label, index) => ({ label, number: index + 1 }));
  expect(pickOption({ ...dialog, options }, "no").number).toBe(1);
});

test("a question is expected by its words, or whole", () => {
  const { dialog } = screenOf("claude/permission-gate");
  const other = screenOf("claude/permission-gate-after-paste").dialog.question;
  const tries = [{ words: "Touch  made.txt" }, { words: "rm" }, { question: dialog.question }, { question: other }];
  expect(tries.map((expectation) => isExpected(dialog, expectation))).toEqual([true, false, true, false]);
});

test.each([
  [{}, "lost"],
  [{ taken: true }, "arrived"],
  [{ inComposer: true }, "in_composer"],
  [{ waiting: true }, "arrived"],
  [{ wouldShow: false }, "unknown"],
  [{ state: "typed" }, "unknown"],
  [{ state: "typed", sameProcess: false }, "lost"],
  [{ state: "queued" }, "arrived"],
  [{ state: "queued", sameProcess: false }, "lost"],
  [{ state: "sent", sameProcess: false }, "arrived"],
])("an earlier run that left %j is %s", (change, fate) => {
  const traces = {
    state: "typing",
    sameProcess: true,
    taken: false,
    waiting: false,
    inComposer: false,
    wouldShow: true,
  };
  expect(fateOf({ ...traces, ...change })).toBe(fate);
});
