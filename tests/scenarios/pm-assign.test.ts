import { expect, test } from "bun:test";
import { existsSync, readdirSync, renameSync, statSync } from "node:fs";
import { type PaneHandle, until, type World, world } from "../support/world";

const REPO = "my café";

const assign = (w: World, ...args: string[]) => w.run(["pm-assign", ...args]);

async function end(w: World, agent: PaneHandle) {
  const pid = await agent.pid();
  await agent.submit("[[exit 0]]");
  await until(() => !w.processes().includes(pid), "the agent to end");
}

test.concurrent("an assignment is written once, changed field by field, and read by its PM", async () => {
  await using w = await world();
  const repo = await w.repo(REPO);
  w.write(`${REPO}/src/a.ts`, "");
  const [agent, pm, third] = await Promise.all([w.agent({ cwd: `${REPO}/src` }), w.agent(), w.agent()]);
  const write = (...args: string[]) => assign(w, "write", "--term", agent.term, ...args);

  expect((await write("--mode", "power", "--dry-run")).record).toMatchObject({
    result: "would_write",
    slug: "my-cafe",
  });
  expect([existsSync(w.state), existsSync(`${repo.path}/.herdr-pm`)]).toEqual([false, false]);

  const { record } = await write("--autopilot", "2", "--mandate", "Ship it:\n---\n$(soon)");
  expect(record).toMatchObject({
    result: "created",
    path: `${w.state}/my-cafe/assignment.md`,
    managed_term: agent.term,
    managed_pane: agent.pane,
    session_id: await agent.session(),
    repo: repo.path,
    mode: "light",
    language: "English",
    world: null,
    missing: ["your_term"],
    pm_state: "none",
    pm_label: "◆ PM MY-CAFÉ",
    next_mission: `${w.state}/my-cafe/mission-01.md`,
  });
  expect(w.read(record.path)).toStartWith(`---\nv: 1\nmanaged_term: ${agent.term}\n`);
  expect(statSync(record.path).mode & 0o777).toBe(0o600);
  expect((await write()).record.result).toBe("unchanged");

  w.write(record.path, `${w.read(record.path)}Never touch billing.\n`);
  w.write(`${w.state}/my-cafe/mission-09.md`, "x");
  expect((await assign(w, "write", "--slug", "my-cafe", "--your-term", pm.term)).record.result).toBe("updated");
  expect((await w.run(["pm-assign", "read"], { env: { HERDR_PANE_ID: pm.pane } })).record).toMatchObject({
    slug: "my-cafe",
    autopilot: 2,
    mandate: "Ship it:\n---\n$(soon)",
    notes: "Never touch billing.",
    your_term: pm.term,
    pm_state: "live",
    missing: [],
    next_mission: `${w.state}/my-cafe/mission-10.md`,
  });

  const before = w.read(record.path);
  for (const [status, reason, ...args] of [
    [3, "agent_is_pm", "write", "--term", pm.term],
    [3, "slug_taken", "write", "--term", third.term, "--slug", "my-cafe"],
    [3, "already_assigned", "write", "--term", agent.term, "--slug", "other"],
    [3, "has_pm", "write", "--slug", "my-cafe", "--your-term", third.term],
    [3, "secret_found", "write", "--slug", "my-cafe", "--mandate", `use ghp_${"a1".repeat(18)}`],
    [2, "usage", "write", "--term", third.term, "--your-term", third.term],
    [2, "usage", "write", "--slug", "my-cafe", "--world", "notes"],
    [2, "too_large", "write", "--slug", "my-cafe", "--mandate", "word ".repeat(4000)],
    [1, "folder_missing", "write", "--slug", "my-cafe", "--repo", "nowhere"],
    [6, "no_assignment", "read", "--term", third.term],
    [6, "no_assignment", "write", "--slug", "nobody"],
  ] as [number, string, ...string[]][]) {
    const result = await assign(w, ...args);
    expect([result.status, result.record.reason]).toEqual([status, reason]);
    expect(result.stdout).not.toContain("ghp_");
  }
  expect(w.read(record.path)).toBe(before);
  expect(readdirSync(w.state).sort()).toEqual([".drover", "my-cafe"]);
});

test.concurrent("PMs that share a repository get their own slugs and notebooks, and no page is overwritten", async () => {
  await using w = await world();
  const repo = await w.repo(REPO);
  const agents = await Promise.all([1, 2, 3].map(() => w.agent({ cwd: REPO })));
  const power = (agent: PaneHandle, ...args: string[]) =>
    assign(w, "write", "--term", agent.term, "--mode", "power", ...args);

  const records = (await Promise.all(agents.slice(0, 2).map((agent) => power(agent)))).map(({ record }) => record);
  expect(records.map(({ slug, world }) => [slug, world]).sort()).toEqual([
    ["my-cafe", `${repo.path}/.herdr-pm`],
    ["my-cafe-2", `${repo.path}/.herdr-pm-my-cafe-2`],
  ]);
  const notebook = `${repo.path}/.herdr-pm`;
  expect(readdirSync(notebook).sort().join(" ")).toBe(
    "AGENTS.md CLAUDE.md DECISION DIGEST.md GOAL LEARNING MEMORY PLAN RUNLOG.md STATE.md TODO",
  );
  expect(w.read(`${notebook}/GOAL/00-charter.md`)).toStartWith("STATUS: PENDING\nKIND: charter\n");

  const last = agents[2] as PaneHandle;
  expect((await power(last, "--world", notebook)).record.reason).toBe("world_taken");

  // The notebook passes to the next PM once its own agents have gone.
  w.write(`${notebook}/STATE.md`, "Mine");
  renameSync(`${notebook}/GOAL/00-charter.md`, `${notebook}/GOAL/00-aim.md`);
  await end(w, agents[records.findIndex(({ slug }) => slug === "my-cafe")] as PaneHandle);
  const heir = await power(last, "--mandate", "A new aim");
  expect(heir.record).toMatchObject({ slug: "my-cafe-3", world: notebook, pm_cwd: notebook, scaffolded: [] });
  expect(heir.stderr).toContain("has a charter, which is kept");
  expect([w.read(`${notebook}/STATE.md`), readdirSync(`${notebook}/GOAL`)]).toEqual(["Mine", ["00-aim.md"]]);

  await power(last, "--world", "~/own notes");
  expect(w.read("own notes/GOAL/00-charter.md")).toMatch(/^STATUS: ACTIVE\n.*A new aim/s);
});

test.concurrent("after a restart both agents are found again, and their new terminals are stored", async () => {
  await using w = await world({ config: "[session]\nresume_agents_on_restore = false" });
  await w.repo();
  const [agent, pm] = await Promise.all([w.agent({ cwd: "repo" }), w.run(["agent-spawn", "--name", "pm-repo"])]);
  await agent.submit("[[say hello]]");
  await agent.waitFor("● hello");
  const session = (await agent.session()) as string;
  await assign(w, "write", "--term", agent.term, "--your-term", pm.record.term);
  const read = async () => (await assign(w, "read", "--slug", "repo")).record;

  await w.stopServer();
  await until(async () => (await read()).pm_state === "gone", "the PM to end");
  await w.startServer();
  const stranger = await w.agent({ cwd: "repo" });
  expect(await read()).toMatchObject({ managed_state: "gone", live_term: null, pm_term: null, pm_name: "pm-repo" });
  expect((await assign(w, "read", "--term", stranger.term)).status).toBe(6);

  const [back, pmBack] = await Promise.all([
    w.agent({ cwd: "repo", args: ["--resume", session] }),
    w.run(["agent-spawn", "--resume", "pm-repo"]),
  ]);
  expect(await read()).toMatchObject({ managed_term: agent.term, live_term: back.term, pm_term: pmBack.record.term });
  expect((await assign(w, "write", "--slug", "repo")).record).toMatchObject({
    result: "updated",
    managed_term: back.term,
    your_term: pmBack.record.term,
  });
});

test.concurrent("an agent is the same after /clear; a new one in its terminal takes over only when named", async () => {
  await using w = await world({ standIn: true });
  const agent = await w.agent();
  const { slug, session_id } = (await assign(w, "write", "--term", agent.term)).record;
  await agent.submit("/clear");
  await until(async () => (await agent.session()) !== session_id, "a new session");
  expect((await assign(w, "write", "--slug", slug)).record.session_id).toBe(await agent.session());

  await w.faults.garble("pane.list", { times: 99 });
  expect((await assign(w, "read", "--slug", slug)).record.managed_state).toBe("unknown");
  await w.faults.clear();

  await end(w, agent);
  await agent.submit("claude");
  await until(async () => (await w.run(["pm-inspect", "resolve", "--term", agent.term])).status === 0, "a new agent");
  expect((await assign(w, "write", "--slug", slug)).record).toMatchObject({
    result: "unchanged",
    managed_state: "gone",
  });
  expect((await assign(w, "write", "--term", agent.term)).record).toMatchObject({ slug, managed_state: "live" });
});

test.concurrent("a PM is stalled from the end of a mission until it is nudged", async () => {
  await using w = await world();
  const [agent, lane, pm] = await Promise.all([w.agent(), w.agent({ backend: "codex" }), w.agent()]);
  const { record } = await assign(w, "write", "--term", agent.term, "--slug", "shop", "--your-term", pm.term);
  const stalled = () => w.must(["pm-assign", "list", "--stalled", "--print", "stalled_on"]);
  const nudge = () => w.must(["pm-dispatch", "--term", pm.term, "--text", "Look at your agents"]);

  for (const [worker, file] of [
    [agent, w.path("elsewhere.md")],
    [lane, record.next_mission],
  ]) {
    w.write(file, `[[wait ${w.path(worker.term)}]]`);
    await w.must(["pm-dispatch", "--term", worker.term, "--file", file]);
    expect(await stalled()).toBe("");
    w.write(worker.term, "");
    await until(async () => (await stalled()) === file, "the PM to be stalled");
    await nudge();
    expect(await stalled()).toBe("");
  }
});

test.concurrent("an assignment reads the same however it was saved, and a bad one is named and kept", async () => {
  await using w = await world({ server: false });
  const text = "---\r\nv: 1\r\n\r\nrepo: /w/é x\r\nmode: light\r\nautopilot: 9\r\n---\r\nA note\r\n";
  const saved = {
    crlf: Buffer.from(text),
    bom: Buffer.from(`\ufeff${text}`),
    wide: Buffer.from(`\ufeff${text}`, "utf16le"),
  };
  for (const [slug, bytes] of Object.entries(saved)) w.write(`${w.state}/${slug}/assignment.md`, bytes);
  const bad = w.write(`${w.state}/bad/assignment.md`, "# Only notes\n");

  const { status, records, stderr } = await assign(w, "list");
  const same = {
    repo: "/w/é x",
    mode: "light",
    autopilot: null,
    notes: "A note",
    missing: expect.arrayContaining(["autopilot"]),
  };
  expect([status, records]).toMatchObject([0, [same, same, same]]);
  expect(stderr).toContain(`${bad} is not an assignment`);
  expect(stderr).toContain('autopilot is "9"');

  expect((await assign(w, "write", "--slug", "wide", "--autopilot", "1")).record).toMatchObject({
    autopilot: 1,
    language: null,
    notes: "A note",
  });
  expect((await assign(w, "write", "--slug", "bad", "--mode", "light")).record.reason).toBe("bad_assignment");
  expect(w.read(bad)).toBe("# Only notes\n");
});
