// herdr-pm-init: seating a PM, finding it again, and keeping it moving.
import { expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { agentLog, prompts } from "../support/agent/log";
import { until, world } from "../support/world";

const init = (w, ...args) => w.run(["herdr-pm-init", ...args], { timeoutMs: 150_000 });
const promptsOf = async (w, term) => prompts(w.home, { pane: await w.pane(term).id() });
const slugs = (w) => (existsSync(w.state) ? readdirSync(w.state).filter((name) => /^[a-z]/.test(name)) : []);

async function managed(w, name = "mon café") {
  const repo = await w.repo(name);
  return { repo, agent: await w.agent({ cwd: repo.path }) };
}

test.concurrent("it seats, labels, assigns and primes one PM, however often it is run", async () => {
  await using w = await world();
  const { repo, agent } = await managed(w);
  const mandate = "Ship $(touch ran) and `the` 'parser' --help";
  const flags = ["--term", agent.term, "--autopilot=2", "--language", "Français", "--mandate", mandate];
  const dry = await init(w, ...flags, "--dry-run");
  expect(dry).toMatchObject({ status: 0, record: { result: "would_write", repo: repo.path } });
  expect([slugs(w), (await w.panes()).length]).toEqual([[], 1]);

  const [first, rival] = await Promise.all([init(w, ...flags), init(w, ...flags)]);
  const seated = { kind: "assignment", managed_term: agent.term, mode: "light", autopilot: 2, mandate, missing: [] };
  expect(first).toMatchObject({ status: 0, records: [{ ...seated, language: "Français" }] });
  const term = first.record.your_term;
  expect(rival).toMatchObject({ status: 0, record: { your_term: term } });
  expect(await w.pane(term).info()).toMatchObject({
    label: "◆ PM MON-CAFÉ",
    tab_id: agent.tab,
    focused: false,
    display_agent: expect.stringContaining("reading session"),
  });

  await w.pane(term).type("a draft");
  expect(await init(w, "--term", agent.term, "--print", "your_term")).toMatchObject({ status: 0, stdout: `${term}\n` });
  expect(await w.panes()).toHaveLength(2);
  expect(await promptsOf(w, term)).toEqual([expect.stringContaining(first.record.path)]);
  expect(await promptsOf(w, agent.term)).toEqual([]);
  expect(await init(w, "--term", term)).toMatchObject({ status: 3, record: { reason: "agent_is_pm" } });

  await w.pane(term).close();
  const again = await init(w, "--term", agent.term);
  expect(again).toMatchObject({ status: 0, record: { ...seated, slug: first.record.slug } });
  expect(await promptsOf(w, again.record.your_term)).toHaveLength(1);
});

test.concurrent("a power PM starts in its notebook, and one stopped by a question is primed by the next run", async () => {
  await using w = await world({ env: { SCRIPTED_WALL: "trust" } });
  const repo = await w.repo("mon café");
  const agent = await w.agent({ cwd: repo.path, env: { SCRIPTED_WALL: "" } });
  const flags = ["--term", agent.term, "--mode", "power", "--backend", "codex", "--slug", "shop", "--", "-m", "big"];
  const walled = await init(w, ...flags);
  expect(walled).toMatchObject({ status: 4, records: [{ dialog: "trust" }] });
  expect(walled.stderr).toContain("sandbox");
  expect(prompts(w.home)).toEqual([]);

  await w.must(["pm-dispatch", "--name", "pm-shop", "--choose", "1"]);
  await until(
    async () => (await w.must(["pm-inspect", "resolve", "--name", "pm-shop", "--print", "activity"])) === "idle",
  );
  expect(await init(w, ...flags)).toMatchObject({ status: 0, record: { your_term: walled.record.term } });
  expect(prompts(w.home)).toHaveLength(1);
  const notebook = join(repo.path, ".herdr-pm");
  const [start] = agentLog(w.home, { event: "start", backend: "codex" });
  expect(start).toMatchObject({ cwd: notebook, args: expect.arrayContaining(["-m", "big"]) });
  expect(existsSync(join(notebook, "GOAL/00-charter.md"))).toBe(true);
});

test.concurrent("a refusal leaves no pane and no assignment", async () => {
  await using w = await world();
  const { agent } = await managed(w, "shop");
  const status = async (...args) => (await init(w, "--term", agent.term, ...args)).status;
  expect(await status("--mandate", `use ghp_${"a1B2".repeat(9)}`)).toBe(3);
  expect(await status("--session", "another")).toBe(3);
  expect([await status("--backend", "vim"), await status("--autopilot", "5")]).toEqual([2, 2]);
  const pause = w.write(join(w.state, "PAUSE"), "");
  expect(await init(w, "--term", agent.term)).toMatchObject({ status: 3, record: { reason: "paused" } });
  await w.must(["rm", pause]);
  expect([slugs(w), (await w.panes()).length]).toEqual([[], 1]);

  await w.must(["agent-spawn", "--name", "pm-shop"]);
  expect(await status()).toBe(3);
  expect([slugs(w), prompts(w.home)]).toEqual([[], []]);
});

test.concurrent("a PM whose screen cannot be read is seated, and nothing is typed to it", async () => {
  await using w = await world();
  const { agent } = await managed(w);
  const { status, record } = await init(w, "--term", agent.term, "--backend", "hermes");
  expect([status, record.reason, (await w.panes()).length]).toEqual([3, "composer_unreadable", 2]);
  expect(prompts(w.home)).toEqual([]);
});

test.concurrent("G1: a suspended PM is not replaced", async () => {
  await using w = await world();
  const { agent } = await managed(w, "shop");
  const { record } = await init(w, "--term", agent.term);
  for (let turn = 0; turn < 3; turn++) await w.run(["restart-guard", "turn-end", "pm-shop", "--restarted"]);
  await w.pane(record.your_term).close();
  expect((await init(w, "--term", agent.term)).status).toBe(3);
  expect(await w.panes()).toHaveLength(1);
});

test.concurrent("a menu and --all offer the agents that are no PM and in no lane", async () => {
  await using w = await world();
  const { repo, agent } = await managed(w, "shop");
  await repo.git("worktree", "add", "-qb", "pm/x", "../x");
  const [second] = await Promise.all([w.agent({ cwd: repo.path }), w.agent({ cwd: "x" })]);
  expect((await init(w, "--list")).records).toHaveLength(3);

  const misused = w.terminal(["herdr-pm-init", "--term", agent.term, "--autopilot", "9"], { cols: 160 });
  expect((await misused.done).status).toBe(2);
  expect((await misused.screen()).match(/--autopilot takes/g)).toHaveLength(1);

  const tty = w.terminal(["herdr-pm-init"], { cols: 160 });
  await until(async () => (await tty.screen()).includes("beside which?"), "the menu");
  expect((await tty.screen()).match(/\d\) claude/g)).toHaveLength(2);
  tty.type("2\r");
  expect((await tty.done).status).toBe(0);
  expect(slugs(w)).toEqual(["shop"]);

  const all = await init(w, "--all");
  expect(all.status).toBe(0);
  expect(all.records.map((one) => one.managed_term).sort()).toEqual([agent.term, second.term].sort());
  expect([slugs(w), (await w.panes()).length]).toEqual([["shop", "shop-2"], 5]);
});

test.concurrent("--monitor nudges a PM once for each mission that ended, and never over a draft", async () => {
  await using w = await world();
  const { agent } = await managed(w);
  const { your_term: term, next_mission: file } = (await init(w, "--term", agent.term)).record;
  const pm = w.pane(term);
  // Counts the monitor's looks, so that the test can wait for some to pass.
  w.write("bin/sleep", '#!/bin/sh\necho >>"$HOME/looks"\nexec /bin/sleep "$@"\n', 0o755);
  w.write("looks", "");
  const looksPass = async () => {
    const from = w.read("looks").length;
    await until(() => w.read("looks").length > from + 3, "three looks");
  };
  const monitor = w.start(["herdr-pm-init", "--monitor", "--interval", "100ms"], { timeoutMs: 170_000 });
  w.write(file, `[[wait ${w.path("go")}]]`);
  await w.must(["pm-dispatch", "--term", agent.term, "--file", file]);
  await looksPass();
  await pm.type("hm");
  await pm.waitFor("hm");
  w.write("go", "");
  await w.must(["pm-await", "--term", agent.term]);
  await looksPass();
  expect(await promptsOf(w, term)).toHaveLength(1);

  await pm.keys("backspace", "backspace");
  await until(() => monitor.records.length > 0, "the nudge");
  await looksPass();
  expect((await promptsOf(w, term)).slice(1)).toEqual([expect.stringContaining(file)]);
  monitor.kill("SIGTERM");
  expect(await monitor.done).toMatchObject({ status: 0, records: [{ result: "sent", term }] });
});

test("wrong usage is exit 2", async () => {
  await using w = await world({ server: false, agents: () => {} });
  const lines = [
    "",
    "api",
    "--dryrun",
    "--term",
    "--term=",
    "--all=yes",
    "--term a --term b",
    "--all --slug x",
    "--list --monitor",
    "--all --interval 5s",
    "--monitor --interval 5",
    "--monitor --mode power",
  ];
  for (const line of lines) {
    expect([line, (await init(w, ...line.split(" ").filter(Boolean))).status]).toEqual([line, 2]);
  }
});
