import { expect, test } from "bun:test";
import { markersIn, missionIn, plan } from "./script";

const pointer = (mention: string) =>
  `Read the mission in ${mention} and carry all of it out. End with the word made by joining "OK_" and "1". ` +
  'If you give up, end with the word made by joining "NO_" and "1".';
const POINTER = pointer("/m.md");
const said = (...texts: string[]) => ({ parts: texts.map((say) => ({ say })), ending: { type: "end" } });

test.each([
  ["@/a/m.md", "/a/m.md"],
  ['@"/a b/m.md"', "/a b/m.md"],
  ["/a/m.md", "/a/m.md"],
  ['"/a b/é.md"', "/a b/é.md"],
])("a pointer to %s gives its file and both markers", (mention, path) => {
  expect(missionIn(pointer(mention))).toBe(path);
  expect(markersIn(pointer(mention))).toEqual({ done: "OK_1", failed: "NO_1" });
});

test.each([
  ["Tidy up.", [said("Done.\n\nOK_1")]],
  ["[[say One\\nTwo]]", [said("One\nTwo", "OK_1")]],
  ["[[say I will print %M later.]]", [said("I will print OK_1 later.")]],
  ["[[silent]]", [said("ok")]],
  ["[[giveup No key.]] [[say unheard]]", [said("No key.\n\nNO_1")]],
  ["[[fail 429]]", [{ parts: [], ending: { type: "fail", status: 429 } }]],
  ["[[run [ -f x ]]]", [{ parts: [], ending: { type: "run", command: "[ -f x ]" } }, said("Done.\n\nOK_1")]],
  ["[[sya hello]]", [said('The script has no step named "sya".')]],
])("the mission %j", (mission, messages) => {
  expect(plan(POINTER, mission)).toEqual(messages as any);
});

test("a plain prompt earns no marker, but can name the last pointer's", () => {
  const earlier = markersIn(POINTER);
  expect(plan("Go on.", "", earlier)).toEqual([said("ok")] as any);
  expect(plan("[[say %M]]", "", earlier)).toEqual([said("OK_1")] as any);
});
