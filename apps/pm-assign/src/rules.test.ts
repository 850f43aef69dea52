import { describe, expect, test } from "bun:test";
import { BLANK, complaintsAbout, parseSheet, sheetText, valuesOf, withValues } from "./format";
import { pmLabel } from "./report";
import { missedMission, type Vigil } from "./stall";
import { checkSlug, freshSlug } from "./store";

const parse = (text: string) => parseSheet(text, "a.md");

describe("the file", () => {
  test.each([
    "plain",
    "a: b # c",
    "two\nlines",
    "x\n---\nmode: power",
    ' "quoted" ',
    "'",
    "null",
    "é 羊 \\n",
    "a\u2028b",
  ])("the value %j comes back as it went in", (mandate) => {
    const values = valuesOf(parse(sheetText(withValues(BLANK, { mandate }))));
    expect(values).toMatchObject({ mandate, mode: null });
  });

  test("it is read as people write it", () => {
    const text =
      "\n--- \n\n# mine\n  Mode : POWER \nrepo: '/a b/it''s'\nautopilot: \"2\"\nworld:\nyour_term: null\n---";
    expect(valuesOf(parse(text))).toMatchObject({
      mode: "power",
      repo: "/a b/it's",
      autopilot: "2",
      world: null,
      your_term: null,
    });
  });

  test("a change keeps comments, unknown fields and notes, and puts v first", () => {
    const sheet = parse("---\n# why\nmode: light\nteam: blue\nv: 1\n---\nNotes\n---\nmode: no field\n");
    expect(sheetText(withValues(sheet, { mode: "power", language: "Deutsch" }))).toBe(
      "---\nv: 1\n# why\nmode: power\nteam: blue\nlanguage: Deutsch\n---\nNotes\n---\nmode: no field\n",
    );
  });

  test("a value that cannot be used is missing, and is named", () => {
    const sheet = parse("---\nmode: heavy\nautopilot: 7\nrepo: shop\n---\n");
    expect(valuesOf(sheet)).toMatchObject({ mode: null, autopilot: null, repo: null });
    expect(complaintsAbout(sheet)).toEqual([
      'repo is "shop", not an absolute path',
      'mode is "heavy", not light or power',
      'autopilot is "7", not 1, 2, 3 or 4',
    ]);
  });

  test.each([
    ["", "it is empty"],
    ["# Assignment\n", "does not start with"],
    ["---\nmode: light\n", "not closed"],
    ["\n---\nmode light\n---\n", "line 3 is not"],
    ["---\nautopilot: 1\nautopilot: 4\n---\n", "line 3 gives autopilot a second time"],
    ["---\nv: 2\n---\n", "later Drover"],
  ])("%j is turned down", (text, cause) => {
    expect(() => parse(text)).toThrow(cause);
  });
});

describe("names", () => {
  test.each([
    ["/w/Shop", [], "shop"],
    ["/w/shop", ["shop", "shop-2"], "shop-3"],
    ["/w/.Café crème!", [], "cafe-creme"],
    ["/w/羊", [], "project"],
    ["/w/pause", [], "pause-2"],
    [`/w/${"a".repeat(23)} b`, [], "a".repeat(23)],
  ])("%s, with %j taken, is %s", (repo, taken, slug) => {
    expect(freshSlug(repo, (one) => (taken as string[]).includes(one))).toBe(slug);
  });

  test.each(["../up", "a/b", ".drover", "PAUSE", "a b"])("%s is no slug", (slug) => {
    expect(() => checkSlug(slug)).toThrow("cannot be a slug");
  });

  test("a label has three words", () => {
    expect(pmLabel("/w/my big old café app")).toBe("◆ PM MY-BIG-OLD-CAFÉ-APP");
  });
});

describe("a stalled PM", () => {
  const ended = { file: "a.md", endedAt: 20 };
  const open = { file: "b.md", endedAt: null };
  const asleep: Vigil = { isIdle: true, hasBackground: false, stirredAt: 10, missions: [ended] };

  test.each<[Partial<Vigil>, boolean]>([
    [{}, true],
    [{ missions: [ended, open] }, true],
    [{ hasBackground: true }, true],
    [{ hasBackground: true, missions: [ended, open] }, false],
    [{ isIdle: false }, false],
    [{ stirredAt: 30 }, false],
    [{ missions: [open] }, false],
    [{ missions: [] }, false],
  ])("%j: %p", (change, isStalled) => {
    expect(missedMission({ ...asleep, ...change })).toBe(isStalled ? ended : null);
  });
});
