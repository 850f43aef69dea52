// pm-dispatch gets text to the agent as given, once, and says how it knows.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { agentLog, prompts } from "../support/agent/log";
import { until, world } from "../support/world";

const dispatch = (w, agent, ...flags) => w.run(["pm-dispatch", "--term", agent.term, ...flags]);
const BACKENDS = ["claude", "codex", "pi"];

test.concurrent.each(BACKENDS)("%s gets each text as given, with no integration", async (backend) => {
  await using w = await world({ env: { SCRIPTED_INTEGRATION: "0" } });
  const agent = await w.agent({ backend });
  const texts = [
    "same",
    "same",
    "--help",
    "ends in \\",
    "use $sk",
    "see @notes.md",
    "é\n\n  'two' `lines`",
    `${"row\n".repeat(100)}end`,
  ];
  for (const text of texts) {
    expect((await dispatch(w, agent, "--text", text)).record).toMatchObject({ ok: true, result: "sent" });
  }
  const piped = await w.run(["pm-dispatch", "--term", agent.term, "--text", "-"], { stdin: "\ufefffrom\r\nstdin\r\n" });
  expect(piped.status).toBe(0);
  expect(prompts(w.home).map((text) => text.trim())).toEqual([...texts, "from\nstdin"]);
});

test.concurrent("a mission's markers are never typed whole, nor put in the file", async () => {
  await using w = await world();
  const agent = await w.agent();
  const file = w.write("else where/mïssion.md", "Do it.\nTASK_DONE_old\n");
  const { record, stderr } = await dispatch(w, agent, "--file", "~/else where/mïssion.md");
  expect(record).toMatchObject({ file, marker: expect.stringMatching(/^TASK_DONE_[0-9a-f]{12}$/) });
  expect(record.fail_marker).toBe(record.marker.replace("DONE", "FAILED"));
  expect(stderr).toContain("has a marker of its own");
  const [typed] = prompts(w.home);
  expect(typed).toContain(` @"${file}" `);
  expect(typed).not.toMatch(/TASK_[A-Z]+_\w|\n/);
  expect(readFileSync(file, "utf8")).toBe("Do it.\nTASK_DONE_old\n");
  await agent.waitFor(record.marker);

  const spent = await w.run(["pm-dispatch", "-"], { stdin: JSON.stringify({ ...record, ticket: 7, answer: "old" }) });
  expect(spent.record).toMatchObject({ ok: true, file, ticket: 7 });
  expect(spent.record).not.toHaveProperty("answer");
  expect(spent.record.marker).not.toBe(record.marker);
  const own = await dispatch(w, agent, "--file", file, "--marker", "TASK_DONE_old");
  expect(own).toMatchObject({ status: 3, record: { reason: "marker_in_file" } });
});

test.concurrent.each(["claude", "codex"])("%s runs a slash command, and never a menu's guess", async (backend) => {
  await using w = await world();
  const agent = await w.agent({ backend });
  expect((await dispatch(w, agent, "--text", "/clear")).record).toMatchObject({ ok: true, result: "sent" });
  for (const text of ["/co", "/nosuch x"]) {
    const { status, record } = await dispatch(w, agent, "--text", text);
    expect({ ...record, status }).toMatchObject({
      status: 1,
      reason: expect.stringMatching(/^(menu_open|rejected_by_agent)$/),
      composer: null,
    });
  }
  const commands = agentLog(w.home, { event: "command" }).map(({ text }) => text.trim());
  expect(commands.filter((text) => !/^\/(co$|nosuch)/.test(text))).toEqual(["/clear"]);
});

test.concurrent("D1: an eaten Enter is pressed again, a bounded number of times", async () => {
  await using w = await world();
  const [once, always] = await Promise.all(
    [1, 4].map((count) => w.agent({ env: { SCRIPTED_EAT_ENTERS: `${count}` } })),
  );
  const file = w.write("m.md", "Do it.");
  const [cured, stuck] = await Promise.all([
    dispatch(w, once, "--text", "one"),
    dispatch(w, always, "--file", file, "--confirm", "1m"),
  ]);
  expect(cured.record).toMatchObject({ ok: true, actions: ["type", "submit_again"] });
  expect(stuck).toMatchObject({
    status: 1,
    record: { reason: "submit_not_accepted", composer: expect.stringContaining("m.md") },
  });
  expect(prompts(w.home)).toEqual(["one"]);

  const again = await dispatch(w, always, "--file", file);
  expect(again.record).toMatchObject({ ok: true, actions: ["submit"], marker: stuck.record.marker });
  expect(prompts(w.home)).toHaveLength(2);
});

test.concurrent("Enter is not pressed again once someone has added to our text", async () => {
  await using w = await world({ standIn: true });
  const agent = await w.agent();
  await w.faults.eatEnters(1);
  const write = await w.faults.hold("pane.send_input", { when: "after" });
  const job = w.start(["pm-dispatch", "--term", agent.term, "--text", "ours", "--confirm", "2s"]);
  await write.reached();
  await agent.type("theirs");
  await agent.waitFor("theirs");
  await write.release();
  expect(await job.done).toMatchObject({ status: 8, record: { reason: "submit_unconfirmed" } });
  expect(prompts(w.home)).toEqual([]);
});

test.concurrent.each(BACKENDS)("D4: a working %s is refused, waited for, or queued behind", async (backend) => {
  await using w = await world();
  const agent = await w.agent({ backend });
  const job = `[[wait ${w.path("go")}]] [[say finished]]`;
  await dispatch(w, agent, "--text", job);
  const [refused, late] = await Promise.all([
    dispatch(w, agent, "--text", "no"),
    dispatch(w, agent, "--text", "no", "--wait", "1s"),
  ]);
  expect([refused, late]).toMatchObject([3, 124].map((status) => ({ status, record: { reason: "agent_working" } })));

  const waiting = w.start(["pm-dispatch", "--term", agent.term, "--text", "waited", "--wait", "2m"]);
  expect((await dispatch(w, agent, "--text", "behind", "--queue")).record).toMatchObject({
    ok: true,
    result: "queued",
  });
  w.write("go", "");
  expect((await waiting.done).record).toMatchObject({ ok: true, result: "sent" });
  expect(prompts(w.home)).toEqual([job, "behind", "waited"]);
  expect(agentLog(w.home, { event: "prompt" }).map(({ via }) => via)).toEqual(["typed", "queued", "typed"]);
});

test.concurrent("an agent with only a background task left is not working", async () => {
  await using w = await world();
  const agent = await w.agent();
  await agent.submit("[[background sleep 600]]");
  await agent.waitFor(/1 shell/);
  await agent.waitStatus("working");
  expect((await dispatch(w, agent, "--text", "go")).record).toMatchObject({ ok: true, result: "sent" });
});

test.concurrent("five dispatchers at one agent never interleave", async () => {
  await using w = await world();
  const agent = await w.agent({ backend: "codex", env: { SCRIPTED_EAT_ENTERS: "1" } });
  const texts = ["a", "b", "c", "d", "e"].map((word) => `message ${word}`);
  const runs = await Promise.all(texts.map((text) => dispatch(w, agent, "--text", text, "--wait", "2m")));
  expect(runs.map(({ status }) => status)).toEqual([0, 0, 0, 0, 0]);
  expect(
    prompts(w.home)
      .map((text) => text.trim())
      .sort(),
  ).toEqual(texts);
});

test.concurrent.each([
  ["before herdr has the text", "before", 0, "sent"],
  ["once the agent has it", "after", 0, "already_sent"],
  ["with its Enter eaten", "after", 1, "sent"],
])("killed %s and rerun with its --id, a mission arrives once", async (_, when, eaten, result) => {
  await using w = await world({ standIn: true });
  const agent = await w.agent();
  const flags = ["--file", w.write("m.md", "[[rows 100]]"), "--id", "m1"];
  await w.faults.eatEnters(eaten);
  const write = await w.faults.hold("pane.send_input", { when });
  const killed = w.start(["pm-dispatch", "--term", agent.term, ...flags]);
  await write.reached();
  killed.kill("SIGKILL");
  await killed.done;
  await write.drop();

  const { record } = await dispatch(w, agent, ...flags);
  expect(record).toMatchObject({ ok: true, result });
  expect((await dispatch(w, agent, ...flags)).record).toMatchObject({ result: "already_sent", marker: record.marker });
  await agent.waitFor(record.marker);
  expect(prompts(w.home)).toHaveLength(1);
  expect(await dispatch(w, agent, "--text", "other", "--id", "m1")).toMatchObject({
    status: 3,
    record: { reason: "id_reused" },
  });
});

test.concurrent("a stalled agent is unconfirmed, and a rerun does not type again", async () => {
  await using w = await world();
  // With no job control the stopped agent keeps the foreground, as one that hangs does.
  const agent = await w.shell();
  await agent.submit("exec claude");
  const { pid } = await until(() => agentLog(w.home, { event: "ready" })[0], "the agent");
  await agent.waitFor("❯");
  process.kill(pid, "SIGSTOP");
  const flags = ["--text", "go", "--id", "1", "--confirm", "300ms"];
  const stalled = [await dispatch(w, agent, ...flags), await dispatch(w, agent, ...flags)];
  process.kill(pid, "SIGCONT");
  expect(stalled.map(({ status }) => status)).toEqual([8, 8]);
  await until(() => prompts(w.home).length > 0, "the prompt");
  expect((await dispatch(w, agent, ...flags)).record.result).toBe("already_sent");
  expect(prompts(w.home)).toEqual(["go"]);
});

test.concurrent("a write whose answer is lost is confirmed from the agent, not repeated", async () => {
  await using w = await world({ standIn: true });
  const agent = await w.agent();
  await w.faults.drop("pane.send_input", { after: true });
  expect((await dispatch(w, agent, "--text", "go")).record).toMatchObject({ ok: true, result: "sent" });
  expect(prompts(w.home)).toEqual(["go"]);
});
