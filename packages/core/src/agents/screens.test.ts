import { describe, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { markerOnScreen } from "./marker";
import { AGENTS } from "./registry";

const FOLDER = join(import.meta.dir, "../../../../tests/fixtures/screens");
const index = JSON.parse(readFileSync(join(FOLDER, "index.json"), "utf8"));
const read = (name) => AGENTS[name.split("/")[0]].readScreen(readFileSync(join(FOLDER, `${name}.ansi`), "utf8"));
const tight = (text) => text?.replace(/\s/g, "") ?? null;

describe("every recorded screen is read as its index says", () => {
  test("the index lists every screen", () => {
    const files = readdirSync(FOLDER, { recursive: true }).filter((file) => /^(claude|codex|pi)\/.*\.ansi$/.test(file));
    expect(index.screens.map((entry) => entry.file).sort()).toEqual(files.sort());
  });

  test.each(index.screens.map((entry) => [entry.file, entry]))("%s", (file, entry) => {
    const screen = read(file.replace(".ansi", ""));
    expect(screen.composer).toBe(entry.composer);
    expect(tight(screen.draft)).toBe(tight(entry.draft));
    if (entry.draft_rows) expect(screen.draft.split("\n").map((row) => row.trimEnd())).toEqual(entry.draft_rows);
    expect(screen.placeholder).toBe(entry.placeholder ?? null);
    expect(screen.shellMode).toBe(entry.mode === "shell");
    expect(screen.queued).toEqual(entry.queued ? [entry.queued] : []);
    expect(screen.dialog !== null).toBe(entry.waiting_on_human);
    expect(markerOnScreen(screen, index.marker_text) !== null).toBe(entry.marker);
    expect(screen.working).toBe(entry.herdr_status === "working");
    expect(screen.menu).toBe(file.includes("-menu"));
    if (["empty", "draft"].includes(entry.composer)) expect(screen.width).toBe(entry.width);
  });
});

describe("dialogs", () => {
  test.each([
    ["claude/permission-gate", "permission", "touch made.txt\nDo you want to proceed?", "No", ["4"]],
    ["claude/permission-gate-after-paste", "permission", "touch m3.txt", "No", []],
    ["claude/question-widget", "question", "Which database?", "SQLite", ["down", "enter"]],
    ["claude/model-picker", "other", "Select model", "Fable", ["down", "down", "enter"]],
    ["claude/wall-trust", "trust", "/home/user/proj", "Yes, I trust this folder", ["down", "enter"]],
    ["claude/wall-api-key", "api_key", "use this API key?", "Yes", ["up", "enter"]],
    ["claude/wall-bypass", "bypass", "WARNING", "No, exit", ["enter"]],
    ["codex/permission-gate", "permission", "$ touch made.txt", "Yes, proceed (y)", ["enter"]],
    ["codex/question-widget", "question", "Which database?", "SQLite", ["down", "enter"]],
    ["codex/wall-trust", "trust", "Trust this folder?", "Trust and continue", ["enter"]],
    ["codex/wall-login", "login", "Sign in", "Sign in another way", ["down", "down", "enter"]],
    ["codex/wall-hooks-review", "hooks", "1 hook is new", "Trust all and continue", ["down", "enter"]],
  ])("%s", (name, kind, words, label, keys) => {
    const { dialog } = read(name);
    expect(dialog.kind).toBe(kind);
    expect(dialog.question).toContain(words);
    expect(dialog.question).not.toContain("[[");
    const option = dialog.options.find((candidate) => candidate.label === label);
    expect(AGENTS[name.split("/")[0]].chooseKeys(dialog, option)).toEqual(keys);
  });
});

test("a stop is read only where the last turn ended in one", () => {
  const stops = index.screens.map(({ file }) => [file, read(file.replace(".ansi", "")).stop?.cause]);
  expect(Object.fromEntries(stops.filter(([, cause]) => cause))).toEqual({
    "claude/api-error.ansi": "api_error",
    "claude/interrupted.ansi": "interrupted",
    "claude/permission-denied.ansi": "interrupted",
    "claude/wall-not-logged-in.ansi": "not_logged_in",
    "codex/permission-denied.ansi": "interrupted",
  });
});

test.each(Object.keys(AGENTS))("%s cannot read a shell's screen, or an empty one", (backend) => {
  for (const ansi of ["", "$ ls\r\nnotes.md\r\n$ ", "❯ \r\n"]) {
    expect(AGENTS[backend].readScreen(ansi)).toMatchObject({ composer: "unreadable", dialog: null });
  }
});
