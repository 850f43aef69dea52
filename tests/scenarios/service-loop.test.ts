import { expect, setDefaultTimeout, test } from "bun:test";
import { agentLog, prompts } from "../support/agent/log";
import { restartCount, writeRestartScript } from "../support/managers/restart-script";
import { until, type World, world } from "../support/world";

setDefaultTimeout(300_000);

const fleet = () => world({ server: false, session: "fleet" });
const create = async (w: World, ...args: string[]) => JSON.parse(await w.must(["create_session.sh", ...args]));
const status = async (w: World, name: string) => (await w.run(["restart-guard", "status", name])).record;
const send = (w: World, name: string, mission: string) =>
  w.run(["pm-dispatch", "--herdr-session", "fleet", "--name", name, "--file", w.write(`${name}.md`, mission)]);

async function serve(w: World) {
  const launcher = w.start(["serve_session.sh"]);
  await until(() => launcher.stderr.includes("Serving"));
  return launcher;
}

test.concurrent.each([
  ["the restart script", "claude", "safe-restart.py", ["restart", "restart", "restart"], 3],
  ["a command that the guard does not know", "claude", "bounce", ["cut_short", "cut_short", "cut_short"], 4],
  ["the restart script, with no hook", "pi", "safe-restart.py", ["restart", "restart", "restart"], 3],
])("a mission that kills the server by %s is suspended at its third mark", async (_, backend, script, causes, runs) => {
  await using w = await fleet();
  w.env.DROVER_GUARD_ON_TRIP = `echo "$DROVER_AGENT_NAME" >>${w.path("alerts")}`;
  await Promise.all([create(w, "looper", "--backend", backend), create(w, "neighbour", "--backend", "claude")]);
  const launcher = await serve(w);
  await until(() => launcher.records.length === 2);
  // A neighbour in mid-mission is cut short each time too. It is spared only where the culprit is known.
  const busy = script === "safe-restart.py";
  if (busy) await send(w, "neighbour", `[[wait ${w.path("go")}]]`);
  await send(w, "looper", `[[run ${writeRestartScript(w, script)}]]`);

  const refusals = () => launcher.records.filter(({ name, reason }) => name === "looper" && reason === "suspended");
  await until(
    () => refusals().length > 0,
    () => `the suspension\n${launcher.stdout}${launcher.stderr}`,
    200_000,
  );
  expect((await status(w, "looper")).marks.map(({ cause }: any) => cause)).toEqual(causes);
  expect(await status(w, "neighbour")).toMatchObject({ suspended: false, count: 0 });

  const starts = (name: string) =>
    agentLog(w.home, { event: "start" }).filter((one: any) => one.env.DROVER_AGENT_NAME === name);
  await until(() => starts("neighbour").length === runs + 1);
  w.write("go", "");
  if (busy) expect((await w.run(["pm-await", "--name", "neighbour"])).record.result).toBe("marker");
  expect([restartCount(w), starts("looper").length, w.read("alerts")]).toEqual([runs, runs, "looper\n"]);
});

test.concurrent("G1: no script closes, replaces or resumes a suspended agent, and the others come back", async () => {
  await using w = await fleet();
  const [api] = await Promise.all([create(w, "api"), create(w, "web")]);
  await w.must(["restart-guard", "turn-end", "api", "--restarted", "--threshold", "1", "--on-trip", "true"]);
  await until(async () => (await w.pane(api).session()) === api.session);
  await w.stopServer();
  const earlier = agentLog(w.home, { event: "start" }).length;

  for (const script of ["resume_session.sh api", "resume_session.sh --all", "create_session.sh api"]) {
    const { status, record } = await w.sh(script);
    expect([script, status, record]).toMatchObject([
      script,
      3,
      { reason: "suspended", hint: "restart-guard reset api" },
    ]);
  }
  await w.stopServer();
  const launcher = await serve(w);
  await until(() => launcher.records.length === 2);
  const started = agentLog(w.home, { event: "start" }).slice(earlier);
  expect(started.map((one: any) => one.env.DROVER_AGENT_NAME)).toEqual(["web", "web"]);
  expect((await w.panes()).find(({ pane_id }) => pane_id === api.pane)?.agent_session.value).toBe(api.session);

  expect((await w.sh("restart-guard reset api && resume_session.sh api")).status).toBe(0);
});

test.concurrent("--only-automatic spares a person's deploys, and counts those of the journal", async () => {
  await using w = await fleet();
  const api = w.pane(await create(w, "api", "--env", "DROVER_GUARD_ONLY_AUTOMATIC=1"));
  const deploy = `[[run ${w.write("safe-restart.py", "#!/bin/sh\n", 0o755)}]]`;
  const ended = (turns: number) => until(() => agentLog(w.home, { event: "end" }).length === turns);
  for (const turn of [1, 2, 3]) {
    await api.submit(`deploy ${turn} ${deploy}`);
    await ended(turn);
  }
  expect([prompts(w.home).length, (await status(w, "api")).count]).toEqual([3, 0]);
  await send(w, "api", deploy);
  await ended(4);
  expect((await status(w, "api")).count).toBe(1);
});

test.concurrent("asking about a live agent does not count its running turn as cut short", async () => {
  await using w = await fleet();
  await w.must(["restart-guard", "boot", "api"]);
  await create(w, "api");
  await send(w, "api", `[[wait ${w.path("go")}]]`);
  await until(() => w.read(`${w.state}/.drover/guard/api.json`).includes('"open": true'));
  await w.must(["resume_session.sh", "api"]);
  expect((await status(w, "api")).count).toBe(0);
  await w.killServer();
  await w.must(["resume_session.sh", "api"]);
  expect((await status(w, "api")).count).toBe(1);
});
