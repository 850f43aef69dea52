// restart-guard with the real agents: Claude Code through its hooks, Codex and pi through their transcripts.
import { expect, setDefaultTimeout, test } from "bun:test";
import { restartCount, writeRestartScript } from "../support/managers/restart-script";
import { realWorld } from "../support/real-agents";
import { until, type World } from "../support/world";

setDefaultTimeout(300_000);

const FLEET = { server: false, session: "fleet" };
const UNGATED = {
  claude: ["--", "--permission-mode", "acceptEdits", "--allowedTools=Bash"],
  codex: ["--full-access"],
  pi: [],
};

const guard = async (w: World) => (await w.run(["restart-guard", "status", "api"])).record;
const send = (w: World, script: string) =>
  w.run(["pm-dispatch", "--name", "api", "--file", w.write("mission.md", script), "--wait", "60s"]);

async function create(w: World, backend: keyof typeof UNGATED, ...flags: string[]) {
  const line = ["create_session.sh", "api", "--backend", backend, ...flags, ...UNGATED[backend]];
  return w.pane(JSON.parse(await w.must(line)));
}

test("Claude Code's hooks mark a restart, and neither a mention, a failure nor a person's deploy", async () => {
  await using w = await realWorld(FLEET);
  const api = await create(w, "claude", "--env", "DROVER_GUARD_ONLY_AUTOMATIC=1");
  const script = w.write("safe-restart.py", '#!/bin/sh\necho run >>"$HOME/restarts"\nexit "$1"\n', 0o755);
  const atRest = () => until(() => w.read(`${w.state}/.drover/guard/api.json`).includes('"open": false'));
  const marksAfter = async (mission: string) => {
    expect((await send(w, mission)).status).toBe(0);
    expect((await w.run(["pm-await", "--name", "api"])).status).toBe(0);
    await atRest();
    return (await guard(w)).count;
  };

  expect(await marksAfter(`[[run ${script} 2]]`)).toBe(0);
  expect(await marksAfter(`[[run ${script} 0]] [[run ${script} 0]]`)).toBe(1);
  await api.submit(`Deploy it. [[run ${script} 0]]`);
  await until(() => restartCount(w) === 4);
  await atRest();
  expect((await guard(w)).count).toBe(1);
  expect(await marksAfter(`[[run cat ${script}]]`)).toBe(0);
});

test("a restart that a person denies at Claude Code's gate leaves no mark", async () => {
  await using w = await realWorld(FLEET);
  await w.must(["create_session.sh", "api", "--", "--permission-mode", "manual"]);
  await send(w, `[[run ${writeRestartScript(w)}]]`);
  expect((await w.run(["pm-await", "--name", "api"])).status).toBe(4);
  expect((await guard(w)).count).toBe(1);
  await w.must(["pm-dispatch", "--name", "api", "--keys", "esc"]);
  await until(async () => (await guard(w)).count === 0, "the mark to go");
  await w.killServer();
  expect([(await w.run(["restart-guard", "boot", "api"])).record.count, restartCount(w)]).toEqual([0, 0]);
});

test.each([
  ["claude", "safe-restart.py", "restart", 3],
  ["claude", "bounce", "cut_short", 4],
  ["codex", "safe-restart.py", "restart", 3],
  ["pi", "safe-restart.py", "restart", 3],
] as const)("%s, whose mission kills the server by %s, is suspended", async (backend, name, cause, runs) => {
  await using w = await realWorld(FLEET);
  await create(w, backend);
  const launcher = w.start(["serve_session.sh"]);
  await until(() => launcher.records.length === 1);
  await send(w, `[[think 1]] [[run ${writeRestartScript(w, name)}]]`);

  const refused = () => launcher.records.some(({ reason }) => reason === "suspended");
  const story = () =>
    `the suspension\n${launcher.stdout}${launcher.stderr}${w.read(`${w.state}/.drover/guard/api.json`)}`;
  await until(refused, story, 120_000);
  expect((await guard(w)).marks).toMatchObject([{ cause }, { cause }, { cause }]);
  expect(restartCount(w)).toBe(runs);
});
