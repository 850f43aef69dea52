// pm-await with the real agents.
import { expect, setDefaultTimeout, test } from "bun:test";
import { existsSync } from "node:fs";
import { awaitOn, dispatch, startWait } from "../support/missions";
import { realWorld } from "../support/real-agents";
import { stored } from "../support/stored";

setDefaultTimeout(180_000);

const QUICK = ["--idle-grace", "1s"];
const WAIT = ["--wait", "60s"];

async function spawn(w, backend, ...args) {
  await w.repo();
  const line = ["agent-spawn", "--name", "api", "--cwd", "repo", "--backend", backend, "--", ...args];
  return JSON.parse(await w.must(line));
}

test.each(["claude", "codex", "pi"])("%s, unnamed and with no integration: each ending is named", async (backend) => {
  await using w = await realWorld({ integration: false });
  await w.repo();
  const agent = JSON.parse(await w.must(["agent-spawn", "--cwd", "repo", "--backend", backend]));
  const ending = async (script) => {
    await dispatch(w, agent, script, ...WAIT);
    return (await awaitOn(w, agent, ...QUICK)).record;
  };

  const done = await ending("[[think 2]] [[say All tests pass. **%M**]]");
  expect(done).toMatchObject({ result: "marker", answer: expect.stringMatching(/^All tests pass\. \**TASK_DONE_/) });

  const sent = await dispatch(w, agent, "[[say %M]] [[rows 70]]", ...WAIT);
  expect(await w.pane(agent).waitFor("row 70")).not.toContain(sent.marker);
  const scrolled = (await awaitOn(w, agent)).record;
  expect(scrolled).toMatchObject({ result: "marker", via: "transcript", answer: expect.stringContaining("row 70") });

  expect(await ending("[[giveup No tests exist.]]")).toMatchObject({ result: "gave_up" });
  expect(await ending("[[run echo %M]] [[say I will print %M later.]]")).toMatchObject({ result: "idle_no_marker" });
  expect(await ending("[[fail 400]]")).toMatchObject({ result: "idle_no_marker", cause: "api_error" });
  expect(await ending("[[fail 429]]")).toMatchObject({ result: "idle_no_marker", cause: "usage_limit" });

  await dispatch(w, agent, "[[slow 60]]", ...WAIT);
  await w.pane(agent).waitFor("step 3");
  await w.pane(agent).keys("esc");
  expect((await awaitOn(w, agent, ...QUICK)).record).toMatchObject({ cause: "interrupted" });
});

test("claude: a question is reported, and a background task carries a mission over a rest", async () => {
  await using w = await realWorld();
  const agent = await spawn(w, "claude", "--allowedTools", "Bash");
  await dispatch(w, agent, "[[ask Which database?|Postgres|SQLite]] [[pause go]]");
  const { record } = await awaitOn(w, agent);
  expect(record).toMatchObject({ result: "blocked", dialog: "question" });
  const answered = JSON.parse(
    await w.must(["pm-dispatch", "-", "--choose", "SQLite"], { stdin: JSON.stringify(record) }),
  );
  const wait = await startWait(w, [answered], "--idle-grace", "3s");
  await wait.shows(/at rest, with \S+ /);
  w.write("repo/go", "");
  expect((await wait.done).record.result).toBe("marker");
});

test.each(["claude", "codex"])("%s: a wait outlives a crash of server and agent", async (backend) => {
  await using w = await realWorld({ session: "fleet", config: "[session]\nresume_agents_on_restore = false" });
  const before = await spawn(w, backend);
  const sent = await dispatch(w, before, "[[wait go]]");
  const wait = await startWait(w, [sent], ...QUICK);
  await w.until(async () => (await w.must(["agent-spawn", "--list", "--print", "session"])).trim());
  await w.killServer();
  await w.sh(`kill -9 -- -${before.process.pid}`);
  await wait.shows(/its server is down/);
  w.write("repo/go", "");
  await w.must(["resume_session.sh", "api", "--continue"]);
  const { status, record } = await wait.done;
  expect(record).toMatchObject({ result: "marker", matched_line: sent.marker });
  expect(record.process.pid).not.toBe(before.process.pid);
  expect(status).toBe(0);
});

test("claude: a mission ends well though the crash came before its prompt was saved", async () => {
  await using w = await realWorld({ session: "fleet", config: "[session]\nresume_agents_on_restore = false" });
  const before = await spawn(w, "claude");
  const sent = await dispatch(w, before, "[[wait go]]");
  const wait = await startWait(w, [sent], ...QUICK);
  const transcript = await w.until(() => stored(w).transcript);
  const heading = await w.until(
    () => existsSync(transcript) && w.read(transcript).match(/^[\s\S]*?(?=^.*"type":"user")/m),
  );
  await w.killServer();
  await w.sh(`kill -9 -- -${before.process.pid}`);
  await wait.shows(/its server is down/);
  w.write(transcript, heading[0]);
  w.write("repo/go", "");
  const continued = JSON.parse(await w.must(["resume_session.sh", "api", "--continue"]));
  expect(continued.session).not.toBe(sent.session);
  expect(await wait.done).toMatchObject({ status: 0, record: { result: "marker", matched_line: sent.marker } });
});
