import { expect, test } from "bun:test";
import { unreadable } from "@drover/core/agents/box";
import { askedBy, chooseGoal, compilePattern } from "./goal";
import { sight, sightUnread } from "./sighting";

const [M, F] = ["TASK_DONE_ab12cd34ef56", "TASK_FAILED_ab12cd34ef56"];
const goal = (marker) => chooseGoal({ marker }, []);
const said = (...rows) => ({ role: "assistant", rows });
const asked = (...rows) => ({ role: "user", rows });
const screen = (messages, more) => ({ ...unreadable(80), composer: "empty", messages, ...more });

test.each([
  ["the marker", M, [said(M)], false, "marker"],
  ["the failure marker", M, [said("No.", F)], false, "gave_up"],
  ["the later of two replies", M, [said(F), said(M)], false, "marker"],
  ["the later of two lines", M, [said(M, F)], false, "gave_up"],
  ["an earlier turn, with no transcript", M, [said(M), asked("thanks")], false, "marker"],
  ["an earlier turn, which the transcript is to judge", M, [said(M), asked("thanks")], true, undefined],
  ["a marker that was asked for again", M, [said(M), asked(`print ${M}`)], false, undefined],
  ["a shared marker of an earlier turn", "TASK_DONE", [said("TASK_DONE"), asked("next")], false, undefined],
])("%s", (_, marker, messages, hasTranscript, result) => {
  expect(sight(screen(messages), goal(marker), hasTranscript)?.result).toBe(result);
});

test("a shared marker does not end a task that is still queued", () => {
  expect(sight(screen([said("TASK_DONE")], { queued: ["next"] }), goal("TASK_DONE"), false)).toBeNull();
});

test("on a screen of unknown layout, only a journalled marker on a row of its own counts", () => {
  const journalled = chooseGoal({}, [{ marker: M, state: "sent" }]);
  expect(sightUnread(`│ Done.\r\n│ ${M} │`, journalled)?.result).toBe("marker");
  expect(sightUnread(`I will print ${M}`, journalled)).toBeNull();
  expect(sightUnread(M, goal(M))).toBeNull();
});

const SENT = [
  { key: "old", marker: "OLD_1", state: "sent" },
  { key: "last", marker: M, state: "sent" },
  { key: "line", marker: null, state: "sent" },
  { key: "lost", marker: "LOST_1", state: "unsent" },
];

test.each([
  [{}, {}, M, "last"],
  [{}, { marker: "OLD_1" }, "OLD_1", "old"],
  [{ marker: "X" }, { marker: "OLD_1" }, "X", undefined],
  [{ pattern: /x/ }, { marker: "OLD_1" }, /x/, undefined],
])("flags %j and record %j seek %p", (flags, record, done, key) => {
  const chosen = chooseGoal(askedBy(flags, record), SENT);
  expect([chosen.done, chosen.mission?.key]).toEqual([done, key]);
});

test.each([
  ["^[[:space:]]*DONE$", "  DONE"],
  ["(?i)^done$", "DONE"],
])("the pattern %s matches %j", (pattern, line) => {
  expect(line).toMatch(compilePattern(pattern));
});
