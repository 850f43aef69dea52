import { expect, test } from "bun:test";
import { objectionIn } from "./check";

const ran = (change: object) => ({ status: 1, stdout: "", stderr: "", timedOut: false, overflowed: false, ...change });
const found = (...lines: string[]) => ({ stdout: ["config: issues found", ...lines, ""].join("\n") });
const PARSE_ERROR = [
  "config parse error: TOML parse error at line 12, column 8",
  "   |",
  '12 | token = "hunter2" oops',
  "   |        ^^^^^^^",
  "expected newline",
  "; using defaults",
];

test.each([
  { status: 0, stdout: "config: ok\n" },
  found("unknown config key ui.nope; ignoring key"),
  found("unknown config section [nope]; ignoring section"),
  found("missing sound file: ui.sound.path = a.mp3 resolves to /a.mp3; using default sound"),
  found('invalid keybinding: keys.prefix = "x+"; using fallback'),
  found("unknown config key config parse error: using defaults; ignoring key"),
  found("a notice of a later herdr"),
])("%j passes", (change) => {
  expect(objectionIn(ran(change), 1000)).toBeNull();
});

test.each([
  [found(...PARSE_ERROR), "herdr rejects it: expected newline", 12],
  [{ ...found(...PARSE_ERROR), status: 0 }, "herdr rejects it: expected newline", 12],
  [found("config read error: not UTF-8; using defaults"), "herdr rejects it: not UTF-8", null],
  [found("a fault of a later herdr; using defaults"), "herdr rejects it: a fault of a later herdr", null],
  [{ ...found(), status: null, timedOut: true }, "herdr config check gave no answer in 1s", null],
  [{ status: null }, "herdr config check was killed", null],
  [{ status: 2, stderr: "unknown command\n" }, "herdr config check failed with status 2 (unknown command)", null],
])("%j is rejected", (change, cause, line) => {
  expect(objectionIn(ran(change), 1000)).toEqual({ cause, line });
});
