import { expect, setDefaultTimeout, test } from "bun:test";
import { bootstrap, fleetWorld, holdSession } from "../support/fleet";
import type { PaneOptions, World, WorldOptions } from "../support/world";

setDefaultTimeout(120_000);

const CLEANUP = ["restore-cleanup", "--herdr-session", "fleet", "--session", "s1"];

async function ours(options?: WorldOptions): Promise<World> {
  const w = await fleetWorld(options);
  await bootstrap(w);
  return w;
}

async function leftover(w: World, session = "s1", options?: PaneOptions) {
  const pane = await w.shell(options);
  await holdSession(w, pane.pane, session);
  return pane;
}

const terms = async (w: World) => (await w.panes()).map((pane) => pane.terminal_id);
const verdicts = ({ records }: { records: any[] }) => records.map((record) => record.reason ?? record.result);

test.concurrent("R1: only the empty shell of that session is closed, and each kept pane is reported", async () => {
  await using w = await ours();
  const empty = await leftover(w, "s1", { label: "api" });
  const [busy, replaced] = [await leftover(w), await leftover(w)];
  await busy.submit("echo run$((1)); sleep 600");
  await replaced.submit("echo run$((1)); exec sleep 600");
  const agent = await w.agent({ env: { SCRIPTED_INTEGRATION: "0" } });
  await holdSession(w, agent.pane, "s1");
  await leftover(w, "s2", { label: "api" });
  await w.shell({ label: "api" });
  await Promise.all([busy.waitFor("run1"), replaced.waitFor("run1")]);
  const before = await terms(w);

  const dry = await w.run([...CLEANUP, "--dry-run"]);
  expect(verdicts(dry)).toEqual(["would_close", "busy", "busy", "live_agent"]);
  expect(await terms(w)).toEqual(before);

  const real = await w.run(CLEANUP);
  expect(real.status).toBe(0);
  expect(verdicts(real)).toEqual(["closed", "busy", "busy", "live_agent"]);
  expect(real.records[1]).toMatchObject({ ok: true, kind: "pane", result: "kept", term: busy.term, session: "s1" });
  expect(verdicts(await w.run(CLEANUP))).toEqual(["busy", "busy", "live_agent"]);
  expect(await terms(w)).toEqual(before.filter((term) => term !== empty.term));
});

test.concurrent("a server that took the recorded one's socket keeps its panes, and cannot be recorded", async () => {
  await using w = await ours();
  await w.killServer();
  await w.startServer();
  const pane = await leftover(w);
  const bystander = w.start(["sleep", "600"]);
  const recorded = await w.run(["restore-cleanup", "record", "--pid", String(bystander.pid)]);
  expect(recorded).toMatchObject({ status: 3, record: { reason: "server_not_ours" } });
  expect(await w.run(CLEANUP)).toMatchObject({ status: 0, records: [{ result: "kept", reason: "server_not_ours" }] });
  expect(await terms(w)).toEqual([pane.term]);
});

test.concurrent("the user's default server is never recorded or cleaned up", async () => {
  await using w = await fleetWorld({ server: true, session: "default" });
  const pane = await leftover(w);
  const recorded = await w.run(["restore-cleanup", "record", "--pid", String(await w.serverPid())]);
  expect(recorded).toMatchObject({ status: 3, record: { reason: "default_server" } });
  expect(verdicts(await w.run(["restore-cleanup", "--session", "s1"]))).toEqual(["default_server"]);
  expect(await terms(w)).toEqual([pane.term]);
});

/** A main checkout's workspace, whose one pane is a leftover, with a lane grouped under it. */
async function group(w: World) {
  const { path: cwd } = await w.repo();
  const parent = await leftover(w, "s1", { cwd });
  const lane = (await w.call("worktree.create", { cwd, branch: "pm/a" })).root_pane.terminal_id;
  return { cwd, parent, lane };
}

test.concurrent.each([true, false])("R2: a group's last parent pane stays, with confirm_close %p", async (confirm) => {
  await using w = await ours({ config: `[ui]\nconfirm_close = ${confirm}` });
  const { parent, lane } = await group(w);
  expect(await w.run(CLEANUP)).toMatchObject({ status: 0, records: [{ result: "kept", reason: "would_close_group" }] });
  expect(await terms(w)).toEqual([parent.term, lane]);
});

test.concurrent("R2: two cleanups at once do not each count on the other's pane", async () => {
  await using w = await ours({ standIn: true, config: "[ui]\nconfirm_close = false" });
  const { cwd, parent, lane } = await group(w);
  const beside = await leftover(w, "s2", { cwd, beside: parent });
  const hold = await w.faults.hold("pane.close");
  const first = w.start(CLEANUP);
  await hold.reached();
  const second = w.start(CLEANUP.with(-1, "s2"));
  // Its chance to overtake, which it must not use.
  await Promise.race([second.done, Bun.sleep(1500)]);
  await hold.release();
  expect([await first.done, await second.done].flatMap(verdicts)).toEqual(["closed", "would_close_group"]);
  expect(await terms(w)).toEqual([beside.term, lane]);
});

test.concurrent("R1: a pane whose state cannot be read is kept", async () => {
  await using w = await ours({ standIn: true });
  await leftover(w);
  const faults: [() => Promise<unknown>, string][] = [
    [() => w.faults.override("pane.process_info", { patch: { process_info: { shell_pid: 0 } } }), "foreground_unknown"],
    [() => w.faults.override("pane.process_info", { result: { type: "pane_process_info" } }), "unreadable"],
    [() => w.faults.drop("pane.process_info"), "unreadable"],
    [() => w.faults.garble("workspace.list"), "unreadable"],
  ];
  for (const [inject, reason] of faults) {
    await inject();
    expect(await w.run(CLEANUP)).toMatchObject({ status: 0, records: [{ result: "kept", reason }] });
    expect(await w.faults.writes()).toEqual([]);
    await w.faults.clear();
  }
  await w.faults.drop("pane.close", { after: true });
  expect(await w.run(CLEANUP)).toMatchObject({ status: 8, records: [{ reason: "close_unconfirmed" }] });
});

test.concurrent("each pane is read again just before its close", async () => {
  await using w = await ours({ standIn: true });
  await leftover(w);
  const [taken, moved] = [await leftover(w), await leftover(w)];
  const hold = await w.faults.hold("pane.close");
  const job = w.start(CLEANUP);
  await hold.reached();
  await taken.submit("echo run$((1)); exec sleep 600");
  await taken.waitFor("run1");
  await moved.move();
  await hold.release();
  expect(verdicts(await job.done)).toEqual(["closed", "busy", "closed"]);
  expect(await terms(w)).toEqual([taken.term]);
});

test.concurrent("bad input is named", async () => {
  await using w = await fleetWorld();
  for (const [args, status, reason] of [
    [[], 2, "usage"],
    [["--session", ""], 2, "usage"],
    [["--session", "s1", "--name", "api"], 2, "usage"],
    [["--name", "api"], 6, "unknown_name"],
    [CLEANUP.slice(1), 1, "server_down"],
  ] as const) {
    expect(await w.run(["restore-cleanup", ...args])).toMatchObject({ status, record: { reason } });
  }
});
