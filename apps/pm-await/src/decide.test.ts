import { expect, test } from "bun:test";
import { decideAbsent, decidePresent } from "./decide";
import { paceFor } from "./server";

const GRACES = { idle: 15_000, resume: 120_000 };
const GATE = { kind: "permission" };
const resting = {
  activity: "idle",
  dialog: null,
  word: null,
  turnEnded: false,
  openTools: 0,
  background: 0,
  quietFor: 15_000,
  settling: false,
};

test.each([
  [{}, "idle_no_marker"],
  [{ quietFor: 14_999 }, null],
  [{ activity: "working" }, null],
  [{ openTools: 1 }, null],
  [{ settling: true }, null],
  [{ background: 1, quietFor: 299_999 }, null],
  [{ background: 1, quietFor: 300_000 }, "idle_no_marker"],
  [{ activity: "unreadable" }, "unreadable"],
  [{ activity: "unreadable", word: "idle" }, "idle_no_marker"],
  [{ activity: "unreadable", turnEnded: true }, "idle_no_marker"],
  [{ activity: "blocked", dialog: GATE, quietFor: 0 }, null],
  [{ activity: "blocked", reported: true, quietFor: 0 }, null],
  [{ activity: "blocked", reported: true, quietFor: 50 }, "blocked"],
  [{ activity: "blocked", dialog: GATE, quietFor: 50, openTools: 1, settling: true }, "blocked"],
  [{ activity: "blocked", dialog: { kind: "other" } }, "blocked"],
  [{ activity: "blocked", dialog: { kind: "other" }, word: "busy" }, null],
  [{ activity: "blocked", quietFor: 50 }, null],
  [{ activity: "blocked", settling: true }, null],
  [{ activity: "blocked" }, "blocked"],
])("an agent at rest for the grace, but with %j: %p", (change, verdict) => {
  expect(decidePresent({ ...resting, ...change }, GRACES)).toBe(verdict);
});

const dead = { server: "up", process: "ended", steadyFor: 1000, restartedAgo: null, resumable: true };

test.each([
  [{}, "gone"],
  [{ steadyFor: 0 }, null],
  [{ server: "down", steadyFor: 3_600_000 }, null],
  [{ server: "faulty" }, null],
  [{ server: "faulty", steadyFor: 10_000 }, "server_fault"],
  [{ restartedAgo: 119_000 }, null],
  [{ restartedAgo: 120_000 }, "gone"],
  [{ restartedAgo: 1000, resumable: false }, null],
  [{ restartedAgo: 6000, resumable: false }, "gone"],
  [{ process: "alive" }, null],
  [{ process: "alive", steadyFor: 10_000 }, "unproved"],
  [{ process: "unknown", steadyFor: 10_000 }, "unproved"],
])("an agent that has just died, but with %j: %p", (change, verdict) => {
  expect(decideAbsent({ ...dead, ...change }, GRACES)).toBe(verdict);
});

test.each([1, 5, 6, 30, 100, 10_000])("with %d waits, a screen with no transcript is read within a second", (waits) => {
  const { tick, lookWithoutTranscript } = paceFor(waits);
  expect(Math.max(1, Math.ceil(lookWithoutTranscript / tick)) * tick).toBeLessThan(1000);
});
