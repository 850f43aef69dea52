import { expect, test } from "bun:test";
import { formatDuration, parseDuration } from "./duration";
import { parseFlags } from "./flags";
import { commandLine } from "./quote";

const FLAGS = {
  text: { type: "string", description: "" },
  env: { type: "list", description: "" },
  lines: { type: "integer", min: 1, max: 1000, default: "80", description: "" },
  timeout: { type: "duration", description: "" },
  backend: { type: "enum", options: ["claude", "codex"], description: "" },
  "dry-run": { type: "boolean", description: "" },
} as const;

test.each([
  [["--text", "--help"], { text: "--help" }],
  [["--text", "--"], { text: "--" }],
  [["--text", "--no-foo"], { text: "--no-foo" }],
  [["--text=a=b\nc"], { text: "a=b\nc" }],
  [["--env", "A=1", "--env", "B=2"], { env: ["A=1", "B=2"] }],
  [["--timeout", "1h30m"], { timeout: 5_400_000 }],
  [[], { lines: 80, env: [], "dry-run": false, text: undefined }],
])("%j is read as %j", (argv, flags) => {
  expect(parseFlags(FLAGS, argv).flags).toMatchObject(flags);
});

test.each([
  [["--dryrun"], "Unknown flag --dryrun. Did you mean --dry-run?"],
  [["--dry"], "Did you mean --dry-run?"],
  [["-text", "a"], "Did you mean --text?"],
  [["--constructor"], "Unknown flag --constructor"],
  [["--text", "a", "--text", "b"], "--text is given twice"],
  [["--text"], "--text needs a value"],
  [["--text", ""], "got an empty one"],
  [["--dry-run=false"], "takes no value"],
  [["--lines", "0"], "from 1 to 1000"],
  [["--lines", "1e2"], "whole number"],
  [["--timeout", "30"], "takes a duration"],
  [["--timeout", "25d"], "24d at most"],
  [["--backend", "gpt"], "one of claude, codex"],
])("%j is a usage error", (argv, message) => {
  expect(() => parseFlags(FLAGS, argv)).toThrow(message);
});

test("operands and the words after -- are kept apart", () => {
  expect(parseFlags(FLAGS, ["-", "--dry-run", "--", "--help", "--"])).toMatchObject({
    operands: ["-"],
    rest: ["--help", "--"],
  });
});

test.each([0, 1, 1500, 90_000, 90_061_001])("a duration of %d ms is written so that it reads back", (milliseconds) => {
  expect(parseDuration(formatDuration(milliseconds))).toBe(milliseconds);
});

test("a hint's words reach the command as they are", () => {
  const words = ["a b", "it's", "$(touch x)", "`x`", "*", "~", "", "\n", "=ls", "é;", "!!", "#"];
  const { stdout } = Bun.spawnSync(["sh", "-c", commandLine("printf", "%s\\0", ...words)]);
  expect(stdout.toString().split("\0").slice(0, -1)).toEqual(words);
});
