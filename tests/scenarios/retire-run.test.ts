import { expect, setDefaultTimeout, test } from "bun:test";
import { readFileSync } from "node:fs";
import { until, type World, world } from "../support/world";

setDefaultTimeout(120_000);

const bare = () => world({ server: false, agents: () => {} });
const retire = (w: World, run: object, ...flags: string[]) =>
  w.run(["retire-run", "-", ...flags], { stdin: JSON.stringify(run) });

async function sleeper(w: World, env = {}) {
  const job = w.start(["sleep", "600"]);
  return { job, run: (await w.run(["retire-run", "identify", "--pid", `${job.pid}`], { env })).record };
}

test.concurrent("it signals the piped run, and carries the record's other fields", async () => {
  await using w = await bare();
  const { job, run } = await sleeper(w);
  expect((await retire(w, run, "--dry-run")).record.result).toBe("would_signal");
  expect(job.running).toBe(true);
  const { status, record } = await retire(w, { ...run, note: "mine" }, "--signal", "sigusr1");
  const via = process.platform === "linux" ? "pidfd" : "kill";
  expect([status, record]).toMatchObject([0, { ...run, result: "stopped", signals: ["USR1"], via, note: "mine" }]);
  expect((await job.done).signal).toBe("SIGUSR1");
});

test.concurrent("a reused pid is never signalled", async () => {
  await using w = await bare();
  const { job, run } = await sleeper(w);
  for (const earlier of [{ start: `${Number(run.start) - 1}` }, { boot: "an-earlier-boot" }]) {
    const { record } = await retire(w, { ...run, ...earlier }, "--signal", "KILL", "--kill-after", "0");
    expect(record.signals).toEqual([]);
  }
  job.kill("SIGHUP");
  expect((await job.done).signal).toBe("SIGHUP");
});

test.concurrent("a zombie has ended", async () => {
  await using w = await bare();
  const parent = w.start(["sh", "-c", "sleep 600 & echo $!; exec sleep 600"]);
  const pid = await until(() => parent.stdout.trim());
  const { record } = await w.sh(`retire-run identify --pid ${pid} | retire-run -`);
  expect(record.result).toBe("stopped");
  expect((await w.run(["retire-run", "identify", "--pid", pid])).status).toBe(6);
});

test.concurrent("K1: an identity holds under another time zone and locale, and owes nothing to the clock", async () => {
  await using w = await bare();
  const { job, run } = await sleeper(w, { TZ: "Pacific/Kiritimati", LC_ALL: "de_DE.UTF-8" });
  // What a corrected clock does to `ps`.
  w.write(`${w.bin}/ps`, "#!/bin/sh\necho S 1 1 1 Thu Jan 1 00:00:33 2026\n", 0o755);
  Object.assign(w.env, { TZ: "America/St_Johns", LC_ALL: "C" });
  expect((await w.run(["retire-run", "identify", "--pid", `${job.pid}`])).record).toEqual(run);
  if (process.platform === "linux")
    expect(run.start).toBe(readFileSync(`/proc/${job.pid}/stat`, "utf8").split(" ")[21]);
  const { status, record } = await retire(w, run, "--signal", "CONT", "--timeout", "100ms");
  expect([status, record.result, record.signals]).toEqual([124, "still_running", ["CONT"]]);
  expect((await w.sh(record.hint)).record.result).toBe("stopped");
});

test.concurrent("bad input is named, and nothing is signalled", async () => {
  await using w = await bare();
  const { job, run } = await sleeper(w);
  const piped = JSON.stringify(run);
  const rows: [string[], string, string][] = [
    [[], "", "pid, start and boot"],
    [["--unit", "a.service"], "", "pid, start and boot"],
    [["--pid", `${job.pid}`], "", "pid, start and boot"],
    [["identify"], "", "Give one of"],
    [["identify", "--unit", "drover-*"], "", "one unit"],
    [["identify", "--pid", "0"], "", "whole number"],
    [["-"], "", "no record"],
    [["-"], JSON.stringify({ ...run, pid: -1 }), "pid, start and boot"],
    [["-"], JSON.stringify({ ...run, kind: "agent" }), "names no run"],
    [["-", "--pid", "5"], piped, "not both"],
    [["-", "--signal", "0"], piped, "signal's name"],
    [["-", "--remove-unit", "a.service"], piped, "go together"],
    [["-", "--remove-unit", "a.service", "--sha256", "abc"], piped, "64 hex"],
    [["-", "--remove-unit", "notes.txt", "--sha256", "a".repeat(64)], piped, ".plist"],
  ];
  for (const [args, stdin, said] of rows) {
    const { status, record } = await w.run(["retire-run", ...args], { stdin });
    expect([args, status, record.message]).toEqual([args, 2, expect.stringContaining(said)]);
  }
  expect(job.running).toBe(true);
});
