// create_session.sh, kill -9, resume_session.sh.
import { expect, setDefaultTimeout, test } from "bun:test";
import { rmSync } from "node:fs";
import { agentLog, prompts } from "../support/agent/log";
import { beginWait, crash, fleetWorld, holdSession, liveArguments, whenSaved } from "../support/fleet";
import type { World } from "../support/world";

setDefaultTimeout(300_000);

const FLAGS = ["--permission-mode", "acceptEdits"];

/** An agent that has had a prompt, and so has a conversation to come back to. */
async function create(w: World, name: string, flags: string[] = [], args = FLAGS) {
  const created = await w.run(["create_session.sh", name, ...flags, "--", ...args]);
  expect(created, created.stderr).toMatchObject({ status: 0, records: [{ ok: true, name, socket: w.socket }] });
  await w.must(["pm-dispatch", "--name", name, "--text", "[[say Hello there.]]"]);
  await w.pane(created.record).waitFor(/Hello there\.\s/);
  return created.record;
}

async function resume(w: World, ...args: string[]) {
  const resumed = await w.run(["resume_session.sh", ...args]);
  expect(resumed.status, resumed.stdout + resumed.stderr).toBe(0);
  return resumed;
}

const terms = async (w: World) => (await w.panes()).map((pane) => pane.terminal_id);

test.concurrent("ten crashes each leave one pane, with the flags, variable, folder and conversation", async () => {
  await using w = await fleetWorld();
  const { path: cwd } = await w.repo();
  let agent = await create(w, "api", ["--cwd", cwd, "--env", "COLOUR=deep blue"]);
  const { session, workspace } = agent;
  for (let round = 1; round <= 10; round++) {
    const label = await whenSaved(w, agent);
    await crash(w, agent);
    const { records } = await resume(w, "api");
    expect(records).toMatchObject([{ result: "resumed", name: "api", session }]);
    [agent] = records;
    expect(await w.panes()).toMatchObject([{ terminal_id: agent.term, workspace_id: workspace, label }]);
    expect(await liveArguments(w, agent.pane)).toEqual(expect.arrayContaining(["--resume", session, ...FLAGS]));
    const starts = agentLog(w.home, { event: "start" });
    expect(starts).toHaveLength(round + 1);
    expect(starts.at(-1)).toMatchObject({ pid: agent.process.pid, cwd, env: { COLOUR: "deep blue" } });
  }
  expect(prompts(w.home)).toHaveLength(1);
});

test.concurrent("the control: with restore on the flags are lost, and a resume says so", async () => {
  await using w = await fleetWorld({ server: true });
  const agent = await create(w, "api");
  await whenSaved(w, agent);
  await crash(w, agent);
  await w.startServer();
  const restored = await w.until(() => agentLog(w.home, { event: "start" })[1], "herdr to restore the agent");
  expect(restored.args).toEqual(["--resume", agent.session]);

  const before = await terms(w);
  const resumed = await w.run(["resume_session.sh", "api"]);
  expect(resumed).toMatchObject({ status: 3, records: [{ reason: "flags_missing" }] });
  expect(resumed.stderr).toContain("not the one that Drover started");
  expect(await terms(w)).toEqual(before);
});

test.concurrent("R1: the user's panes, other sessions' panes and a busy shell survive", async () => {
  await using w = await fleetWorld();
  const [api, web, docs] = [await create(w, "api"), await create(w, "web"), await create(w, "docs")];
  const mine = await w.shell({ label: "api" });
  await w.startServer({ session: "other" });
  const other = w.socketOf("other");
  const { root_pane: elsewhere } = await w.callAt(other, "workspace.create");
  await holdSession(w, elsewhere.pane_id, api.session, other);
  await Promise.all([api, web, docs].map((agent) => w.until(() => w.pane(agent).session())));
  await whenSaved(w, docs);
  await crash(w, api, web, docs);

  const first = await resume(w, "api");
  const ids = async () => (await w.panes()).map((pane) => pane.pane_id).sort();
  expect(await ids()).toEqual([first.record.pane, web.pane, docs.pane, mine.pane].sort());
  expect(first.stderr).toBe(`Closed ${api.pane}, the empty shell that api left\n`);
  expect((await w.callAt(other, "pane.list")).panes).toHaveLength(1);

  const busy = w.pane(web.pane);
  await busy.submit("echo run$((1)); sleep 600");
  await busy.waitFor("run1");
  const second = await resume(w, "web", "api");
  expect(second.records).toMatchObject([
    { name: "web", result: "resumed" },
    { name: "api", result: "already_running", term: first.record.term },
  ]);
  expect(second.stderr).toBe(`Kept ${web.pane} of web: it runs sleep\n`);
  expect(await ids()).toEqual([first.record.pane, second.record.pane, web.pane, docs.pane, mine.pane].sort());
});

test.concurrent("R2: a main checkout and its lane keep their workspaces and their group", async () => {
  await using w = await fleetWorld({ config: "[ui]\nconfirm_close = false" });
  const { path: cwd } = await w.repo();
  const main = await create(w, "main", ["--cwd", cwd]);
  const lane = await create(w, "lane", ["--cwd", cwd, "--branch", "pm/a"]);
  const groups = async () =>
    (await w.call("workspace.list")).workspaces.map(({ workspace_id, label, worktree }: any) => ({
      workspace_id,
      label,
      worktree,
    }));
  const before = await groups();
  expect(before).toMatchObject([
    { worktree: { is_linked_worktree: false } },
    { worktree: { is_linked_worktree: true } },
  ]);
  await w.until(() => w.pane(main).session());
  await whenSaved(w, lane);
  await crash(w, main, lane);
  const { records } = await resume(w, "--all");
  expect((await terms(w)).sort()).toEqual(records.map(({ term }) => term).sort());
  expect(await groups()).toEqual(before);
});

test.concurrent("a Codex that is not prompted between two crashes leaves one pane too", async () => {
  await using w = await fleetWorld();
  w.write(".codex/herdr-agent-state.sh", "");
  let agent = await create(w, "api", ["--backend", "codex"], ["-a", "never"]);
  for (const _ of [1, 2]) {
    await whenSaved(w, agent);
    await crash(w, agent);
    agent = (await resume(w, "api")).record;
    expect(await terms(w)).toEqual([agent.term]);
  }
});

test.concurrent("with no integration each shell that stays is told of, and the agent's pane stops shrinking", async () => {
  await using w = await fleetWorld({ env: { SCRIPTED_INTEGRATION: "0" } });
  let agent = await create(w, "api");
  for (let round = 1; round <= 3; round++) {
    await w.stopServer();
    const { record, stderr } = await resume(w, "api");
    expect(stderr).toContain(`The shell in ${agent.pane}, where api was, stays open`);
    expect(stderr).toContain("herdr integration install claude");
    expect(record).toMatchObject({
      result: "resumed",
      session: agent.session,
      workspace: agent.workspace,
      label: "api",
    });
    agent = record;
    const { layout } = await w.call("pane.layout", { pane_id: agent.pane });
    expect(layout.panes.find(({ pane_id }: any) => pane_id === agent.pane).rect.width).toBeGreaterThanOrEqual(40);
  }
});

test.concurrent("an agent in a narrow pane comes back in that very place", async () => {
  await using w = await fleetWorld();
  const agent = await create(w, "api");
  await w.call("pane.split", { target_pane_id: agent.pane, direction: "right", ratio: 0.4 });
  const rects = async (pane_id: string) =>
    (await w.call("pane.layout", { pane_id })).layout.panes.map(({ rect }: any) => rect);
  await w.until(() => w.pane(agent).session());
  const before = await rects(agent.pane);
  await w.stopServer();
  const { record, stderr } = await resume(w, "api");
  expect(stderr).toBe(`Closed ${agent.pane}, the empty shell that api left\n`);
  expect(await rects(record.pane)).toEqual(before);
});

test.concurrent("two resumes at once give one server, one agent and one pane", async () => {
  await using w = await fleetWorld();
  const agent = await create(w, "api");
  await whenSaved(w, agent);
  await crash(w, agent);
  const [a, b] = await Promise.all([resume(w, "api"), resume(w, "--all")]);
  expect([a.record.result, b.record.result].sort()).toEqual(["already_running", "resumed"]);
  expect(await terms(w)).toEqual([a.record.term]);
});

test.concurrent("G1: a suspended agent is left alone, and neither it nor a failed one stops the rest", async () => {
  await using w = await fleetWorld();
  const gone = w.path(w.write("gone/file", ""), "..");
  const agents = [await create(w, "a-loop"), await create(w, "b-lost", ["--cwd", gone]), await create(w, "c-fine")];
  await Promise.all(agents.map((agent) => w.until(() => w.pane(agent).session())));
  await whenSaved(w, agents[2]);
  await crash(w, ...agents);
  rmSync(gone, { recursive: true });
  for (const _ of [1, 2, 3]) await w.run(["restart-guard", "turn-end", "a-loop", "--restarted"]);

  const suspended = { ok: false, name: "a-loop", reason: "suspended", hint: "restart-guard reset a-loop" };
  for (const flags of [[], ["--continue"]]) {
    const all = await w.run(["resume_session.sh", "--all", ...flags]);
    expect(all).toMatchObject({ status: 3, records: [suspended, { reason: "folder_missing" }, { ok: true }] });
  }
  for (const script of ["resume_session.sh", "create_session.sh"]) {
    expect(await w.run([script, "a-loop"])).toMatchObject({ status: 3, records: [suspended] });
  }
  const onTerminal = await w.terminal(["resume_session.sh", "a-loop"], { cols: 200 }).done;
  expect(onTerminal).toMatchObject({ status: 3, screen: expect.stringContaining("Next: restart-guard reset a-loop") });
  expect(agentLog(w.home, { event: "start" })).toHaveLength(4);
  const panes = (await w.panes()).map((pane) => pane.pane_id);
  expect(panes).toEqual([agents[0].pane, agents[1].pane, expect.any(String)]);

  await w.must(["restart-guard", "reset", "a-loop"]);
  expect((await resume(w, "a-loop")).record.result).toBe("resumed");
});

test.concurrent("--continue sends one line to the unfinished, and a wait from before the crash ends well", async () => {
  await using w = await fleetWorld();
  const [busy, done] = [await create(w, "busy"), await create(w, "done")];
  const mission = w.write("long.md", `[[wait ${w.path("go")}]] [[say Finished at last.]]`);
  w.write("short.md", "[[say Quick.]]");
  expect((await w.sh("pm-dispatch --name done --file short.md --wait 30s | pm-await -")).status).toBe(0);
  const sent = await w.run(["pm-dispatch", "--name", "busy", "--file", mission, "--wait", "30s"]);
  const wait = await beginWait(w, "busy");
  await w.until(() => w.pane(busy).session());
  await whenSaved(w, done);
  await crash(w, busy, done);

  const [back] = (await resume(w, "--all")).records;
  expect(prompts(w.home)).toHaveLength(4);
  const outcomes = async () => {
    const { records } = await resume(w, "--all", "--continue");
    return Object.fromEntries(records.map(({ name, result }) => [name, result]));
  };
  expect(await outcomes()).toEqual({ busy: "sent", done: "nothing_to_continue" });
  expect(await outcomes()).toEqual({ busy: "nothing_to_continue", done: "nothing_to_continue" });
  expect(prompts(w.home).slice(4)).toEqual([expect.stringContaining(mission)]);
  w.write("go", "");
  const ended = { result: "marker", marker: sent.record.marker, term: back.term };
  expect(await wait.ended()).toMatchObject({ status: 0, record: ended });
});

test.concurrent("attaching after a crash resumes first, on a server that is ours", async () => {
  await using w = await fleetWorld();
  const agent = await create(w, "api");
  await whenSaved(w, agent);
  await crash(w, agent);
  const client = w.terminal(["attach_session.sh"]);
  // Real herdr opens the alternate screen.
  await w.until(() => client.output.includes(w.kind === "real" ? "\x1b[?1049h" : "attached to fleet"), "the client");
  const panes = await w.panes();
  expect(panes).toHaveLength(1);
  expect(await liveArguments(w, panes[0].pane_id)).toEqual(expect.arrayContaining(FLAGS));
  expect((await w.run(["restore-cleanup", "server", "--herdr-session", "fleet"])).status).toBe(0);
});
