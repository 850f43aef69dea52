import { expect, test } from "bun:test";
import { labelText, statusText, statusWarnings } from "./text";

test.each([
  ["  lane 2/3 merging \n", "lane 2/3 merging"],
  ["x".repeat(24), "x".repeat(24)],
  ["🐑".repeat(24), "🐑".repeat(24)],
  ["--help", "--help"],
])("the status %j is taken", (given, text) => {
  expect(statusText(given)).toBe(text);
});

test.each([
  [" ", "not 0"],
  ["x".repeat(25), "not 25"],
  ["a\nb", "one line"],
  ["\x1b[2Jx", "control"],
  [`AKIA${"A1".repeat(8)}`, "AWS"],
  [`a long line with ghp_${"a1".repeat(18)}`, "GitHub token"],
])("the status %j is turned down", (given, cause) => {
  expect(() => statusText(given)).toThrow(cause);
});

test("a label has five words and herdr's 80 characters at most", () => {
  expect(labelText("◆ PM a b c")).toBe("◆ PM a b c");
  expect(() => labelText("◆ PM a b c d")).toThrow("not 6");
  expect(() => labelText("x".repeat(81))).toThrow("not 81");
});

test.each([
  ["x".repeat(22), true, 0],
  ["x".repeat(23), true, 1],
  ["羊".repeat(12), true, 1],
  ["x", false, 1],
])("%j, with an agent %p, gets %d warnings", (text, isAgent, count) => {
  expect(statusWarnings(text, isAgent)).toHaveLength(count);
});
