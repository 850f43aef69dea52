import { afterAll, expect, test } from "bun:test";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AGENTS } from "@drover/core/agents/registry";
import { hasLeft, SEARCHED } from "./transcript";
import { lastTurns } from "./turns";

const folder = fs.mkdtempSync(join(tmpdir(), "turns-"));
afterAll(() => fs.rmSync(folder, { recursive: true }));

const said = (type: string, content: string) => `${JSON.stringify({ type, message: { content } })}\n`;

/** A transcript with a hole of this size, which costs no disk, between two texts. */
function sparse(name: string, head: string, hole: number, tail: string): string {
  const path = join(folder, name);
  fs.writeFileSync(path, head);
  fs.truncateSync(path, hole);
  fs.appendFileSync(path, `\n${tail}`);
  return path;
}

test.each(["claude", "codex", "pi"] as const)(
  "a recorded %s transcript gives its last turns, oldest first",
  (backend) => {
    const path = join(import.meta.dir, `../../../tests/fixtures/transcripts/${backend}.jsonl`);
    const { turns } = lastTurns(AGENTS[backend], path, 1000, 800);
    expect(new Set(turns.map(({ role }) => role))).toEqual(new Set(["user", "assistant"] as const));
    expect(turns.map(({ ts }) => ts)).toEqual(turns.map(({ ts }) => ts).sort());
    expect(lastTurns(AGENTS[backend], path, 2, 800).turns).toEqual(turns.slice(-2));
  },
);

test("the end of a transcript of 8 GiB is read, past bad and half-written lines", () => {
  const path = sparse("huge", "", 2 ** 33, `${said("user", "go")}not JSON\n${said("assistant", "gone")}{"type":"us`);
  expect(lastTurns(AGENTS.claude, path, 2, 800)).toMatchObject({
    turns: [{ text: "go" }, { text: "gone" }],
    limited: false,
  });
});

test("the search is bounded, and says so", () => {
  const path = sparse("far", said("user", "long ago"), 2 * SEARCHED, said("assistant", "now"));
  expect(lastTurns(AGENTS.claude, path, 2, 800)).toMatchObject({ turns: [{ text: "now" }], limited: true });
});

test("Codex has left a rollout once it locks a newer thread that has none", () => {
  const id = (digit: number) => `0000000${digit}-0000-7000-8000-000000000000`;
  const file = (name: string, time: number) => {
    const path = join(folder, name);
    fs.mkdirSync(join(path, ".."), { recursive: true });
    fs.writeFileSync(path, "");
    fs.utimesSync(path, time, time);
    return path;
  };
  const lock = (digit: number, time: number) => file(`thread-writer-locks/${id(digit)}.lock`, time);
  const rollout = file(`rollout-t-${id(1)}.jsonl`, 20);
  const own = [rollout, lock(1, 10)];
  expect(hasLeft(rollout, own)).toBe(false);
  expect(hasLeft(rollout, [...own, lock(2, 30)])).toBe(true);
  // Cleared and then resumed; and a subagent, which has a rollout.
  expect(hasLeft(rollout, [...own, lock(3, 15)])).toBe(false);
  expect(hasLeft(rollout, [...own, lock(4, 30), file(`rollout-t-${id(4)}.jsonl`, 30)])).toBe(false);
});
