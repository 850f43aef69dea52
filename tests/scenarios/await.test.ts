// pm-await: each way in which a mission ends.
import { expect, setDefaultTimeout, test } from "bun:test";
import { mkdirSync, rmSync } from "node:fs";
import { awaitOn, dispatch, lines, startWait } from "../support/missions";
import { world } from "../support/world";

setDefaultTimeout(120_000);

const M = "TASK_DONE_ab12cd34ef56";
const QUICK = ["--idle-grace", "300ms"];
const journal = (w) => w.read(`${w.state}/.drover/journal.jsonl`);
const transcriptOf = (w) =>
  JSON.parse(
    journal(w)
      .split("\n")
      .findLast((line) => /"transcript":"/.test(line)),
  ).transcript;

/** As pi's integration does for an extension. */
async function reportGate(w, agent) {
  await agent.waitStatus("working");
  const about = { pane_id: agent.pane, source: "herdr:pi", agent: "pi", agent_session_path: await agent.session() };
  await w.call("pane.report_agent", { ...about, state: "blocked", seq: Date.now() * 1000 + 999 });
}

test.concurrent.each(["claude", "codex", "pi"])("%s: the marker, giving up, and an API error", async (backend) => {
  await using w = await world();
  const agent = await w.agent({ backend });

  const sent = await dispatch(w, agent, "[[wait go]] [[say The parser streams now.]]");
  const wait = await startWait(w, [{ ...sent, ticket: 7 }]);
  w.write("go", "");
  const { status, record } = await wait.done;
  expect(record).toMatchObject({ ok: true, result: "marker", matched_line: sent.marker, ticket: 7, file: sent.file });
  expect(record.answer).toBe(`The parser streams now.\n\n${sent.marker}`);
  expect(status).toBe(0);
  expect(journal(w)).toContain('"ending":{"result":"marker"');

  await dispatch(w, agent, "[[giveup The spec contradicts itself.]]", "--wait", "30s");
  const gaveUp = await awaitOn(w, agent);
  expect(gaveUp.record).toMatchObject({ ok: false, result: "gave_up", answer: expect.stringContaining("contradicts") });
  expect(gaveUp.status).toBe(7);

  await dispatch(w, agent, "[[fail 429]]", "--wait", "30s");
  const limited = await awaitOn(w, agent, ...QUICK);
  expect(limited.record).toMatchObject({ result: "idle_no_marker", cause: "usage_limit" });
  expect(limited.status).toBe(5);
});

test.concurrent.each(["claude", "codex"])("%s: a gate is reported, and the hint answers it", async (backend) => {
  await using w = await world();
  const agent = await w.agent({ backend, args: backend === "claude" ? ["--permission-mode", "manual"] : [] });
  await dispatch(w, agent, "[[gate touch made.txt]]");
  const { status, record } = await awaitOn(w, agent);
  expect(record).toMatchObject({
    result: "blocked",
    dialog: "permission",
    question: expect.stringContaining("made.txt"),
  });
  expect(record.options[0].label).toStartWith("Yes");
  expect(record.tail.join("\n")).toContain("1. Yes");
  expect(status).toBe(4);
  expect((await awaitOn(w, agent, "--timeout", "0")).status).toBe(4);
  expect((await w.sh(`${record.hint} | pm-await -`)).record.result).toBe("marker");
});

test.concurrent("a gate that pi reports ends the wait, though its composer is still drawn", async () => {
  await using w = await world();
  const agent = await w.agent({ backend: "pi" });
  const wait = await startWait(w, [await dispatch(w, agent, "[[wait go]]")], "--timeout", "30s");
  await reportGate(w, agent);
  const { status, record } = await wait.done;
  expect(record).toMatchObject({ result: "blocked", status: "blocked", dialog: null, options: [] });
  expect(status).toBe(4);
});

test.concurrent.each([
  ["claude", {}],
  ["codex", { SCRIPTED_INTEGRATION: "0" }],
  ["claude", { SCRIPTED_INTEGRATION: "0" }],
])("%s %j: a marker that scrolled away before the wait is found", async (backend, env) => {
  await using w = await world();
  const agent = await w.agent({ backend, env });
  await agent.submit("[[say %M]] [[rows 70]]");
  expect(await agent.waitFor("row 70")).not.toContain(M);
  const { record } = await awaitOn(w, agent, "--marker", M);
  expect(record).toMatchObject({ result: "marker", via: "transcript", answer: expect.stringContaining("row 70") });
});

test.concurrent.each(["claude", "codex", "pi"])("%s: no echo, mention or tool output is a marker", async (backend) => {
  await using w = await world();
  const agent = await w.agent({ backend });
  await agent.submit(`[[say Soon I print %M]] [[run printf 'a\\n%M\\n']] [[say I will print %M later.]] Print:\n${M}`);
  await agent.waitFor(`${M} later`);
  const { status, record } = await awaitOn(w, agent, "--marker", M, ...QUICK);
  expect(record).toMatchObject({ result: "idle_no_marker", cause: null, answer: `I will print ${M} later.` });
  expect(status).toBe(5);
});

test.concurrent("a marker that tasks share counts only since the last prompt; one with digits, until asked again", async () => {
  await using w = await world();
  const agent = await w.agent();
  const say = async (text) => {
    await w.must(["pm-dispatch", "--term", agent.term, "--text", text, "--wait", "30s"]);
    return (...flags) => awaitOn(w, agent, ...flags, ...QUICK).then(({ record }) => record.result);
  };
  let result = await say("[[say %M\\nPR 12 opened\\nAll good. TASK_DONE]]");
  expect(await result("--marker", "TASK_DONE")).toBe("marker");
  expect(await result("--pattern", "^PR [[:digit:]]+ opened$")).toBe("marker");
  result = await say("Thanks");
  expect(await result("--marker", "TASK_DONE")).toBe("idle_no_marker");
  expect(await result("--pattern", "^PR \\d+")).toBe("idle_no_marker");
  expect(await result("--marker", M)).toBe("marker");
  result = await say(`That was too early. Mend the tests, then print ${M} again`);
  expect(await result("--marker", M)).toBe("idle_no_marker");
});

test.concurrent("with no session reported, each pi's transcript is found by its mission, never a neighbour's", async () => {
  await using w = await world({ env: { SCRIPTED_INTEGRATION: "0" } });
  const [done, silent] = await Promise.all([w.agent({ backend: "pi" }), w.agent({ backend: "pi" })]);
  const sent = await dispatch(w, done, "[[wait go]] [[say %M]] [[rows 70]]");
  w.write("go", "");
  await dispatch(w, silent, "[[say Not yet.]] [[silent]]");
  expect(await done.waitFor("row 70")).not.toContain(sent.marker);
  expect((await awaitOn(w, done)).record).toMatchObject({ result: "marker", via: "transcript" });
  const { record } = await awaitOn(w, silent, "--marker", sent.marker, ...QUICK);
  expect(record).toMatchObject({ result: "idle_no_marker", answer: "Not yet." });
});

test.concurrent("A1: a turn that ends in done is at rest, and a swing to idle is no activity", async () => {
  await using w = await world({ standIn: true });
  const agent = await w.agent({ backend: "codex" });
  await w.faults.forceStatus(agent, "done");
  await dispatch(w, agent, "[[say Finished.]]");
  expect((await awaitOn(w, agent)).record).toMatchObject({ result: "marker", status: "done" });

  await dispatch(w, agent, "[[say Finished.]] [[silent]]", "--wait", "30s");
  let outcome;
  awaitOn(w, agent, "--idle-grace", "2s", "--timeout", "30s").then((ran) => (outcome = ran));
  // The status changes each time that the wait has read it, for as long as the wait lasts.
  for (let swings = 0; !outcome; swings++) {
    await w.faults.forceStatus(agent, swings % 2 ? "done" : "idle");
    const lists = (await w.faults.requests("pane.list")).length;
    await w.until(async () => outcome || (await w.faults.requests("pane.list")).length > lists);
  }
  expect(outcome.status).toBe(5);
  expect(outcome.record.waited_ms).toBeGreaterThanOrEqual(2000);
});

test.concurrent("A2: a spinner or an open tool call outlasts the grace, whatever herdr says", async () => {
  await using w = await world({ standIn: true });
  const agent = await w.agent({ backend: "pi" });
  await w.faults.forceStatus(agent, "idle");
  const sent = await dispatch(w, agent, "[[wait polled]] [[run until test -e slept; do sleep 0.1; done]]");
  const outlasts = async () => (await awaitOn(w, agent, "--idle-grace", "100ms", "--timeout", "1s")).record;
  expect((await outlasts()).message).toEndWith("working");

  w.write("polled", "");
  await w.until(() => w.read(transcriptOf(w)).includes("toolCall"));
  // With the spinner hidden too, only the transcript shows the open call.
  const text = await Bun.file(`${import.meta.dir}/../fixtures/screens/pi/empty-fresh.ansi`).text();
  await w.faults.override("pane.read", { patch: { read: { text } } });
  expect((await outlasts()).message).toEndWith("running bash");
  await w.faults.clear();

  const wait = await startWait(w, [sent], ...QUICK);
  w.write("slept", "");
  expect((await wait.done).status).toBe(0);
});

test.concurrent("A2: an agent that rests in mid-mission is waited for within the grace", async () => {
  await using w = await world();
  const agent = await w.agent();
  const wait = await startWait(w, [await dispatch(w, agent, "[[say Polling.]] [[pause go]]")], "--idle-grace", "1m");
  await wait.shows(/at rest/);
  w.write("go", "");
  expect((await wait.done).record.result).toBe("marker");
});

test.concurrent("a background task lengthens the grace and is named; an interrupt is named", async () => {
  await using w = await world();
  const agent = await w.agent();
  await dispatch(w, agent, "[[wait never]]");
  await agent.keys("esc");
  expect((await awaitOn(w, agent, ...QUICK)).record).toMatchObject({ cause: "interrupted", background: [] });

  await dispatch(w, agent, "[[background sleep 300]] [[say Serving.]] [[silent]]");
  await agent.waitFor("Serving.");
  const { record } = await awaitOn(w, agent, "--idle-grace", "100ms");
  expect(record).toMatchObject({ result: "idle_no_marker", background: ["sleep 300"], answer: "Serving." });
  expect(record.waited_ms).toBeGreaterThanOrEqual(2000);
});

test.concurrent("a timeout's hint carries the wait on", async () => {
  await using w = await world();
  const agent = await w.agent();
  const sent = await dispatch(w, agent, "[[wait go]]");
  const { status, record } = await awaitOn(w, agent, "--timeout", "200ms", "--idle-grace", "1m");
  expect(status).toBe(124);
  expect(record.hint).toBe(`pm-await --term ${agent.term} --marker ${sent.marker} --timeout 200ms --idle-grace 1m`);
  expect(journal(w)).not.toContain('"ending"');
  w.write("go", "");
  await agent.waitFor(sent.marker);
  expect((await w.sh(record.hint)).status).toBe(0);
});

test.concurrent("many agents: each result as it happens, the first status that is not 0, and --any", async () => {
  await using w = await world();
  const scripts = ["[[wait 0]]", "[[wait 1]] [[giveup No.]]", "[[wait 2]] [[ask]]", ...Array(5).fill("[[wait 3]]")];
  const agents = await Promise.all(scripts.map(() => w.agent()));
  const sent = await Promise.all(agents.map((agent, index) => dispatch(w, agent, scripts[index])));
  const [all, any] = await Promise.all([startWait(w, sent), startWait(w, sent, "--any")]);

  for (const [count, index] of [1, 0, 2].entries()) {
    w.write(`${index}`, "");
    await w.until(() => all.records().length > count);
    expect(all.records().at(-1).term).toBe(agents[index].term);
    await any.done;
  }
  expect(await any.done).toMatchObject({ status: 7, records: [{ term: agents[1].term }] });
  w.write("3", "");
  const { status, records } = await all.done;
  expect(records.map(({ result }) => result)).toEqual(["gave_up", "marker", "blocked", ...Array(5).fill("marker")]);
  expect(status).toBe(7);
});

test.concurrent("among many waits, a gate that shows only in a status is seen, in a tab of its own or a shared one", async () => {
  await using w = await world();
  const agents = await Promise.all(Array.from({ length: 7 }, () => w.agent({ backend: "pi" })));
  await w.shell({ beside: agents[1] });
  const sent = await Promise.all(agents.map((agent) => dispatch(w, agent, "[[wait go]]")));
  const wait = await startWait(w, sent);
  for (const [index, agent] of agents.slice(0, 2).entries()) {
    await reportGate(w, agent);
    expect(await w.until(() => wait.records()[index])).toMatchObject({ term: agent.term, result: "blocked" });
  }
  await agents[2].move();
  w.write("go", "");
  const { records } = await wait.done;
  expect(records.map(({ result }) => result)).toEqual(["blocked", "blocked", ...Array(5).fill("marker")]);
});

test.concurrent("a failed record is passed on, and does not end --any", async () => {
  await using w = await world();
  const sent = await dispatch(w, await w.agent(), "");
  const refused = { ok: false, kind: "agent", result: "blocked", reason: "agent_blocked", exit: 3 };
  const ran = await w.run(["pm-await", "-", "--any"], { stdin: lines(refused, { ok: true, kind: "lane" }, sent) });
  expect(ran).toMatchObject({ status: 3, records: [refused, { result: "marker" }] });
});

test.concurrent("with no transcript to read the screen tells, and with a damaged journal the ending is still told", async () => {
  await using w = await world();
  const agent = await w.agent();
  await dispatch(w, agent, "");
  await awaitOn(w, agent);
  const path = transcriptOf(w);
  const sent = await dispatch(w, agent, "[[say All tests pass. %M]]", "--wait", "30s");
  await w.until(
    () => w.read(path).trimEnd().split("\n").at(-1).includes("turn_duration") && w.read(path).includes(sent.marker),
  );
  rmSync(path);
  mkdirSync(path);
  w.write(`${w.state}/.drover/journal.jsonl`, `not json\n${journal(w)}`);
  const { status, record, stderr } = await awaitOn(w, agent);
  expect(record).toMatchObject({ result: "marker", via: "screen", answer: `All tests pass. ${sent.marker}` });
  expect(stderr).toContain("The ending is not in the journal");
  expect(status).toBe(0);
});

test.concurrent("a screen that cannot be read is never called idle", async () => {
  await using w = await world();
  const agent = await w.agent({ backend: "hermes" });
  const { status, record } = await awaitOn(w, agent, "--marker", M, ...QUICK);
  expect(record).toMatchObject({ result: "unknown", reason: "screen_unreadable" });
  expect(status).toBe(8);
});

test.concurrent("on a terminal, progress gives way to the answer", async () => {
  await using w = await world();
  const agent = await w.agent();
  await dispatch(w, agent, "[[wait go]] [[say It streams.]]");
  const terminal = w.terminal(["pm-await", "--term", agent.term]);
  await w.until(() => /term_\w+ +\d+s +working/.test(terminal.screen()));
  w.write("go", "");
  expect((await terminal.done).status).toBe(0);
  await w.until(() => terminal.screen().includes("  It streams."));
  expect(terminal.screen()).toMatch(/^term_\w+ finished after/);
});

test.concurrent.each([
  [["--marker", "a", "--pattern", "b"], "cannot be given together"],
  [["--pattern", "("], "not a regular expression"],
  [["--marker", "a\nb"], "one line"],
  [["--timeout", "30"], "--timeout"],
])("%j is wrong usage", async (flags, words) => {
  await using w = await world({ server: false });
  const { status, record } = await awaitOn(w, { term: "term_1" }, ...flags);
  expect(record.message).toContain(words);
  expect(status).toBe(2);
});
