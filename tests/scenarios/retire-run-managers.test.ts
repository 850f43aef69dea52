import { describe, expect, setDefaultTimeout, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { sha256 } from "../../packages/core/src/store/files";
import { defineJob, type JobOptions, MANAGERS, managedWorld, nextRun, runJob, runJobs } from "../support/managers/jobs";
import type { StandInLaunchd } from "../support/managers/launchd";
import type { TestManager } from "../support/managers/manager";
import { noSystemd, type PrivateSystemd } from "../support/managers/systemd";
import { until, type World } from "../support/world";

setDefaultTimeout(120_000);

const BARE = { agents: () => {} };
const READS = ["show", "list-jobs", "is-enabled", "print"];
const STATUS: Record<string, number> = { stopped: 0, restarting: 1, replaced: 1, still_running: 124, unknown: 8 };

const start = (w: World, run: object, ...flags: string[]) =>
  w.start(["retire-run", "-", ...flags], { stdin: JSON.stringify(run) }).done;

/** Checks the result and what goes with it, and that the manager was only ever read. */
async function expectResult(manager: TestManager, done: ReturnType<typeof start>, result: string) {
  const { record, status } = await done;
  expect(record).toMatchObject({ result, ok: result === "stopped" });
  expect(status).toBe(STATUS[result] as number);
  expect(manager.gate.verbs().filter((verb) => !READS.includes(verb))).toEqual([]);
  if (result !== "stopped") expect([record.stop_command, record.uninstall_command]).not.toContain(undefined);
  return record;
}

type Row = [options: JobOptions, signal: string, result: "stopped" | "restarting"];

/** Under load the restart may come before the read, and `replaced` is then just as true. */
async function expectPolicies(w: World, manager: TestManager, rows: Row[]) {
  const runs = await runJobs(w, manager, Object.fromEntries(rows.map(([options], at) => [`job${at}`, options])));
  for (const signal of new Set(rows.map((row) => row[1]))) {
    const chosen = [...rows.keys()].filter((at) => rows[at]?.[1] === signal);
    const stdin = chosen.map((at) => JSON.stringify(runs[at])).join("\n");
    const { records } = await w.run(["retire-run", "-", "--signal", signal], { stdin });
    for (const [index, at] of chosen.entries()) {
      const { result, exit = 0 } = records[index];
      const [options, , expected] = rows[at] as Row;
      const told = result === "replaced" ? "restarting" : result;
      expect([options, signal, told, exit]).toEqual([options, signal, expected, STATUS[expected] as number]);
    }
  }
  for (const [at, row] of rows.entries()) {
    if (row[2] === "restarting") await nextRun(w, manager, `job${at}`, runs[at].pid);
  }
  for (const [at, row] of rows.entries()) {
    if (row[2] === "stopped") expect([row, await manager.isDown(`job${at}`)]).toEqual([row, true]);
  }
  expect(manager.gate.verbs().filter((verb) => !READS.includes(verb))).toEqual([]);
}

describe.skipIf(noSystemd)("systemd does what was reported", () => {
  const ENDINGS: [JobOptions["onTerm"], string][] = [
    [0, "TERM"],
    [74, "TERM"],
    ["dies", "TERM"],
    [0, "KILL"],
  ];
  const unit = (onTerm: JobOptions["onTerm"], ...lines: string[]) => ({
    onTerm,
    service: ["RestartSec=1", ...lines].join("\n"),
  });

  // For each of those endings in turn: R restarts, and a dot stays down.
  const POLICIES = {
    no: "....",
    always: "RRRR",
    "on-success": "R.R.",
    "on-failure": ".R.R",
    "on-abnormal": "...R",
    "on-abort": "...R",
    "on-watchdog": "....",
  };

  test.concurrent("for every Restart= value", async () => {
    await using m = await managedWorld("systemd", BARE);
    const rows = Object.entries(POLICIES).flatMap(([policy, row]) =>
      ENDINGS.map(([onTerm, signal], at): Row => {
        return [unit(onTerm, `Restart=${policy}`), signal, row[at] === "R" ? "restarting" : "stopped"];
      }),
    );
    await expectPolicies(m.w, m.manager, rows);
  });

  test.concurrent("for the prevent, force and success statuses", async () => {
    await using m = await managedWorld("systemd", BARE);
    await expectPolicies(m.w, m.manager, [
      [unit(75, "Restart=always", "RestartPreventExitStatus=75"), "TERM", "stopped"],
      [unit(74, "Restart=always", "RestartPreventExitStatus=75"), "TERM", "restarting"],
      [unit(0, "Restart=always", "RestartPreventExitStatus=KILL"), "KILL", "stopped"],
      [unit(74, "Restart=no", "RestartForceExitStatus=74"), "TERM", "restarting"],
      [unit(75, "Restart=on-failure", "SuccessExitStatus=75"), "TERM", "stopped"],
      [unit(75, "Restart=on-success", "SuccessExitStatus=75"), "TERM", "restarting"],
    ]);
  });

  test.concurrent("at the start limit, where a pending restart never comes", async () => {
    await using m = await managedWorld<PrivateSystemd>("systemd", BARE);
    const { w, manager } = m;
    const limited = { ...unit(74, "Restart=always"), unit: "StartLimitIntervalSec=1h\nStartLimitBurst=2" };
    const first = await runJob(w, manager, "job", limited);
    // A start by hand counts against the limit, though NRestarts stays 0.
    await manager.systemctl("restart", "job");
    await nextRun(w, manager, "job", first.pid);
    const run = JSON.parse(await w.must(["retire-run", "identify", "--unit", "job"]));
    expect(await expectResult(manager, start(w, run), "stopped")).toMatchObject({ ending: { code: 74 } });
    expect(await manager.isDown("job")).toBe(true);
  });

  test.concurrent("a unit that is still deactivating is awaited, within the bound", async () => {
    await using m = await managedWorld<PrivateSystemd>("systemd", BARE);
    const { w, manager } = m;
    const service = `ExecStopPost=/bin/sh -c "until test -e ${w.path("go")}; do sleep 0.05; done"`;
    const run = await runJob(w, manager, "job", { service });
    await expectResult(manager, start(w, run, "--timeout", "1s"), "unknown");

    const last = manager.gate.hold(3);
    const done = start(w, run);
    await last.reached();
    w.write("go", "");
    await until(() => manager.isDown("job"));
    await manager.start("job");
    const successor = await nextRun(w, manager, "job", run.pid);
    last.release();
    expect(await expectResult(manager, done, "replaced")).toMatchObject({ successor_pid: successor });
    expect(await manager.pid("job")).toBe(successor);
  });

  test.concurrent("a start that waits in the queue is a restart", async () => {
    await using m = await managedWorld<PrivateSystemd>("systemd", BARE);
    const { w, manager } = m;
    w.write(manager.fileOf("slow"), "[Service]\nType=oneshot\nExecStart=/bin/sleep 600\n");
    const run = await runJob(w, manager, "job", { unit: "After=slow.service\nStartLimitIntervalSec=0" });
    const read = manager.gate.hold(2);
    const done = start(w, run);
    await read.reached();
    await until(() => manager.isDown("job"));
    await manager.systemctl("start", "--no-block", "slow", "job");
    read.release();
    await expectResult(manager, done, "restarting");
    await manager.systemctl("stop", "slow");
    await nextRun(w, manager, "job", run.pid);
  });

  test.concurrent("the uninstall command works, and spares a template, a linked file and a package's", async () => {
    await using m = await managedWorld<PrivateSystemd>("systemd", BARE);
    const { w, manager } = m;
    const text = "[Service]\nExecStart=/bin/sleep 600\nRestart=always\nRestartSec=1h\n";
    const paths = [manager.fileOf("job@"), "my project/linked.service", "run/systemd/user/packaged.service"];
    const files = paths.map((path) => w.write(path, text));
    await manager.systemctl("link", w.path("my project/linked.service"));
    await manager.systemctl("start", "job@one", "job@other", "linked", "packaged");
    for (const job of ["job@one", "linked", "packaged"]) {
      const { record } = await w.sh(`retire-run identify --unit ${job} | retire-run -`);
      expect([job, (await w.sh(record.uninstall_command)).status, await manager.isDown(job)]).toEqual([job, 0, true]);
    }
    expect([files.filter(existsSync), await manager.isDown("job@other")]).toEqual([files, false]);
  });

  test.concurrent("a bare pid is not called stopped while its unit restarts", async () => {
    await using m = await managedWorld("systemd", BARE);
    const {
      pid,
      start: began,
      boot,
    } = await runJob(m.w, m.manager, "job", { service: "Restart=always\nRestartSec=1h" });
    expect((await m.w.run(["retire-run", "identify", "--pid", `${pid}`])).record.unit).toBe("job.service");
    await expectResult(m.manager, start(m.w, { pid, start: began, boot }), "restarting");
  });
});

test.concurrent("launchd does what was reported, for each form of KeepAlive", async () => {
  await using m = await managedWorld("launchd", BARE);
  const job = (onTerm: JobOptions["onTerm"], KeepAlive?: unknown) => ({
    onTerm,
    launchd: { KeepAlive, ThrottleInterval: 3 },
  });
  await expectPolicies(m.w, m.manager, [
    [job(0, true), "TERM", "restarting"],
    [job(74, { SuccessfulExit: false }), "TERM", "restarting"],
    [job("dies", { SuccessfulExit: false }), "TERM", "restarting"],
    [job(0, { SuccessfulExit: true }), "TERM", "restarting"],
    [job(0, { Crashed: true }), "ABRT", "restarting"],
    [job(0, { SuccessfulExit: false, Crashed: false }), "TERM", "restarting"],
    [job(1), "TERM", "stopped"],
    [job(1, false), "KILL", "stopped"],
    [job(0, { SuccessfulExit: false }), "TERM", "stopped"],
    [job(74, { SuccessfulExit: true }), "TERM", "stopped"],
    [job(0, { Crashed: true }), "KILL", "stopped"],
    [job(0, { Crashed: false }), "ABRT", "stopped"],
  ]);
});

describe.each(MANAGERS)("under %s", (kind, skipped) => {
  const scenario = test.concurrent.skipIf(skipped);
  const SLOW_RESTART = {
    service: "Restart=always\nRestartSec=1h",
    launchd: { KeepAlive: true, ThrottleInterval: 3600 },
  };

  scenario.each([
    ["before the signal", 1, "after", []],
    ["after the signal, before the last read", 2, "before", ["TERM"]],
  ] as const)("a successor that starts %s survives, and is reported", async (_, call, when, signals) => {
    await using m = await managedWorld(kind, BARE);
    const { w, manager } = m;
    const run = await runJob(w, manager, "job");
    const seam = manager.gate.hold(call, when);
    const done = start(w, run, "--kill-after", "20s");
    await seam.reached();
    if (signals.length === 0) process.kill(run.pid, "SIGKILL");
    await until(() => manager.isDown("job"));
    await manager.start("job");
    const successor = await nextRun(w, manager, "job", run.pid);
    seam.release();
    const { record } = await done;
    expect(await manager.pid("job")).toBe(successor);
    expect(record).toMatchObject({ successor_pid: successor, signals });
    expect(record.ending).toBeUndefined();
    await expectResult(manager, done, "replaced");
  });

  scenario("a successor's clean exit is not taken for ours", async () => {
    await using m = await managedWorld(kind, BARE);
    const { w, manager } = m;
    const run = await runJob(w, manager, "job");
    process.kill(run.pid, "SIGKILL");
    await until(() => manager.isDown("job"));
    await manager.start("job");
    process.kill(await nextRun(w, manager, "job", run.pid), "SIGTERM");
    await until(() => manager.isDown("job"));
    expect((await expectResult(manager, start(w, run), "replaced")).ending).toBeUndefined();
    const { record } = await start(w, { ...run, invocation: null });
    expect([record.ok, record.ending]).toEqual([false, undefined]);
  });

  scenario("the commands given with `restarting` do stop and uninstall the job", async () => {
    await using m = await managedWorld(kind, BARE);
    const { w, manager } = m;
    const run = await runJob(w, manager, "job", { onTerm: 74, ...SLOW_RESTART });
    const flags = ["--pid", `${run.pid}`, "--start", run.start, "--boot", run.boot, ...manager.flags("job")];
    const record = await expectResult(manager, w.run(["retire-run", ...flags]), "restarting");
    expect(record.ending).toEqual({ code: 74 });
    expect((await w.run(["retire-run", "identify", ...manager.flags("job")])).record.reason).toBe("not_running");
    expect(await manager.isDown("job")).toBe(false);
    expect((await w.sh(record.stop_command)).status).toBe(0);
    await until(() => manager.isDown("job"));
    expect((await w.sh(record.uninstall_command)).status).toBe(0);
    expect(existsSync(manager.fileOf("job"))).toBe(false);
    const gone = await w.sh(`retire-run identify ${manager.flags("job").join(" ")} | retire-run -`);
    expect([gone.status, gone.record.reason]).toEqual([6, "unknown_job"]);
  });

  scenario("a run that ignores the signal is killed only with --kill-after", async () => {
    await using m = await managedWorld(kind, BARE);
    const { w, manager } = m;
    const run = await runJob(w, manager, "job", { onTerm: "ignores" });
    await expectResult(manager, start(w, run, "--timeout", "300ms"), "still_running");
    expect(await manager.pid("job")).toBe(run.pid);
    const record = await expectResult(manager, start(w, run, "--kill-after", "100ms"), "stopped");
    expect(record).toMatchObject({ signals: ["TERM", "KILL"], ending: { signal: 9 } });
  });

  scenario("an ending that the manager forgot, or will not tell, is unknown", async () => {
    await using m = await managedWorld(kind, BARE);
    const { w, manager } = m;
    const run = await runJob(w, manager, "job", { enabled: false });
    const read = manager.gate.hold(2);
    const done = start(w, run);
    await read.reached();
    if (kind === "launchd") await (manager as StandInLaunchd).unload("job");
    else await until(async () => (await (manager as PrivateSystemd).show("job", "InvocationID")) === "");
    read.release();
    expect((await expectResult(manager, done, "unknown")).message).toContain("forgotten");

    const other = await runJob(w, manager, "other");
    manager.gate.fail(kind === "launchd" ? "print" : "show");
    expect((await expectResult(manager, start(w, other), "unknown")).message).toContain("Failed to");
  });

  scenario("--remove-unit takes only an unregistered file with the same bytes", async () => {
    await using m = await managedWorld(kind, BARE);
    const { w, manager } = m;
    const remove = async (job: string, hash = sha256(readFileSync(manager.fileOf(job))), ...flags: string[]) => {
      const { status, record } = await w.run([
        "retire-run",
        "--remove-unit",
        manager.fileOf(job),
        "--sha256",
        hash,
        ...flags,
      ]);
      return [status, record.reason ?? record.result, existsSync(manager.fileOf(job))];
    };
    const run = await runJob(w, manager, "job");
    expect(await remove("job")).toEqual([3, "unit_running", true]);
    await expectResult(manager, start(w, run), "stopped");
    expect(await remove("job")).toEqual([3, "unit_registered", true]);

    for (const job of ["loose", "unasked"]) await defineJob(w, manager, job, { enabled: false });
    expect(await remove("loose", sha256("other bytes"))).toEqual([3, "unit_changed", true]);
    expect(await remove("loose", undefined, "--dry-run")).toEqual([0, "would_remove", true]);
    expect(await remove("loose")).toEqual([0, "removed", false]);
    expect(await remove("loose", sha256(""))).toEqual([0, "absent", false]);

    const hash = sha256(readFileSync(manager.fileOf("unasked")));
    const asking = manager.gate.hold(1);
    const late = remove("unasked", hash);
    await asking.reached();
    const edited = `${w.read(manager.fileOf("unasked"))}\n`;
    w.write(manager.fileOf("unasked"), edited);
    asking.release();
    expect(await late).toEqual([3, "unit_changed", true]);
    expect(w.read(manager.fileOf("unasked"))).toBe(edited);

    manager.gate.fail(kind === "launchd" ? "print" : "show");
    expect(await remove("unasked")).toEqual([8, "manager_unreadable", true]);
  });
});
