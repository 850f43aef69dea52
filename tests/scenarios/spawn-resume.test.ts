import { expect, setDefaultTimeout, test } from "bun:test";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { identify } from "../../packages/core/src/proc/identity";
import { agentLog, prompts } from "../support/agent/log";
import { stored } from "../support/stored";
import { until, type World, world } from "../support/world";

setDefaultTimeout(180_000);

const OFF = "[session]\nresume_agents_on_restore = false";
const spawn = async (w: World, ...args: string[]) => (await w.run(["agent-spawn", ...args])).record;
const lastStart = (w: World) => agentLog(w.home, { event: "start" }).at(-1) as any;

async function turn(w: World, agent: any, text: string): Promise<void> {
  const ends = () => agentLog(w.home, { event: "end", pid: agent.process.pid }).length;
  const before = ends();
  await w.pane(agent).submit(text);
  await until(() => ends() > before, `the end of "${text}"`);
}

async function kill(w: World, agent: any): Promise<void> {
  process.kill(agent.process.pid, "SIGKILL");
  await until(() => !w.processes().includes(agent.process.pid));
}

async function restart(w: World, agent: any): Promise<void> {
  await w.stopServer();
  await until(() => !w.processes().includes(agent.process.pid));
  await w.startServer();
}

test.concurrent("S3: a resume has the flags, variables and folder, beside the restored shell, and comes once", async () => {
  await using w = await world({ config: OFF });
  mkdirSync(w.path("pröj"));
  const human = await w.shell();
  const flags = ["--tab", human.term, "--cwd", "pröj", "--label", "The API", "--full-access", "--env", "MODE=a b"];
  const args = ["--model", "opus", "--session-id", crypto.randomUUID(), "a first prompt"];
  const first = await spawn(w, "--name", "api", ...flags, "--", ...args);
  await until(async () => stored(w).prompted && (await w.pane(first).session()));
  await restart(w, first);
  w.write(`${w.state}/PAUSE`, "");

  expect(await spawn(w, "--resume", "api", "--dry-run")).toMatchObject({ result: "would_resume", session: args[3] });
  const both = await Promise.all([spawn(w, "--resume", "api"), spawn(w, "--resume", "api")]);
  expect(both.map(({ result }) => result).sort()).toEqual(["already_running", "resumed"]);
  expect(both[0]).toMatchObject({ session: args[3], tab: first.tab, label: "The API", term: both[1].term });
  expect(lastStart(w)).toMatchObject({ cwd: w.path("pröj"), env: { MODE: "a b", DROVER_AGENT_NAME: "api" } });
  expect(lastStart(w).args.slice(2)).toEqual([
    "--resume",
    args[3],
    "--dangerously-skip-permissions",
    "--model",
    "opus",
  ]);
  expect(prompts(w.home)).toEqual(["a first prompt"]);
  expect(await w.panes()).toHaveLength(3);
});

test.concurrent("S3: an agent that herdr restored bare is reported, and the hint mends it", async () => {
  await using w = await world();
  const first = await spawn(w, "--name", "api", "--full-access", "--env", "MODE=x");
  await turn(w, first, "hello");
  await until(() => w.pane(first).session());
  await restart(w, first);

  const bare = await spawn(w, "--resume", "api");
  expect(bare).toMatchObject({ exit: 3, reason: "flags_missing", session: stored(w).session });
  expect(bare.missing).toEqual(["--dangerously-skip-permissions", ...(process.platform === "linux" ? ["$MODE"] : [])]);
  expect(await w.panes()).toHaveLength(1);

  await w.pane(bare).waitFor("❯");
  await w.sh(bare.hint);
  await until(() => !w.processes().includes(bare.process.pid));
  expect(await spawn(w, "--resume", "api")).toMatchObject({ ok: true, session: bare.session });
  expect(lastStart(w).args).toContain("--dangerously-skip-permissions");
});

test.concurrent.each(["claude", "codex"])(
  "%s is resumed on its conversation after /clear, with no integration",
  async (backend) => {
    await using w = await world({ env: { SCRIPTED_INTEGRATION: "0" } });
    const first = await spawn(w, "--name", "api", "--backend", backend, "--env", `XDG_STATE_HOME=${w.path("other")}`);
    expect(first.warnings).toEqual([expect.stringContaining(`herdr integration install ${backend}`)]);
    await turn(w, first, "one");
    const old = await until(() => stored(w).session);
    await w.pane(first).submit("/clear");
    await until(() => agentLog(w.home, { event: "command" }).length);
    await w.pane(first).submit("two [[think 600]]");
    const session = await until(() => prompts(w.home).length === 2 && stored(w).session !== old && stored(w).session);
    await until(() => existsSync(stored(w).transcript));
    await kill(w, first);

    const again = await spawn(w, "--resume", "api");
    expect(again).toMatchObject({ result: "resumed", session, tab: first.tab });
    expect(await w.pane(again).screen()).toContain("two");
    expect(stored(w).sessions).toEqual([old, session]);
  },
);

test.concurrent("S5: a nested run never becomes the name's session", async () => {
  await using w = await world();
  await w.must(["herdr", "integration", "install", "codex"], {
    env: { CODEX_HOME: w.write(".codex/x", "").slice(0, -2) },
  });
  const first = await spawn(w, "--name", "api", "--backend", "codex");
  expect(first.warnings).toEqual([]);
  await turn(w, first, "mine");
  const own = await until(() => stored(w).session);
  await turn(w, first, "[[run codex exec nested]]");
  await until(async () => (await w.pane(first).session()) !== own, "the nested run to take the pane's session");
  await spawn(w, "--resume", "api");
  await kill(w, first);

  const again = await spawn(w, "--resume", "api");
  expect(lastStart(w).args).toEqual(["resume", own, "--no-daemon"]);
  expect(stored(w).sessions).toEqual([own]);
  expect(await w.pane(again).session()).toBe(own);
});

test.concurrent("S5: a nested Claude Code with the same settings is not believed", async () => {
  await using w = await world();
  const first = await spawn(w, "--name", "api");
  await turn(w, first, `[[run claude --settings ${lastStart(w).args[1]} -p nested]]`);
  expect(agentLog(w.home, { event: "session" })).toHaveLength(2);
  expect(stored(w).sessions).toEqual([first.session]);
});

test.concurrent.each(["claude", "codex", "pi"])("%s starts afresh if it never had a prompt", async (backend) => {
  await using w = await world();
  const first = await spawn(w, "--name", "api", "--backend", backend, "--", "--model", "m");
  const { args } = lastStart(w);
  await w.pane(first).close();
  await until(() => !w.processes().includes(first.process.pid));
  const again = await spawn(w, "--resume", "api");
  expect(again).toMatchObject({ ok: true, result: "started_afresh", label: "api" });
  expect(lastStart(w)).toMatchObject({ pid: again.process.pid, args });
});

test.concurrent("an agent that was killed before it saved its first prompt starts afresh", async () => {
  await using w = await world();
  const first = await spawn(w, "--name", "api");
  const { transcript, session } = await until(() => stored(w).transcript && stored(w));
  await kill(w, first);
  w.write(transcript, `${JSON.stringify({ type: "mode", mode: "normal", sessionId: session })}\n`);
  expect(await spawn(w, "--resume", "api")).toMatchObject({ ok: true, result: "started_afresh" });
});

test.concurrent("S4: a resume that falls back to the shell fails with the screen, and a missing folder is an error", async () => {
  await using w = await world();
  mkdirSync(w.path("proj"));
  const first = await spawn(w, "--name", "api", "--cwd", "proj");
  await turn(w, first, "hello");
  await until(() => stored(w).prompted);
  await kill(w, first);
  const before = stored(w);

  rmSync(before.transcript);
  const failed = await spawn(w, "--resume", "api");
  expect(failed).toMatchObject({ exit: 1, reason: "agent_exited", screen: expect.stringContaining("No conversation") });
  rmSync(w.path("proj"), { recursive: true });
  expect(await spawn(w, "--resume", "api")).toMatchObject({ exit: 1, reason: "folder_missing", name: "api" });
  expect(await spawn(w, "--resume", "apj")).toMatchObject({ exit: 6, reason: "unknown_name" });
  expect(stored(w)).toEqual(before);
  expect(await w.panes()).toHaveLength(1);
});

test.concurrent("--hook and the user's own --settings both hold, through a resume too", async () => {
  await using w = await world();
  const mine = JSON.stringify({ hooks: { Stop: [{ hooks: [{ type: "command", command: "echo mine >> ~/log" }] }] } });
  w.write("my settings.json", mine);
  const hook = `grep -q '"Stop"' && echo "$DROVER_AGENT_NAME" >> ~/log`;
  const first = await spawn(w, "--name", "api", "--hook", hook, "--", "--settings", "my settings.json");
  const logged = (count: number) => until(() => w.read("log").trim().split("\n").length === count);
  await turn(w, first, "one");
  await logged(2);
  await kill(w, first);
  await turn(w, await spawn(w, "--resume", "api"), "two");
  await logged(4);
  expect(w.read("log").trim().split("\n").sort()).toEqual(["api", "api", "mine", "mine"]);
  expect(w.read("my settings.json")).toBe(mine);
  expect(existsSync(w.path(".claude/settings.json"))).toBe(false);
});

test.concurrent("recorded agents are listed by server, and forgotten once they have ended", async () => {
  await using w = await world();
  await w.startServer({ session: "other" });
  const api = await spawn(w, "--name", "api", "--env", "TOKEN=hunter2");
  await spawn(w, "--name", "docs", "--herdr-session", "other");
  w.write(`${w.state}/.drover/agents/broken.json`, "{");
  const names = (...flags: string[]) => w.must(["agent-spawn", "--list", "--print", "name", ...flags]);
  expect([await names(), await names("--herdr-session", "other"), await names("--herdr-session", "none")]).toEqual([
    "api\ndocs",
    "docs",
    "",
  ]);
  expect(await spawn(w, "--list")).toMatchObject({ name: "api", running: true, env: ["TOKEN"] });

  expect(await spawn(w, "--forget", "api")).toMatchObject({ exit: 3, reason: "agent_running" });
  await kill(w, api);
  expect(await spawn(w, "--forget", "api", "--dry-run")).toMatchObject({ result: "would_forget" });
  expect(await spawn(w, "--forget", "api")).toMatchObject({ result: "forgotten", session: api.session });
  expect(await names()).toBe("docs");
});

test.concurrent("a resume waits for an agent that has outlived its server", async () => {
  await using w = await world({ config: OFF });
  const first = await spawn(w, "--name", "api");
  await w.stopServer();
  await until(() => !w.processes().includes(first.process.pid));
  await w.startServer();
  const orphan = w.start(["sleep", "600"]);
  w.write(`${w.state}/.drover/agents/api.json`, JSON.stringify({ ...stored(w), process: identify(orphan.pid) }));

  const refused = await spawn(w, "--resume", "api");
  expect(refused).toMatchObject({ exit: 3, reason: "agent_not_foreground", hint: `kill ${orphan.pid}` });
  const resumed = spawn(w, "--resume", "api");
  orphan.kill("SIGKILL");
  expect(await resumed).toMatchObject({ ok: true });
});

test.concurrent("hermes is resumed on the first session that herdr was told of", async () => {
  await using w = await world({ env: { SCRIPTED_INTEGRATION: "0" } });
  const first = await spawn(w, "--name", "api", "--backend", "hermes", "--full-access");
  const report = { source: "herdr:hermes", agent: "hermes", agent_session_id: "s1", session_start_source: "startup" };
  await until(async () => (await w.pane(first).info()).agent);
  await w.call("pane.report_agent_session", { pane_id: first.pane, ...report });
  await until(() => stored(w).session);
  await kill(w, first);
  expect((await spawn(w, "--resume", "api", "--dry-run")).args).toEqual(["--yolo", "--resume", "s1"]);
});

test.concurrent("a pi that runs no extension is resumed on the session that it told herdr", async () => {
  await using w = await world();
  const first = await spawn(w, "--name", "api", "--backend", "pi");
  await turn(w, first, "hello");
  const session = await until(() => stored(w).session);
  await kill(w, first);
  expect(await spawn(w, "--resume", "api")).toMatchObject({ result: "resumed", session });
  expect(lastStart(w).args.slice(2)).toEqual(["--session", session]);
});
