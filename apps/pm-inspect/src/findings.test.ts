import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fromProse, fromVerdict } from "./findings";
import { nativeArguments } from "./reviewers";

const RECORDED = readFileSync(join(import.meta.dir, "../../../tests/fixtures/transcripts/codex-review.txt"), "utf8");

test("Codex's recorded review", () => {
  const { summary, findings, findings_markdown } = fromProse(RECORDED, "/home/user/proj");
  expect(summary).toBe("One crash on empty input.");
  expect(findings_markdown).toStartWith("Full review comments:");
  expect(findings).toEqual([
    {
      priority: 1,
      title: "Handle the empty list",
      body: "An empty list throws here.",
      file: "notes.md",
      line_start: 1,
      line_end: 2,
    },
    {
      priority: 3,
      title: "Name the constant",
      body: "The number is unexplained.",
      file: "README.md",
      line_start: 1,
      line_end: 1,
    },
  ]);
});

test.each([
  [
    "- [P0] Slow — and wrong — /r/a b/é.ts:3-9\n  x",
    { priority: 0, title: "Slow — and wrong", file: "a b/é.ts", line_end: 9 },
  ],
  ["- No rank — /elsewhere/a.ts:1-1\n  x", { priority: null, title: "No rank", file: "/elsewhere/a.ts" }],
  ["- [P2] No place\n  x", { title: "No place", file: null, line_start: null }],
  ["- [P2] T — /r/a:1-1\r\n  One:\r\n  - a point\r\n\r\n      code", { body: "One:\n- a point\n\n    code" }],
])("the one finding in %j", (item, finding) => {
  expect(fromProse(`Hm.\n\nReview comment:\n\n${item}\n`, "/r").findings).toMatchObject([finding]);
});

test("a list in a review with no findings is no finding", () => {
  expect(fromProse("All is well:\n- tests pass\n", "/r")).toMatchObject({
    summary: "All is well:\n- tests pass",
    findings: [],
  });
});

test("the plugin's verdict", () => {
  const finding = {
    severity: "high",
    title: "T",
    body: "B",
    recommendation: "R",
    file: "a.ts",
    line_start: 2,
    line_end: 4,
  };
  expect(fromVerdict({ summary: "S", findings: [finding] }, "/r")).toEqual({
    summary: "S",
    findings: [{ priority: 1, title: "T", body: "B\n\nR", file: "a.ts", line_start: 2, line_end: 4 }],
    findings_markdown: "- [P1] T — a.ts:2-4\n  B\n\n  R",
  });
  expect(fromVerdict({ summary: "S" }, "/r")).toBeNull();
});

test("codex review gets a target or a prompt, never both", () => {
  const plain = { repo: "/r", base: null, adversarial: false, focus: null, deadline: 0 };
  expect(nativeArguments(plain)).toEqual(["--uncommitted"]);
  expect(nativeArguments({ ...plain, base: "main" })).toEqual(["--base", "main"]);
  expect(nativeArguments({ ...plain, base: "main", adversarial: true, focus: "--locks" })).toEqual([
    expect.stringMatching(/^Review .* main\..*--locks$/),
  ]);
});
