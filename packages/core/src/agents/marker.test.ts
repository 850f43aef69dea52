import { describe, expect, test } from "bun:test";
import { unreadable } from "./box";
import { markerInText, markerOnScreen } from "./marker";
import { AGENTS } from "./registry";

const M = "TASK_DONE_ab12cd34ef56";

describe("in a transcript's reply", () => {
  // The reply; whether it counts in mid-turn; whether it counts as the turn's last message.
  test.each([
    [M, true, true],
    [`Done.\n\n${M}\n`, true, true],
    [`${M}\n\nA summary follows.`, true, true],
    [`Done.\r\n${M}\r\nBye.`, true, true],
    [`**${M}**`, true, true],
    [`\`${M}\``, true, true],
    [`Done.\n\`\`\`\n  ${M}\n\`\`\``, true, true],
    [`All tests pass. ${M}`, false, true],
    [`All tests pass: **\`${M}\`**  \n`, false, true],
    [`I will print ${M} when I am done`, false, false],
    [`When I am done I will print ${M}.`, false, false],
    [`Next I print ${M}\nBut first the tests.`, false, false],
    [`${M} is what I will print`, false, false],
    [`Should I print "${M}"`, false, false],
    [`${M}7`, false, false],
    [`NOT_${M}`, false, false],
    [`See /tmp/${M}`, false, false],
    ["", false, false],
  ])("%j", (text, midTurn, last) => {
    expect(markerInText(text, M, false) !== null).toBe(midTurn);
    expect(markerInText(text, M, true) !== null).toBe(last);
  });

  test("a marker is literal, and a pattern is tried on each line", () => {
    expect(markerInText("aXb", "a.b", true)).toBeNull();
    expect(markerInText("one\nPR 12 opened\ntwo", /^PR \d+/, false)).toBe("PR 12 opened");
    expect(markerInText("one\ntwo", /one\stwo/, true)).toBeNull();
  });
});

/** Wraps at words, and cuts a word that is wider than a row: on a fresh row, or right where it stands. */
function wrap(text, room, inPlace) {
  return text.split("\n").flatMap((line) => {
    const rows = [""];
    for (const word of line.split(" ")) {
      const joined = rows.at(-1) ? `${rows.at(-1)} ${word}` : word;
      if (joined.length <= room || rows.at(-1) === "" || (inPlace && word.length > room))
        rows[rows.length - 1] = joined;
      else rows.push(word);
      while (rows.at(-1).length > room) {
        const long = rows.pop();
        rows.push(long.slice(0, room).trimEnd(), long.slice(room));
      }
    }
    return rows;
  });
}

describe("on screen", () => {
  const WIDTHS = Array.from({ length: 181 }, (_, index) => index + 20);
  const shown = (text, width, { role = "assistant", inPlace = false, ...rest } = {}) => ({
    ...unreadable(width),
    composer: "empty",
    messages: [{ role, rows: wrap(text, width - 2, inPlace) }],
    ...rest,
  });
  const widthsThatMatch = (text, more) =>
    WIDTHS.filter((width) =>
      [false, true].some((inPlace) => markerOnScreen(shown(text, width, { ...more, inPlace }), M)),
    );

  test.each([M, `Done.\n\n${M}`, `All of the tests pass now. ${M}`, `${M}\n\nThe parser streams now.`])(
    "%j is found at every width",
    (text) => {
      for (const inPlace of [false, true]) {
        expect(WIDTHS.filter((width) => !markerOnScreen(shown(text, width, { inPlace }), M))).toEqual([]);
      }
    },
  );

  test.each([
    `When the work is finished I will print ${M} unconditionally, as you asked.`,
    `When the work is finished I will print ${M}\n\nFirst the tests.`,
    `${M} unconditionally ends my last message.`,
    `The other one was ${M}99`,
  ])("%j is found at no width", (text) => {
    expect(widthsThatMatch(text)).toEqual([]);
  });

  test.each(["user", "tool", "unknown"])("a %s block never counts", (role) => {
    expect(widthsThatMatch(M, { role })).toEqual([]);
  });

  test("the last line of a streaming reply may still grow", () => {
    expect(widthsThatMatch(M, { working: true })).toEqual([]);
    expect(markerOnScreen(shown(`${M}\n\nAlso`, 80, { working: true }), M)?.line).toBe(M);
  });

  test("a sentence that an interrupt cut at the marker does not end a turn", () => {
    expect(widthsThatMatch(`I will print ${M}`, { stop: { cause: "interrupted", detail: "" } })).toEqual([]);
  });

  test("the first row of a reply whose top has scrolled off may be the end of a sentence", () => {
    const screen = shown(`${M}\n\nFirst the tests.`, 80);
    screen.messages[0].cut = true;
    expect(markerOnScreen(screen, M)).toBeNull();
  });

  test("a tool's output in Claude Code is no reply", () => {
    const rule = "─".repeat(60);
    const rows = [
      "\x1b[38;2;78;186;101m●\x1b[0m Bash(cat notes)",
      "  ⎿  first",
      `     ${M}`,
      "",
      rule,
      "❯\u00a0",
      rule,
    ];
    const screen = AGENTS.claude.readScreen(rows.join("\r\n"));
    expect(screen.composer).toBe("empty");
    expect(markerOnScreen(screen, M)).toBeNull();
  });
});
