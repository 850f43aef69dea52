// pm-dispatch refuses, with nothing typed.
import { expect, test } from "bun:test";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { agentLog, prompts } from "../support/agent/log";
import { until, world } from "../support/world";

const dispatch = (w, agent, ...flags) => w.run(["pm-dispatch", "--term", agent.term, ...flags]);

/** The real run and the dry run give the same refusal. */
async function expectRefusal(w, agent, flags, fields) {
  for (const dry of [["--dry-run"], []]) {
    const { status, record } = await dispatch(w, agent, ...flags, ...dry);
    expect({ ...record, status }).toMatchObject({ status: 3, ok: false, ...fields });
  }
}

test.concurrent.each(["claude", "codex", "pi"])(
  "D2: %s keeps a draft, until --clear-stray saves it",
  async (backend) => {
    await using w = await world();
    const agent = await w.agent({ backend });
    const draft = "rename the second\n\n  and é third";
    await w.call("pane.send_input", { pane_id: agent.pane, text: draft });
    await agent.keys("left", "left", "left");
    await agent.waitFor("é third");
    await expectRefusal(w, agent, ["--text", "go"], { reason: "stray_composer_text", composer: draft });
    expect(await agent.screen()).toContain("rename the second");
    expect(prompts(w.home)).toEqual([]);

    const dry = await dispatch(w, agent, "--text", "go", "--clear-stray", "--dry-run");
    expect(dry.record).toMatchObject({ ok: true, composer: draft, would_send: "go", actions: ["clear_stray", "type"] });
    const { record } = await dispatch(w, agent, "--text", "go", "--clear-stray");
    expect(readFileSync(record.saved_draft, "utf8")).toBe(`${draft}\n`);
    expect(prompts(w.home)).toEqual(["go"]);
  },
);

test.concurrent("a pasted draft that the screen does not show is never cleared", async () => {
  await using w = await world();
  const agent = await w.agent();
  await w.call("pane.send_input", { pane_id: agent.pane, text: "a\n".repeat(30) });
  await agent.waitFor("[Pasted text");
  await expectRefusal(w, agent, ["--text", "b\n".repeat(31), "--clear-stray"], { reason: "stray_composer_text" });
  expect(await agent.screen()).toContain("[Pasted text #1");
});

test.concurrent("D3: a suggestion is no draft, and the same words typed are one", async () => {
  await using w = await world();
  const agent = await w.agent();
  await agent.submit("[[suggest run the tests]]");
  await agent.waitFor(/❯.run the tests/);
  expect((await dispatch(w, agent, "--text", "go")).record).toMatchObject({ result: "sent" });
  await agent.type("run the tests");
  await agent.waitFor(/❯.run the tests/);
  await expectRefusal(w, agent, ["--text", "on"], { reason: "stray_composer_text", composer: "run the tests" });
  expect(prompts(w.home)).toEqual(["[[suggest run the tests]]", "go"]);
});

test.concurrent("D5: a dead agent's shell gets nothing, though herdr lists the agent", async () => {
  await using w = await world();
  const agent = await w.agent();
  const pid = await agent.pid();
  if (w.kind === "stand-in") await w.faults.keepListed(agent);
  process.kill(pid, "SIGKILL");
  await until(async () => (await agent.pid()) !== pid, "the shell");
  const { status, record } = await dispatch(w, agent, "--text", "touch ran");
  expect({ ...record, status }).toMatchObject({
    status: 6,
    reason: "no_agent",
    message: expect.stringMatching(/holds \w*sh/),
  });
  await agent.submit("touch after");
  await until(() => existsSync(w.path("after")), "the shell to run a later command");
  expect(existsSync(w.path("ran"))).toBe(false);
});

test.concurrent("a record follows its agent through a move, and never goes to its terminal's next agent", async () => {
  await using w = await world();
  const agent = await w.agent();
  const { stdout: stdin, record } = await dispatch(w, agent, "--text", "one");
  const piped = (text) => w.run(["pm-dispatch", "-", "--text", text], { stdin });
  await agent.move();
  expect((await piped("two")).record).toMatchObject({ result: "sent", pane: agent.pane, resolved_by: "terminal" });

  process.kill(record.process.pid, "SIGKILL");
  await until(async () => (await agent.pid()) !== record.process.pid, "the shell");
  await agent.submit("claude");
  await until(() => agentLog(w.home, { event: "ready" }).length === 2, "another agent");
  expect(await piped("three")).toMatchObject({ status: 3, record: { reason: "wrong_agent" } });
  expect(prompts(w.home)).toEqual(["one", "two"]);
});

test.concurrent("after a handoff the agent is found by its process, and a bare terminal id is not", async () => {
  await using w = await world({ standIn: true });
  const agent = await w.agent();
  const { stdout: stdin, record } = await dispatch(w, agent, "--text", "one");
  await w.faults.handoff();
  const again = await w.run(["pm-dispatch", "-", "--text", "two"], { stdin });
  expect(again.record).toMatchObject({ result: "sent", resolved_by: "process" });
  expect(again.record.term).not.toBe(record.term);
  expect(await dispatch(w, record, "--text", "three")).toMatchObject({ status: 6, record: { reason: "target_gone" } });
});

test.concurrent("S5: a session that differs from herdr's is refused with both ids, as are two holders", async () => {
  await using w = await world();
  const codex = await w.agent({ backend: "codex", args: ["--no-daemon"] });
  await codex.submit("one");
  const own = await until(() => codex.session(), "a session");
  await codex.submit("[[run codex exec hello]]");
  const nested = await until(async () => (await codex.session()) !== own && codex.session(), "the nested session");
  await expectRefusal(w, codex, ["--session", own, "--text", "x"], {
    reason: "session_mismatch",
    expected: own,
    found: nested,
  });

  const claude = await w.agent();
  const { session } = (await dispatch(w, claude, "--text", "one")).record;
  await w.agent({ args: ["--resume", session] });
  const twice = await w.run(["pm-dispatch", "--session", session, "--text", "x"]);
  expect(twice).toMatchObject({ status: 3, record: { reason: "ambiguous_session" } });
  expect(prompts(w.home)).not.toContain("x");
});

test.concurrent("PAUSE, shell text, secrets, escapes and shell mode", async () => {
  await using w = await world();
  const agent = await w.agent();
  const secret = `ghp_${"a1B2".repeat(9)}`;
  const file = w.write("m.md", `Deploy.\nUse ${secret}\n`);
  await expectRefusal(w, agent, ["--text", "!touch ran"], { reason: "shell_text" });
  await expectRefusal(w, agent, ["--text", "a\x1b[201~\rb"], { reason: "control_character" });
  await expectRefusal(w, agent, ["--file", file], { reason: "secret_found", secret: { line: 2 } });
  expect((await dispatch(w, agent, "--text", secret)).stdout).not.toContain(secret);

  const pause = w.write(".local/state/herdr-pm/PAUSE", "");
  await expectRefusal(w, agent, ["--text", "go"], { reason: "paused" });
  await expectRefusal(w, agent, ["--keys", "x"], { reason: "paused" });
  rmSync(pause);

  await agent.type("!");
  await agent.waitFor("shell mode");
  await expectRefusal(w, agent, ["--text", "touch ran"], { reason: "shell_mode" });
  expect(agentLog(w.home).filter(({ event }) => ["prompt", "shell"].includes(event))).toEqual([]);

  await dispatch(w, agent, "--keys", "backspace");
  await until(async () => !(await agent.screen()).includes("shell mode"), "shell mode to end");
  expect((await dispatch(w, agent, "--file", file, "--allow-secret")).status).toBe(0);
  expect((await dispatch(w, agent, "--text", "!touch ran", "--allow-shell")).status).toBe(0);
  await until(() => existsSync(w.path("ran")), "the command");
});

test.concurrent("S1: a wall that herdr calls idle, a garbled composer and hermes get nothing", async () => {
  await using w = await world();
  const [walled, garbled, hermes] = await Promise.all([
    w.agent({ backend: "codex", env: { SCRIPTED_WALL: "trust" }, ready: false }),
    w.agent({ env: { SCRIPTED_GARBLED: "1" } }),
    w.agent({ backend: "hermes" }),
  ]);
  await walled.waitFor(/trust/i);
  await Promise.all([
    expectRefusal(w, walled, ["--text", "go", "--queue"], { reason: "agent_blocked", dialog: "trust" }),
    expectRefusal(w, garbled, ["--text", "go"], { reason: "composer_unreadable" }),
    expectRefusal(w, hermes, ["--text", "go"], { reason: "composer_unreadable" }),
  ]);
  expect(agentLog(w.home).filter(({ event }) => ["prompt", "answer"].includes(event))).toEqual([]);
});

test.concurrent("a draft typed while the journal is written is not sent along", async () => {
  await using w = await world({ standIn: true });
  const agent = await w.agent();
  // A second dispatcher's lock on the journal holds this one between its verdict and its typing.
  const hold = `import { withLock } from "@drover/core/store/lock";
    await withLock("journal", async () => { console.log("holding"); await Bun.stdin.text(); });`;
  const holder = w.start([process.execPath, "-e", hold], { stdin: "pipe", cwd: import.meta.dir });
  await until(() => holder.stdout, "the lock");
  const job = w.start(["pm-dispatch", "--term", agent.term, "--text", "go"]);
  await until(
    () => existsSync(`${w.state}/.drover/locks/input-${agentLog(w.home)[0].pid % 1024}.lock`),
    "the dispatcher",
  );
  await until(async () => (await w.faults.requests("pane.read")).length >= 2, "its looks");
  await agent.type("half a thought");
  await agent.waitFor("half a thought");
  holder.end();
  expect(await job.done).toMatchObject({ status: 3, record: { composer: "half a thought" } });
  expect(prompts(w.home)).toEqual([]);
});
