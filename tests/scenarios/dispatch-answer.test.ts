// pm-dispatch answers the dialog that was meant, and no other.
import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { agentLog } from "../support/agent/log";
import { until, world } from "../support/world";

const dispatch = (w, agent, ...flags) => w.run(["pm-dispatch", "--term", agent.term, ...flags]);
const answers = (w) => agentLog(w.home, { event: "answer" });

test.concurrent.each(["claude", "codex"])("%s: a blocked record answers only its own question", async (backend) => {
  await using w = await world();
  const agent = await w.agent({ backend });
  await agent.submit("[[gate touch one]] [[gate touch two]]");
  await until(() => agentLog(w.home, { event: "dialog" }).length === 1, "the gate");
  const blocked = await dispatch(w, agent, "--text", "more", "--queue");
  expect(blocked).toMatchObject({
    status: 3,
    record: { reason: "agent_blocked", question: expect.stringContaining("touch one") },
  });
  const piped = (...flags) => w.run(["pm-dispatch", "-", ...flags], { stdin: blocked.stdout });
  expect(await piped("--text", "more")).toMatchObject({ status: 3, stdout: blocked.stdout });
  expect((await piped("--choose", "1", "--dry-run")).record).toMatchObject({ ok: true, chose: { number: 1 } });
  expect(answers(w)).toEqual([]);

  expect((await piped("--choose", "1")).record).toMatchObject({ ok: true, result: "answered" });
  await until(() => agentLog(w.home, { event: "dialog" }).length === 2, "the second gate");
  await agent.waitFor("touch two");
  for (const stale of [
    await piped("--choose", "1"),
    await piped("--keys", "enter"),
    await dispatch(w, agent, "--keys", "enter", "--expect", "touch one"),
  ]) {
    expect(stale).toMatchObject({ status: 3, record: { reason: "question_changed" } });
  }
  expect((await dispatch(w, agent, "--choose", "no", "--expect", "touch two")).status).toBe(0);
  expect([existsSync(w.path("one")), existsSync(w.path("two")), answers(w).length]).toEqual([true, false, 2]);
  expect(await piped("--choose", "1")).toMatchObject({ status: 3, record: { reason: "no_dialog" } });
});

test.concurrent("a question is answered by words, by keys, and by the hint as it stands", async () => {
  await using w = await world();
  const agent = await w.agent();
  await agent.submit("[[ask Which one?|Postgres|SQLite]] [[ask It's $HOME?|Red|Blue]] [[ask Last?|Up|Down]]");
  await agent.waitFor("enter to select");
  expect(await dispatch(w, agent, "--choose", "mysql")).toMatchObject({
    status: 3,
    record: { reason: "no_such_option" },
  });
  expect(await dispatch(w, agent, "--keys", "pagedown")).toMatchObject({ status: 2 });
  await dispatch(w, agent, "--choose", "sqlite");
  await agent.waitFor("1. Red");
  expect((await w.sh((await dispatch(w, agent, "--text", "x")).record.hint)).status).toBe(0);
  await agent.waitFor("1. Up");
  expect((await dispatch(w, agent, "--keys", "down enter")).record).toMatchObject({
    result: "answered",
    keys: ["down", "enter"],
  });
  expect(answers(w).map(({ choice }) => choice)).toEqual(["SQLite", "Red", "Down"]);
});

test.concurrent("a draft under a gate is kept, or saved before the answer", async () => {
  await using w = await world();
  const agent = await w.agent();
  await agent.submit("[[gate touch one]]");
  await agent.waitFor("Do you want to proceed?");
  await w.call("pane.send_input", { pane_id: agent.pane, text: "please wait" });
  await agent.waitFor("please wait");
  expect(await dispatch(w, agent, "--choose", "yes")).toMatchObject({ status: 3, record: { composer: "please wait" } });
  const { record } = await dispatch(w, agent, "--choose", "yes", "--clear-stray");
  expect(readFileSync(record.saved_draft, "utf8")).toBe("please wait\n");
  await until(() => existsSync(w.path("one")), "the command");
});

test.concurrent("a gate that ignores the key gets it again, and its twin that follows does not", async () => {
  await using w = await world();
  const agent = await w.agent({ env: { SCRIPTED_EAT_ANSWERS: "1" } });
  await agent.submit("[[gate true]] [[gate true]]");
  await agent.waitFor("Do you want to proceed?");
  expect((await dispatch(w, agent, "--choose", "yes")).record).toMatchObject({ ok: true, result: "answered" });
  await until(() => agentLog(w.home, { event: "dialog" }).length === 2, "the second gate");
  expect(answers(w)).toHaveLength(1);
});
