// pm-await: agents that move, die and come back, on servers that are replaced, hang or crash.
import { expect, setDefaultTimeout, test } from "bun:test";
import { awaitOn, dispatch, lines, startWait } from "../support/missions";
import { world } from "../support/world";

setDefaultTimeout(120_000);

const QUICK = ["--idle-grace", "300ms"];
const RESTORE_OFF = { config: "[session]\nresume_agents_on_restore = false" };

async function kill(w, pid) {
  if (w.processes().includes(pid)) process.kill(pid, "SIGKILL");
  await w.until(() => !w.processes().includes(pid), "the agent to die");
}

async function spawn(w, name, ...flags) {
  return JSON.parse(await w.must(["agent-spawn", "--name", name, ...flags]));
}

test.concurrent("a moved pane is followed, and a closed one is gone", async () => {
  await using w = await world();
  const [moved, closed] = await Promise.all([w.agent(), w.agent()]);
  const sent = [await dispatch(w, moved, "[[wait go]]"), await dispatch(w, closed, "[[wait never]]")];
  const wait = await startWait(w, sent, ...QUICK);
  await moved.move();
  await closed.close();
  await w.until(() => wait.records().length > 0);
  w.write("go", "");
  expect(await wait.done).toMatchObject({
    status: 6,
    records: [
      { term: closed.term, result: "gone" },
      { term: moved.term, result: "marker" },
    ],
  });
});

test.concurrent("D5: an agent that is dead but still listed is gone, not idle", async () => {
  await using w = await world({ standIn: true });
  const agent = await w.agent();
  await w.faults.keepListed(agent);
  const wait = await startWait(w, [{ term: agent.term }], "--idle-grace", "1m");
  await kill(w, await agent.pid());
  expect(await agent.info()).toMatchObject({ agent: "claude", agent_status: "idle" });
  for (const { status, record } of [await wait.done, await awaitOn(w, agent, "--idle-grace", "0", "--timeout", "0")]) {
    expect(record).toMatchObject({ result: "gone", message: expect.stringMatching(/foreground holds \w*sh/) });
    expect(status).toBe(6);
  }
  expect(await w.faults.writes()).toEqual([]);
});

test.concurrent("a mission that ended before its agent and its server died is not lost", async () => {
  await using w = await world();
  const agent = await w.agent();
  const sent = await dispatch(w, agent, "[[say Shipped.]]");
  await w.until(async () => (await w.sh(`grep -r turn_duration .claude/projects`)).status === 0);
  await kill(w, sent.process.pid);
  await w.killServer();
  expect((await awaitOn(w, agent)).record).toMatchObject({ result: "marker", answer: `Shipped.\n\n${sent.marker}` });
  await w.sh("rm -r .claude/projects");
  expect((await awaitOn(w, agent)).record).toMatchObject({ result: "marker", via: "journal", answer: null });
});

test.concurrent("the next agent in the same terminal is not ours, though it prints our marker", async () => {
  await using w = await world();
  const agent = await w.agent();
  const sent = await dispatch(w, agent, "[[wait never]]");
  await kill(w, sent.process.pid);
  await w.until(async () => (await agent.info()).agent === undefined);
  await agent.submit(`clear; claude '[[say ${sent.marker}]]'`);
  await agent.waitFor(`● ${sent.marker}`);
  expect(await w.run(["pm-await", "-"], { stdin: lines(sent) })).toMatchObject({
    status: 6,
    record: { result: "gone" },
  });
});

test.concurrent("what a pane id shows counts only if our process is still there", async () => {
  await using w = await world({ standIn: true });
  const agent = await w.agent();
  const wait = await startWait(w, [await dispatch(w, agent, "[[wait go]]")]);
  const text = await Bun.file(`${import.meta.dir}/../fixtures/screens/claude/permission-gate.ansi`).text();
  await w.faults.override("pane.process_info", { patch: { process_info: { foreground_processes: [] } } });
  await w.faults.override("pane.read", { patch: { read: { text } } });
  await wait.shows(/not found in any pane/);
  await w.faults.clear();
  w.write("go", "");
  expect((await wait.done).record.result).toBe("marker");
});

test.concurrent.each(["1", "0"])("A3: a handoff is neither gone nor idle (integration %s)", async (integration) => {
  await using w = await world({ standIn: true });
  const agent = await w.agent({ backend: "codex", env: { SCRIPTED_INTEGRATION: integration } });
  const sent = await dispatch(w, agent, "[[wait go]]");
  const wait = await startWait(w, [sent], ...QUICK);
  await w.faults.handoff({ status: "idle" });
  // The old terminal id still leads to the agent, by way of the journal.
  const { record } = await awaitOn(w, { term: sent.term }, ...QUICK, "--timeout", "1500ms");
  expect(record).toMatchObject({ result: "timeout", resolved_by: "process", process: sent.process });
  w.write("go", "");
  const ended = await wait.done;
  expect(ended).toMatchObject({ status: 0, record: { resolved_by: "process", term: record.term } });
  expect(ended.record.term).not.toBe(sent.term);
});

test.concurrent("A3: where neither process nor session is found, the pane is not adopted by its id", async () => {
  await using w = await world({ standIn: true });
  const agent = await w.agent({ env: { SCRIPTED_INTEGRATION: "0" } });
  const wait = await startWait(w, [await dispatch(w, agent, "[[wait never]]")], ...QUICK);
  await w.faults.override("pane.process_info", { patch: { process_info: { foreground_processes: [] } } });
  await w.faults.handoff({ status: "idle" });
  expect(await wait.done).toMatchObject({ status: 8, record: { result: "unknown", reason: "target_unproved" } });
});

test.concurrent.each([
  ["claude", "killServer"],
  ["codex", "killServer"],
  ["claude", "stopServer"],
])("%s: a wait outlives %s, a resume and a late --continue", async (backend, end) => {
  await using w = await world(RESTORE_OFF);
  const before = await spawn(w, "api", "--backend", backend);
  const sent = await dispatch(w, before, "[[run until test -e go; do sleep 0.1; done]]");
  const wait = await startWait(w, [sent], ...QUICK);
  await wait.shows(/running/);
  await w[end]();
  await kill(w, before.process.pid);
  await wait.shows(/Waiting for it to come back/);
  await w.startServer();
  await wait.shows(/not found in any pane/);
  // A wait that starts now gives the agent time to come back too.
  expect((await w.run(["pm-await", "--name", "api", "--timeout", "0"])).status).toBe(124);

  const after = JSON.parse(await w.must(["agent-spawn", "--resume", "api"]));
  await wait.shows(/at rest/);
  expect((await w.run(["pm-await", "--name", "api", ...QUICK, "--timeout", "1s"])).status).toBe(124);
  w.write("go", "");
  await w.must(["pm-dispatch", "--name", "api", "--continue"]);
  expect(await wait.done).toMatchObject({
    status: 0,
    record: { matched_line: sent.marker, process: after.process, term: after.term },
  });
});

test.concurrent.each(["--name", "--resume"])(
  "after a crash, a name that %s starts on another conversation is not ours",
  async (flag) => {
    await using w = await world(RESTORE_OFF);
    const before = await spawn(w, "api");
    const sent = await dispatch(w, before, "[[wait never]]");
    const wait = await startWait(w, [sent], ...QUICK, "--resume-grace", "8s");
    await w.killServer();
    await kill(w, before.process.pid);
    await w.startServer();
    // With no conversation on record, a resume starts a new one.
    const file = `${w.state}/.drover/agents/api.json`;
    w.write(
      file,
      JSON.stringify({ ...JSON.parse(w.read(file)), session: null, sessions: [], transcript: null, prompted: false }),
    );
    const other = JSON.parse(await w.must(["agent-spawn", flag, "api"]));
    expect(other.result).toStartWith("started");
    await w.pane(other).submit("[[ask]]");
    await w.pane(other).waitFor("Which database?");
    const late = await w.run(["pm-await", "-", "--resume-grace", "0"], { stdin: lines(sent) });
    for (const ended of [late, await wait.done]) {
      expect(ended).toMatchObject({ status: 6, record: { result: "gone", process: before.process } });
    }
  },
);

test.concurrent("a server that stays down ends the wait at its timeout, not as gone", async () => {
  await using w = await world();
  const sent = await dispatch(w, await w.agent(), "[[wait never]]");
  const wait = await startWait(w, [sent], "--timeout", "4s", "--resume-grace", "0");
  await w.killServer();
  await kill(w, sent.process.pid);
  expect(await wait.done).toMatchObject({ status: 124, record: { cause: "server_down" } });
  expect(await awaitOn(w, sent)).toMatchObject({ status: 1, record: { reason: "server_down" } });
});

test.concurrent("a garbling server is an error at the start, and in mid-wait only if it lasts", async () => {
  await using w = await world({ standIn: true });
  const agent = await w.agent();
  const wait = await startWait(w, [await dispatch(w, agent, "[[wait never]]")]);
  await w.faults.garble("pane.read", { times: 3 });
  const reads = (await w.faults.requests("pane.read")).length;
  await w.until(async () => (await w.faults.requests("pane.read")).length > reads + 10);
  expect(wait.records()).toEqual([]);

  await w.faults.garble("pane.list");
  for (const { status, record } of [await awaitOn(w, agent), await wait.done]) {
    expect(record).toMatchObject({ reason: "server_garbled", hint: expect.stringContaining("pm-await --term") });
    expect(status).toBe(1);
  }
});

test.concurrent("a server that hangs in mid-wait cannot hold the wait past its timeout", async () => {
  await using w = await world({ standIn: true });
  const wait = await startWait(w, [await dispatch(w, await w.agent(), "[[wait never]]")], "--timeout", "2s");
  await w.faults.hang("pane.read|pane.list");
  expect((await wait.done).status).toBe(124);
});

test.concurrent("one wait watches two servers", async () => {
  await using w = await world();
  const first = await dispatch(w, await w.agent(), "");
  await w.startServer({ session: "other" });
  const { term, socket } = await spawn(w, "far", "--herdr-session", "other");
  const second = await dispatch(w, { term }, "", "--socket", socket);
  const { status, records } = await w.run(["pm-await", "-"], { stdin: lines(first, second) });
  expect(records.map((record) => record.socket).sort()).toEqual([w.socketOf("other"), first.socket]);
  expect(status).toBe(0);
});
