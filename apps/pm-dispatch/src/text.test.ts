import { expect, test } from "bun:test";
import { failMarkerOf } from "@drover/core/fleet/journal";
import { mintMarker, pointerLine } from "./pointer";
import { checkText, isCommand, MAX_TEXT, refuseRewrites } from "./text";

const KEY = `ghp_${"a1B2".repeat(9)}`;

function verdict(text, allow = {}, backend = "claude") {
  try {
    const checked = checkText(text, allow);
    refuseRewrites(checked, backend);
    return checked;
  } catch (error) {
    return error.reason;
  }
}

test.each([
  ["  two\r\nlines \n", {}, "two\nlines"],
  [" \n", {}, "usage"],
  ["a\x1b[201~\rrm -rf .", {}, "control_character"],
  ["a\x9b201~", {}, "control_character"],
  ["a\rb", {}, "control_character"],
  ["a\x03", {}, "control_character"],
  ["a\ud800", {}, "control_character"],
  [" \n!ls", {}, "shell_text"],
  ["\u200b!ls", {}, "shell_text"],
  ["!ls", { "allow-shell": true }, "!ls"],
  [`use ${KEY}`, { "allow-shell": true }, "secret_found"],
  [`use ${KEY}`, { "allow-secret": true }, `use ${KEY}`],
  ["a\tb", {}, "text_would_change"],
  ["/tmp/a shot.png", {}, "text_would_change"],
  ["look at /tmp/shot.png", {}, "look at /tmp/shot.png"],
])("%j with %j gives %j", (text, allow, expected) => {
  expect(verdict(text, allow)).toBe(expected);
});

test("Codex keeps tabs, and no agent gets text past the limit", () => {
  expect(verdict("a\tb", {}, "codex")).toBe("a\tb");
  expect(verdict("x".repeat(MAX_TEXT + 1))).toBe("too_large");
});

test("a path is no slash command", () => {
  expect(["/clear", "/model opus", "/tmp/x.md is new", "a /b"].map(isCommand)).toEqual([true, true, false, false]);
});

test("a marker has 48 random bits", () => {
  const markers = Array.from({ length: 200 }, mintMarker);
  for (const marker of markers) expect(marker).toMatch(/^TASK_DONE_[0-9a-f]{12}$/);
  for (let digit = 10; digit < 22; digit++) expect(new Set(markers.map((one) => one[digit])).size).toBeGreaterThan(8);
});

test.each([mintMarker(), "TASK_DONE", "TASK_DONE_1A2B", "DONE", "ship-it.42"])(
  "no echo holds %s or its failure marker, at any width",
  (marker) => {
    const line = pointerLine("@/m.md", marker, true);
    for (let width = 20; width <= 200; width++) {
      // The worst reader joins the rows with nothing between them.
      const drawn = Bun.wrapAnsi(line, width - 2, { hard: true }).replace(/\s/g, "");
      expect([marker, failMarkerOf(marker)].filter((word) => drawn.includes(word))).toEqual([]);
    }
    const joined = [...line.matchAll(/joining "([^"]*)" and "([^"]*)"/g)].map(([, head, tail]) => head + tail);
    expect(joined).toEqual([marker, failMarkerOf(marker)]);
  },
);
