import { expect, test } from "bun:test";
import { withStatuses } from "./tabs";

/** "a:idle a:done" is two panes in the tab a, and "a:2:done" is that tab. */
const words = (text) => text.split(" ").map((word) => word.split(":"));
const panes = (text) => words(text).map(([tab_id, agent_status]) => ({ tab_id, agent_status }));
const tabs = (text) => words(text).map(([tab_id, n, agent_status]) => ({ tab_id, pane_count: +n, agent_status }));

test.each([
  ["a:working b:working", "a:1:blocked b:1:done", "a:blocked b:done"],
  ["a:working a:idle", "a:2:done", "a:working a:idle"],
  ["a:working a:idle", "a:2:blocked", null],
  ["a:blocked a:working", "a:2:blocked", null],
  ["a:blocked a:idle", "a:2:working", null],
  ["a:idle b:idle", "a:1:idle", null],
  ["a:idle", "b:1:idle", null],
  ["a:idle", "a:2:idle", null],
])("the panes %s and the tabs %s give %s", (before, now, after) => {
  expect(withStatuses(panes(before), tabs(now))).toEqual(after && panes(after));
});
