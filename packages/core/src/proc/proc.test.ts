import { expect, test } from "bun:test";
import { identify, liveness, parseProcStat, parsePsLine } from "./identity";
import { run } from "./run";
import { pollUntil } from "./wait";

test("a name with parentheses and a newline does not shift the fields", () => {
  const stat = "7 (a) b\n) Z 1) S 2 3 4 5 6 0 0 0 0 0 0 0 0 0 20 0 1 0 12345 0 0";
  expect(parseProcStat(stat)).toEqual({ state: "S", parent: 2, group: 3, foreground: 6, start: "12345" });
  expect(parseProcStat("")).toBeNull();
});

test("a line of ps gives a start time that no time zone changes", () => {
  expect(parsePsLine("Ss+  1  20  -1 Thu Jan  1 00:01:40 1970\n")).toMatchObject({ state: "S", start: "100" });
  expect(parsePsLine("")).toBeNull();
});

test("a process is its pid, its start and its boot", async () => {
  const child = Bun.spawn(["cat"], { stdin: "pipe" });
  const id = identify(child.pid);
  expect([id, { ...id, start: "1" }, { ...id, boot: "earlier" }].map(liveness)).toEqual(["alive", "ended", "ended"]);
  child.kill();
  await child.exited;
  expect(liveness(id)).toBe("ended");
  expect([0, -1, 1.5].map(identify)).toEqual([null, null, null]);
});

test("a child gets its input, and gives its status and output", async () => {
  const ran = await run(["sh", "-c", "cat; echo no >&2; exit 3"], { stdin: "é" });
  expect(ran).toMatchObject({ status: 3, stdout: "é", stderr: "no\n", timedOut: false });
  await expect(run(["/no/such/program"])).rejects.toMatchObject({ reason: "program_not_found" });
});

test("a child that floods is ended", async () => {
  expect(await run(["yes"], { maxBytes: 1000 })).toMatchObject({ status: null, overflowed: true });
});

test("a group that hangs is ended with what it started", async () => {
  const ran = await run(["sh", "-c", "sleep 600 & echo $!; wait"], { timeout: 1500, group: true });
  expect(ran).toMatchObject({ status: null, timedOut: true, stdout: expect.stringMatching(/^\d+\n$/) });
  expect(await pollUntil(() => identify(Number(ran.stdout)) === null, { timeout: 30_000 })).toBe(true);
});
