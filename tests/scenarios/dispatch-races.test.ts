// pm-dispatch's guards hold when things change between one of its looks and its next key.
import { expect, test } from "bun:test";
import { agentLog, prompts } from "../support/agent/log";
import { until, world } from "../support/world";

const PAUSE = ".local/state/herdr-pm/PAUSE";
const start = (w, agent, ...flags) => w.start(["pm-dispatch", "--term", agent.term, ...flags]);
const writes = (w) => w.faults.requests("pane.send_input");

/** Holds back the screen that this look has read. A slow read is sent four times, so each look is made to send all. */
async function holdLook(w, look: number) {
  for (let each = 0; each < look; each++) await w.faults.hang("pane.read", { skip: 4 * each, times: 3 });
  return w.faults.hold("pane.read", { skip: 4 * look - 1, when: "after" });
}

/** Starts a dispatch, and holds it at the look that its verdict rests on. */
async function startToVerdict(w, agent, ...flags) {
  const verdict = await holdLook(w, 2);
  const job = start(w, agent, ...flags);
  await verdict.reached();
  return { job, verdict };
}

test.concurrent("D2: a draft that is typed after the verdict is not sent along", async () => {
  await using w = await world({ standIn: true });
  const agent = await w.agent();
  const { job, verdict } = await startToVerdict(w, agent, "--text", "ours");
  await agent.type("half a thought");
  await agent.waitFor("half a thought");
  await verdict.release();
  expect(await job.done).toMatchObject({ status: 3, record: { composer: "half a thought" } });
  expect(await writes(w)).toEqual([]);
});

test.concurrent("a status that flickers to working after the verdict only delays the text", async () => {
  await using w = await world({ standIn: true });
  const agent = await w.agent({ backend: "codex" });
  const { job, verdict } = await startToVerdict(w, agent, "--text", "ours");
  await w.faults.forceStatus(agent, "working");
  const looks = async () => (await w.faults.requests("pane.read")).length;
  const before = await looks();
  await verdict.release();
  await until(async () => !job.running || (await looks()) > before + 4, "more looks");
  expect(await writes(w)).toEqual([]);
  await w.faults.forceStatus(agent, null);
  expect(await job.done).toMatchObject({ status: 0, record: { result: "sent" } });
  expect(prompts(w.home)).toEqual(["ours"]);
});

test.concurrent("a turn that begins after the verdict is not typed into, and the refusal says what it saw", async () => {
  await using w = await world({ standIn: true });
  const agent = await w.agent({ backend: "codex" });
  const { job, verdict } = await startToVerdict(w, agent, "--text", "ours");
  await agent.submit("[[wait go]]");
  await agent.waitStatus("working");
  const theirs = await writes(w);
  await verdict.release();
  expect(await job.done).toMatchObject({ status: 3, record: { reason: "agent_working", activity: "working" } });
  expect(await writes(w)).toEqual(theirs);
});

test.concurrent("D1: an eaten Enter is not pressed again at a gate that has opened since", async () => {
  await using w = await world({ standIn: true });
  const agent = await w.agent();
  await agent.submit("[[wait go]] [[gate touch one]]");
  await agent.waitStatus("working");
  await w.faults.eatEnters(1);
  const write = await w.faults.hold("pane.send_input", { when: "after" });
  const job = start(w, agent, "--text", "ours", "--queue");
  await write.reached();
  w.write("go", "");
  await agent.waitFor("Do you want to proceed?");
  await write.release();
  expect(await job.done).toMatchObject({ status: 1, record: { reason: "submit_not_accepted", composer: "ours" } });
  expect(await writes(w)).toHaveLength(1);
});

test.concurrent("an eaten Enter is not pressed again at a menu that has opened since", async () => {
  await using w = await world({ standIn: true });
  const agent = await w.agent({ backend: "codex" });
  await w.faults.eatEnters(1);
  const enter = await w.faults.hold("pane.send_input", { skip: 1, when: "after" });
  const job = start(w, agent, "--text", "/cl");
  await enter.reached();
  await agent.keys("backspace");
  await agent.waitFor("/clear");
  await enter.release();
  expect(await job.done).toMatchObject({ status: 1, record: { reason: "menu_open", composer: null } });
  expect(agentLog(w.home, { event: "command" })).toEqual([]);
});

test.concurrent("a PAUSE stops the second Enter of a dispatch under way, and the line of --continue", async () => {
  await using w = await world({ standIn: true });
  const agent = await w.agent();
  await w.faults.eatEnters(1);
  const write = await w.faults.hold("pane.send_input", { when: "after" });
  const job = start(w, agent, "--text", "ours", "--confirm", "1500ms");
  await write.reached();
  await agent.waitFor("ours");
  w.write(PAUSE, "");
  await write.release();
  expect((await job.done).record).toMatchObject({ ok: false, composer: "ours" });
  expect(await start(w, agent, "--continue").done).toMatchObject({ status: 0, record: { result: "paused" } });
  expect(await writes(w)).toHaveLength(1);
});

test.concurrent.each([
  ["gives way to another", { keys: ["enter"] }, /^\s*touch two\s[\s\S]*Do you want to proceed/m, "question_changed"],
  ["gets a draft under it", { text: "please wait" }, /please wait/, "stray_composer_text"],
])("a gate that %s after the verdict gets no key", async (_, input, shown, reason) => {
  await using w = await world({ standIn: true });
  const agent = await w.agent();
  await agent.submit("[[gate touch one]] [[gate touch two]]");
  await agent.waitFor("Do you want to proceed?");
  const { job, verdict } = await startToVerdict(w, agent, "--keys", "enter", "--expect", "touch one");
  await w.call("pane.send_input", { pane_id: agent.pane, ...input });
  await agent.waitFor(shown);
  await verdict.release();
  expect(await job.done).toMatchObject({ status: 3, record: { reason } });
  expect(await writes(w)).toEqual([]);
});

test.concurrent("an agent that takes the terminal over after the first look gets nothing", async () => {
  await using w = await world({ standIn: true });
  const agent = await w.shell();
  await agent.submit("claude; claude");
  const { pid } = await until(() => agentLog(w.home, { event: "ready" })[0], "the agent");
  await agent.waitFor("❯");
  const look = await holdLook(w, 1);
  const job = start(w, agent, "--text", "ours");
  await look.reached();
  process.kill(pid, "SIGKILL");
  await until(() => agentLog(w.home, { event: "ready" })[1], "its successor");
  await look.release();
  expect(await job.done).toMatchObject({ status: 3, record: { reason: "wrong_agent" } });
  expect(prompts(w.home)).toEqual([]);
});

test.concurrent("a path or a text that would not arrive as given is not typed", async () => {
  await using w = await world({ standIn: true });
  const agent = await w.agent();
  const runs = [
    ["--file", w.write("a\x1b[201~b.md", "Do it.")],
    ["--file", w.write('a"b.md', "Do it.")],
    ["--text", "a\tb"],
  ].map((flags) => start(w, agent, ...flags).done);
  expect(await Promise.all(runs)).toMatchObject(
    ["control_character", "bad_path", "text_would_change"].map((reason) => ({ status: 3, record: { reason } })),
  );
  expect(await writes(w)).toEqual([]);
});
