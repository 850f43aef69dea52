// The real agents come back after a kill -9.
import { expect, setDefaultTimeout, test } from "bun:test";
import { beginWait, crash, liveArguments, whenSaved } from "../support/fleet";
import { realWorld } from "../support/real-agents";

setDefaultTimeout(240_000);

/** The stand-in saves as late as herdr does. */
const FLEET = { server: false, session: "fleet", env: { STAND_IN_SAVE_MS: "5000" } };
const FLAGS = ["--permission-mode", "acceptEdits"];

test("Claude Code, killed in mid-mission one second after /clear, finishes it in the new conversation", async () => {
  await using w = await realWorld(FLEET);
  const { path: cwd } = await w.repo();
  const mission = w.write("mission.md", `[[wait ${w.path("go")}]] [[say The parser is done.]]`);
  const { record: agent } = await w.run(["create_session.sh", "api", "--cwd", cwd, "--", ...FLAGS]);
  await w.must(["pm-dispatch", "--name", "api", "--text", "An old topic. [[say Noted.]]"]);
  await whenSaved(w, agent);

  const clearedAt = Date.now();
  await w.must(["pm-dispatch", "--name", "api", "--text", "/clear", "--wait", "30s"]);
  const oneSecondLater = Bun.sleep(1000);
  const sent = await w.run(["pm-dispatch", "--name", "api", "--file", mission, "--wait", "30s"]);
  expect(sent.record).toMatchObject({ result: "sent" });
  const wait = await beginWait(w, "api");
  await oneSecondLater;
  await crash(w, agent);
  expect(sent.record.session).not.toBe(agent.session);
  // herdr has saved only the old conversation, unless the machine is so slow that its 5 s have passed.
  if (Date.now() - clearedAt < 5000) await w.saved(agent.session);

  w.write("go", "");
  const resumed = await w.run(["resume_session.sh", "api", "--continue"]);
  expect(resumed, resumed.stderr).toMatchObject({
    status: 0,
    records: [{ result: "sent", session: sent.record.session }],
  });
  const ended = {
    result: "marker",
    marker: sent.record.marker,
    answer: expect.stringContaining("The parser is done."),
  };
  expect(await wait.ended()).toMatchObject({ status: 0, record: ended });
  expect(w.model.prompts()).toEqual([expect.stringContaining(mission), expect.stringContaining(mission)]);
  expect(await w.panes()).toMatchObject([{ terminal_id: resumed.record.term }]);
  expect(await liveArguments(w, resumed.record.pane)).toEqual(expect.arrayContaining([sent.record.session, ...FLAGS]));
});

test.each([
  ["codex", ["-a", "never"]],
  ["pi", []],
])("%s comes back twice, in one pane and in its conversation", async (backend, flags) => {
  await using w = await realWorld({ ...FLEET, env: {} });
  const { path: cwd } = await w.repo();
  let { record: agent } = await w.run(["create_session.sh", "api", "--backend", backend, "--cwd", cwd, "--", ...flags]);
  w.write("mission.md", "[[say Seventeen.]]");
  expect((await w.sh("pm-dispatch --name api --file mission.md | pm-await -")).status).toBe(0);
  for (const _ of [1, 2]) {
    await whenSaved(w, agent);
    await crash(w, agent);
    const resumed = await w.run(["resume_session.sh", "--all"]);
    expect(resumed, resumed.stderr).toMatchObject({ status: 0, records: [{ result: "resumed" }] });
    agent = resumed.record;
    expect(await w.panes()).toMatchObject([{ terminal_id: agent.term }]);
    expect(await liveArguments(w, agent.pane)).toEqual(expect.arrayContaining(flags));
    await w.pane(agent).waitFor("Seventeen.");
  }
});
