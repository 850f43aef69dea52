// Races that a long fault run meets only by chance, each held still.
import { expect, test } from "bun:test";
import { prompts } from "../support/agent/log";
import { world } from "../support/world";

test.concurrent.each([false, true])(
  "a draft typed in the gap is told of, and the mission goes once (killed: %p)",
  async (killed) => {
    await using w = await world({ standIn: true });
    const agent = await w.agent();
    const argv = ["pm-dispatch", "--term", agent.term, "--file", w.write("m.md", "Go."), "--id", "m"];
    const write = await w.faults.hold("pane.send_input");
    const job = w.start(argv);
    await write.reached();
    await agent.type("half a thou");
    await agent.waitFor("half a thou");
    if (killed) job.kill("SIGKILL");
    await write.release();
    const { record } = await job.done;
    if (!killed) expect(record).toMatchObject({ result: "sent", warnings: [expect.stringMatching(/: half a thou$/)] });
    expect((await w.run(argv)).record.result).toBe("already_sent");
    expect(prompts(w.home)).toHaveLength(1);
  },
);

test.concurrent("herdr's `working` is outwaited while the screen stands still and shows no work", async () => {
  await using w = await world({ standIn: true });
  const agent = await w.agent({ backend: "codex" });
  await w.faults.forceStatus(agent, "working");
  const job = w.start(["pm-dispatch", "--term", agent.term, "--text", "hello"]);
  const looks = () => w.faults.requests("pane.read");
  await w.until(async () => !job.running || (await looks()).some(({ at }, _, [first]) => at - first.at > 1500));
  await w.faults.forceStatus(agent, null);
  expect((await job.done).record.result).toBe("sent");
});

test.concurrent("a mission is confirmed at a pi with no integration, though its echo has scrolled away", async () => {
  await using w = await world({ standIn: true, env: { SCRIPTED_INTEGRATION: "0" } });
  const agent = await w.agent({ backend: "pi" });
  const write = await w.faults.hold("pane.send_input", { when: "after" });
  const job = w.start(["pm-dispatch", "--term", agent.term, "--file", w.write("m.md", "[[rows 100]]")]);
  await agent.waitFor("row 100");
  await write.release();
  expect((await job.done).record).toMatchObject({ result: "sent", evidence: "transcript" });
});

test.concurrent("a rerun knows its text under a person's words, and sends it once they are saved", async () => {
  await using w = await world({ standIn: true });
  const agent = await w.agent();
  const argv = ["pm-dispatch", "--term", agent.term, "--file", w.write("m.md", "Go."), "--id", "m"];
  await w.faults.eatEnters(1);
  const write = await w.faults.hold("pane.send_input", { when: "after" });
  const job = w.start([...argv, "--confirm", "200ms"]);
  await write.reached();
  await agent.type("theirs");
  await agent.waitFor("theirs");
  await write.release();
  expect((await job.done).status).toBe(8);
  expect((await w.run(argv)).record.reason).toBe("stray_composer_text");
  const { record } = await w.run([...argv, "--clear-stray"]);
  expect([record.result, w.read(record.saved_draft)]).toEqual(["sent", expect.stringContaining("theirs")]);
  expect(prompts(w.home)).toEqual([expect.not.stringContaining("theirs")]);
});

test.concurrent.each([true, false])(
  "a stranger whose pane kept a dead agent's session is not its heir (named: %p)",
  async (named) => {
    await using w = await world();
    const { record: first } = await w.run(["agent-spawn", "--backend", "codex", ...(named ? ["--name", "api"] : [])]);
    const { record: api } = await w.sh(
      `pm-dispatch --term ${first.term} --file ${w.write("m.md", "Go.")} | pm-await -`,
    );
    const stranger = await w.agent({ backend: "codex" });
    const report = { source: "herdr:codex", agent: "codex", agent_session_id: api.session };
    await w.call("pane.report_agent_session", { pane_id: stranger.pane, ...report });
    // The transcript is now newer than the stranger.
    await w.sh(`pm-dispatch --term ${api.term} --file m.md --wait 30s | pm-await -`);
    await w.pane(api).close();
    await w.until(() => !w.processes().includes(api.process.pid));
    expect(await stranger.session()).toBe(api.session);

    const { record } = await w.run(["pm-dispatch", "-", "--text", "hello"], { stdin: JSON.stringify(api) });
    expect(record.reason).toBe("target_gone");
    expect(prompts(w.home)).toHaveLength(2);
    if (!named) return;
    expect((await w.run(["pm-inspect", "resolve", "--term", stranger.term])).record.session).toBeNull();
    expect((await w.run(["agent-spawn", "--resume", "api"])).record.result).toBe("resumed");
  },
);
