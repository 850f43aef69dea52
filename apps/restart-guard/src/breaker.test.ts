import { expect, test } from "bun:test";
import { advance, advanceLate, CLOSED, type Event, restartedSince, standingMarks } from "./breaker";

const EVENTS = {
  prompt: { type: "prompt", origin: "automatic" },
  typed: { type: "prompt", origin: "person" },
  notice: { type: "prompt", origin: "task" },
  scheduled: { type: "origin", origin: "automatic" },
  begun: { type: "restart_begun", call: "a" },
  done: { type: "restart_done", call: "a" },
  failed: { type: "restart_failed", call: "a" },
  begun2: { type: "restart_begun", call: "b" },
  done2: { type: "restart_done", call: "b" },
  failed2: { type: "restart_failed", call: "b" },
  said: { type: "restart_done" },
  stop: { type: "turn_end", finished: true },
  error: { type: "turn_end", finished: false },
  death: { type: "death", excused: false },
  excused: { type: "death", excused: true },
};
const LIMITS = { threshold: 3, window: 300, onlyAutomatic: false };
const RESTART = "prompt begun done stop ";

/** A number in the story lets that much time pass. */
function after(story: string, limits = {}, by = advance) {
  let at = 0;
  const events = story.match(/\w+/g)?.flatMap((word) => {
    at += Number(word) || 0;
    return Number(word) ? [] : ({ ...EVENTS[word as keyof typeof EVENTS], at } as Event);
  });
  return by(CLOSED, events ?? [], { ...LIMITS, ...limits });
}

test.each([
  ["a restart, however cleanly the turn ends", RESTART, 1],
  ["a restart that kills its turn", "prompt begun death", 1],
  ["a program's own word", "prompt said stop", 1],
  ["a resumed turn that is cut short", "death prompt death", 1],
  ["a first turn that is cut short", "prompt death", 0],
  ["a later turn that is cut short", "death prompt stop prompt death", 0],
  ["a resumed turn that a neighbour cut short", "death prompt excused", 0],
  ["a restart of its own, beside a neighbour's", "death prompt begun excused", 1],
  ["an idle agent, resumed again and again", "death death death death", 0],
  ["one turn with every ground for a mark", "death prompt begun done begun2 done2 said prompt death", 1],
  ["a restart that failed", "prompt begun failed stop", 0],
  ["a restart that was denied", "prompt begun stop death", 0],
  ["a failure and then a success", "prompt begun failed begun2 done2 stop", 1],
  ["two at once, of which one fails", "prompt begun begun2 failed2 death", 1],
  ["the end of some other command", "prompt done stop", 0],
  ["real work after restarts", `${RESTART.repeat(2)} prompt stop`, 0],
  ["a failed restart is no real work", `${RESTART} prompt begun failed stop`, 1],
  ["an API error is no real work", `${RESTART} prompt error`, 1],
  ["a background task's notice is no real work", `${RESTART} notice stop`, 1],
  ["a second end of the same turn is no real work", `${RESTART} stop`, 1],
  ["a restart after a Stop hook sent the agent back", "prompt stop begun death", 1],
  ["marks that fall out of the window", `${RESTART} 200 ${RESTART} 101 ${RESTART}`, 2],
])("%s", (_, story, count) => {
  expect(after(story).marks).toHaveLength(count);
  expect(after(story).suspended_at).toBeNull();
});

test.each([
  ["three restarts", RESTART.repeat(3)],
  ["three at the window's very edge", `${RESTART} 200 ${RESTART} 100 ${RESTART}`],
  ["three, when the last reboot is slow", `${"prompt begun death ".repeat(2)} prompt begun 9000 death`],
  ["three cut short", "death prompt death prompt death prompt death"],
  ["three, whatever follows", `${RESTART.repeat(4)} 9000 prompt stop death`],
])("%s suspend it", (_, story) => {
  expect(after(story).marks).toHaveLength(3);
  expect(after(story).suspended_at).not.toBeNull();
});

test.each([
  ["typed begun done stop", 0],
  ["death typed death", 0],
  ["typed begun scheduled death", 1],
  ["typed prompt begun done", 1],
  ["notice begun done", 1],
  [`${RESTART} typed begun done stop`, 1],
])("only automatic: %s", (story, count) => {
  expect(after(story, { onlyAutomatic: true }).marks).toHaveLength(count);
});

test("restarts that are learnt of late suspend an agent only if no real work followed", () => {
  expect(after(RESTART.repeat(3), {}, advanceLate).suspended_at).not.toBeNull();
  expect(after(`${RESTART.repeat(3)} prompt stop`, {}, advanceLate)).toMatchObject({ suspended_at: null, marks: [] });
});

test("a restart under way shows as a mark, and as that agent's doing", () => {
  const state = after("prompt 10 begun");
  expect(standingMarks(state, 20, LIMITS)).toEqual([{ at: 10, cause: "restart" }]);
  expect(standingMarks(state, 311, LIMITS)).toEqual([]);
  expect([restartedSince(state, 10), restartedSince(state, 11)]).toEqual([true, false]);
  expect(restartedSince(after("death prompt death"), 0)).toBe(false);
});
