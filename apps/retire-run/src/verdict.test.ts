import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { judgeService, parsePrint } from "./launchd-verdict";
import { invocationOf, judgeUnit, parseShow, parseSpan, type Unit } from "./systemd-verdict";

function recordings(file: string): any[] {
  const text = readFileSync(new URL(`../../../tests/fixtures/${file}`, import.meta.url), "utf8");
  return text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

const run = (pid: number, invocation: string | null) => ({ pid, start: "1000", boot: "b", invocation });

describe("systemd", () => {
  const all = recordings("systemd-show.jsonl");
  const recorded = (name: string) => all.find((one) => one.case === name);
  const unitOf = (name: string) => parseShow(recorded(name).stdout);
  const judge = (name: string, during = name, change: Partial<Unit> = {}, pidReused = false) =>
    judgeUnit(run(recorded(name).run_pid, unitOf(during).InvocationID || "ours"), {
      unit: { ...unitOf(name), ...change },
      before: null,
      pidReused,
    });

  test.each([
    ["always, enabled: exit 0", { result: "restarting", ending: { code: 0 } }],
    ["on-failure, enabled: SIGTERM", { result: "stopped", ending: { signal: 15 } }],
    ["always+prevent75, disabled: exit 75", { result: "stopped", ending: { code: 75 } }],
    ["no + RestartForceExitStatus=74: exit 74", { result: "restarting" }],
    ["on-failure, disabled: exit 0", { result: "unknown" }],
    ["after reset-failed", { result: "unknown" }],
    ["stopped by name during the delay", { result: "unknown" }],
    ["start limit 2: reached", { result: "stopped" }],
    ["unit file removed and reloaded: exit 74", { result: "stopped" }],
    ["ExecStopPost still running", { result: "unknown", provisional: true }],
    ["always, enabled: running", { result: "unknown", provisional: true }],
  ])("%s", (name, verdict) => expect(judge(name)).toMatchObject(verdict));

  test.each(["successor 3: restarted by the manager", "successor 4: the successor ended too"])("%s", (name) => {
    const verdict = judge(name, "successor 1: running");
    expect(verdict).toMatchObject({ result: "replaced", successor: 316 });
    expect(verdict.ending).toBeUndefined();
  });

  const DOWN = "no, enabled: exit 0";
  test.each([
    [{ SubState: "dead-before-auto-restart" }, "restarting"],
    [{ ActiveState: "failed", SubState: "failed-before-auto-restart" }, "restarting"],
    [{ Job: "7", startQueued: true }, "restarting"],
    [{ Job: "7", startQueued: false }, "unknown"],
    [{ ActiveState: "active", SubState: "exited" }, "unknown"],
    [{ ExecMainCode: "0" }, "unknown"],
    [{ ExecMainStatus: "" }, "unknown"],
    [{ ExecMainPID: "999" }, "unknown"],
    [{ InvocationID: "another, with our pid" }, "replaced"],
  ])("a dead unit with %j is %s", (change, result) => expect(judge(DOWN, DOWN, change).result).toBe(result as any));

  test("a successor with our pid is a successor", () => {
    const name = "no, enabled: running";
    expect(judge(name, name, {}, true)).toMatchObject({ result: "replaced", successor: 124 });
  });

  test("without an invocation id, the record is ours only if it began when our process did", () => {
    const unit = { ...unitOf(DOWN), ExecMainStartTimestampMonotonic: "10020000" };
    expect(invocationOf(run(124, null), unit, false)).toBe(unit.InvocationID);
    expect(invocationOf({ ...run(124, null), start: "500" }, unit, false)).toBeNull();
    expect(invocationOf(run(124, null), { ...unit, MainPID: "124" }, false)).toBeNull();
    expect(judgeUnit(run(124, null), { unit, before: null, pidReused: false }).result).toBe("unknown");
  });

  // Seconds: our run began at 100 and ended at 101, so its restart is due at 102.
  test.each([
    ["the first run of all", 0, {}, "restarting", undefined],
    ["the run before ended long ago", 50, {}, "restarting", undefined],
    ["the run before ended just now", 99, {}, "restarting", true],
    ["and the restarts are used up", 99, { NRestarts: "4" }, "unknown", true],
    ["a burst of one", 0, { StartLimitBurst: "1" }, "unknown", true],
    ["no limit", 99, { StartLimitIntervalUSec: "0" }, "restarting", undefined],
    ["a delay that outlasts the interval", 99, { RestartUSec: "1min 30s" }, "restarting", undefined],
  ])("start limit: %s", (_, earlierEnd, change, result, provisional) => {
    const unit = {
      ...unitOf("always, enabled: exit 0"),
      ExecMainStartTimestampMonotonic: "100000000",
      ExecMainExitTimestampMonotonic: "101000000",
      RestartUSec: "1s",
      StartLimitIntervalUSec: "10s",
      StartLimitBurst: "5",
      ...change,
    };
    const before = { ...unit, SubState: "running", InactiveEnterTimestampMonotonic: String(earlierEnd * 1e6) };
    const verdict = judgeUnit(run(70, unit.InvocationID), { unit, before, pidReused: false });
    expect([verdict.result, verdict.provisional]).toEqual([result, provisional]);
  });

  test("spans, and answers that are not one unit's", () => {
    expect(["100ms", "1.500000s", "1min 30s", "0"].map(parseSpan)).toEqual([1e5, 1.5e6, 9e7, 0]);
    const { stdout } = recorded(DOWN);
    for (const text of ["", "garbage", `${stdout}\n${stdout}`]) expect(() => parseShow(text)).toThrow("one unit");
  });
});

describe("launchd, on reconstructed output", () => {
  const all = recordings("launchd-print.reconstructed.jsonl");
  const text = (name: string): string => all.find((one) => one.case === name).stdout;
  const judge = (printed: string, invocation: string | null = "1") =>
    judgeService(run(4242, invocation), parsePrint(printed, "gui/501/dev.drover.api"), false);

  test.each([
    ["running, never exited", { result: "unknown", provisional: true }],
    ["being booted out", { result: "unknown", provisional: true }],
    ["successor running; the exit code is the earlier run's", { result: "replaced", successor: 4300 }],
    ["successor running after a signal", { result: "replaced", successor: 4300 }],
    ["SuccessfulExit false: exit 0, stays down", { result: "stopped", ending: { code: 0 } }],
    ["SuccessfulExit false: exit 78, will restart", { result: "restarting", ending: { code: 78 } }],
    ["KeepAlive true: exit 0, will restart", { result: "restarting" }],
    ["SuccessfulExit false and Crashed false: exit 0, will restart", { result: "restarting" }],
    ["Crashed true: SIGKILL, stays down", { result: "stopped", ending: { signal: 9 } }],
    ["no KeepAlive: exit 1", { result: "stopped", ending: { code: 1 } }],
    ["loaded, never run", { result: "unknown" }],
    ["defensive: a pid only inside a nested block", { result: "stopped" }],
  ])("%s", (name, verdict) => {
    expect(judge(text(name))).toMatchObject(verdict);
    // The state may lag behind the policy.
    expect(judge(text(name).replace("spawn scheduled", "not running"))).toMatchObject(verdict);
  });

  const down = text("SuccessfulExit false: exit 0, stays down");
  test.each([
    ["runs = 1", "runs = 2", "replaced"],
    ["last exit code = 0", "last exit reason = JETSAM_REASON_MEMORY_IDLE_EXIT", "unknown"],
    ["last exit code = 0", "last exit code = 0\n\tlast terminating signal = Killed: 9", "unknown"],
    ["successful exit => 0", "path exists => 1", "unknown"],
    ["state = not running", "state = something new", "unknown"],
  ])("%s changed to %j is %s", (from, to, result) => expect(judge(down.replace(from, to)).result).toBe(result as any));

  test("a record that is not proved ours, or not understood, is never stopped", () => {
    expect(judge(down, null).result).toBe("unknown");
    const forged = down.replace("\t\tapi\n", "\t\tapi\n\tstate = not running\n");
    for (const printed of ["", down.slice(0, 300), forged, down.replace("api = {", "web = {")]) {
      expect(() => judge(printed)).toThrow("not understood");
    }
  });
});
