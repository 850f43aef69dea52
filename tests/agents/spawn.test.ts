// agent-spawn with the real Claude Code, Codex and pi.
import { describe, expect, setDefaultTimeout, test } from "bun:test";
import { existsSync } from "node:fs";
import { type RealWorld, realWorld } from "../support/real-agents";
import { stored } from "../support/stored";
import { until } from "../support/world";

setDefaultTimeout(240_000);

const spawn = async (w: RealWorld, ...args: string[]) => (await w.run(["agent-spawn", ...args])).record;

/** Submits at once, with no second Enter, so it also shows that the agent could take input. */
async function say(w: RealWorld, agent: any, text: string): Promise<void> {
  await w.pane(agent).submit(text);
  await until(() => w.model.prompts().at(-1)?.includes(text), `the model to get "${text}"`);
}

async function kill(w: RealWorld, agent: any): Promise<void> {
  process.kill(-agent.process.pid, "SIGKILL");
  await until(() => !w.processes().includes(agent.process.pid));
}

describe.each([
  ["claude", "/clear"],
  ["codex", "/clear"],
  ["pi", "/new"],
])("%s", (backend, clear) => {
  test("takes input at once, and resumes its last conversation with no integration", async () => {
    await using w = await realWorld({ integration: false });
    await w.repo();
    const unprompted = await spawn(w, "--name", "api", "--backend", backend, "--cwd", "repo");
    expect(unprompted).toMatchObject({ ok: true, result: "started" });
    await kill(w, unprompted);

    const first = await spawn(w, "--resume", "api");
    expect(first).toMatchObject({ ok: true, result: "started_afresh" });
    await say(w, first, "alpha");
    const old = await until(() => stored(w).prompted && stored(w).session);
    await w.must(["pm-dispatch", "--name", "api", "--text", clear, "--wait", "30s"]);
    await w.must(["pm-dispatch", "--name", "api", "--text", "beta", "--wait", "30s"]);
    await until(() => stored(w).session !== old && w.read(stored(w).transcript).includes('"assistant"'));
    const { session } = stored(w);
    await kill(w, first);

    const again = await spawn(w, "--resume", "api");
    expect(again).toMatchObject({ ok: true, result: "resumed", session });
    await say(w, again, "gamma");
    const history = w.model.prompts().join(" ");
    expect([history.includes("alpha"), history.includes("beta")]).toEqual([false, true]);
  });
});

describe.each(["claude", "codex"])("%s", (backend) => {
  test("S1: a trust question is reported, and --trust accepts it", async () => {
    await using w = await realWorld({ trusted: [] });
    await w.repo();
    const line = ["--backend", backend, "--cwd", "repo"];
    const wall = await spawn(w, ...line);
    expect(wall).toMatchObject({ exit: 4, dialog: "trust" });
    await w.pane(wall).close();
    const agent = await spawn(w, ...line, "--trust");
    expect(agent).toMatchObject({ ok: true, trust_accepted: true });
    await say(w, agent, "alpha");
  });

  test("S4: a conversation that is gone fails the resume", async () => {
    await using w = await realWorld();
    const agent = await spawn(w, "--backend", backend, "--name", "api");
    await kill(w, agent);
    const lost = { ...stored(w), session: crypto.randomUUID(), transcript: null, prompted: true };
    w.write(`${w.state}/.drover/agents/api.json`, JSON.stringify(lost));
    const failed = await spawn(w, "--resume", "api");
    expect(failed).toMatchObject({ reason: "agent_exited", screen: expect.stringMatching(/No (conversation|saved)/) });
  });
});

test("Codex's hook review is reported, even with --trust", async () => {
  await using w = await realWorld({ integration: "unreviewed" });
  expect(await spawn(w, "--backend", "codex", "--trust")).toMatchObject({ exit: 4, dialog: "hooks" });
});

test("two Codex panes keep their own sessions", async () => {
  await using w = await realWorld();
  const agents = await Promise.all([1, 2].map(() => spawn(w, "--backend", "codex")));
  for (const agent of agents) await say(w, agent, `hello ${agent.term}`);
  const sessions = await Promise.all(agents.map((agent) => until(() => w.pane(agent).session())));
  expect(new Set(sessions).size).toBe(2);
});

test("S2, S4: Claude Code gets a long prompt, the user's settings and the hook, and saves its transcript", async () => {
  await using w = await realWorld({ env: { CLAUDE_CODE_CHILD_SESSION: "1" } });
  w.write("conf/key.txt", "hidden words");
  const hooks = { Stop: [{ hooks: [{ type: "command", command: "touch ~/mine" }] }] };
  w.write("conf/settings.json", JSON.stringify({ hooks, permissions: { deny: ["Read(/key.txt)"] } }));
  const args = ["--settings", "conf/settings.json", "--append-system-prompt", "It's long.\n".repeat(1000)];
  const agent = await spawn(w, "--name", "api", "--hook", "touch ~/hooked", "--", ...args);
  await say(w, agent, "[[run cat conf/key.txt]]");
  await until(() => ["mine", "hooked"].every((file) => existsSync(w.path(file))));
  const transcript = await until(() => w.read(stored(w).transcript).match(/.*"tool_result".*/)?.[0]);
  expect(transcript).toContain("denied");
  expect(await w.pane(agent).session()).toBe(agent.session);
});

test("Codex commits in a lane exactly when it gets no sandbox warning", async () => {
  await using w = await realWorld();
  const repo = await w.repo();
  const ways = [[], ["--full-access"], ["--", "--sandbox", "danger-full-access"]];
  for (const [index, way] of ways.entries()) {
    const agent = await spawn(w, "--cwd", repo.path, "--branch", `pm/${index}`, "--backend", "codex", ...way);
    await say(w, agent, "[[run git commit --allow-empty -m Work]] [[say finished]]");
    await w.pane(agent).waitFor("• finished");
    const committed = (await w.git(agent.path, "log", "-1", "--format=%s")) === "Work";
    expect([committed, agent.warnings.length]).toEqual(index === 0 ? [false, 1] : [true, 0]);
  }
});

test("a Codex that outlives its killed launcher is named, and the hint frees its conversation", async () => {
  await using w = await realWorld();
  w.write("m.md", "[[say Seventeen.]]");
  const { record } = await w.sh("agent-spawn --name api --backend codex | pm-dispatch - --file m.md | pm-await -");
  process.kill(record.process.pid, "SIGKILL");
  await w.until(() => !w.processes().includes(record.process.pid), "the launcher to die");

  const refused = await w.run(["agent-spawn", "--resume", "api"]);
  expect(refused).toMatchObject({ status: 3, record: { reason: "agent_not_foreground" } });
  expect(await w.panes()).toHaveLength(1);
  expect((await w.sh(refused.record.hint)).status).toBe(0);
  const resumed = await w.run(["agent-spawn", "--resume", "api"]);
  expect(resumed.record).toMatchObject({ result: "resumed", session: record.session });
});

test.each(["claude", "codex"])("%s --worktree is resumed in that worktree, and makes no other", async (backend) => {
  await using w = await realWorld();
  const repo = await w.repo();
  const flags = ["--backend", backend, "--cwd", repo.path, "--trust"];
  const access = backend === "claude" ? "--allowedTools=Bash" : "--yolo";
  const first = await spawn(w, "--name", "api", ...flags, "--", access, "--worktree");
  w.write("m.md", "[[run echo here >> seen]]");
  const mission = "pm-dispatch --name api --file m.md --wait 30s | pm-await -";
  expect((await w.sh(mission)).status).toBe(0);
  const worktrees = await repo.git("worktree", "list");
  const [, own] = worktrees.split("\n").map((row) => row.split(" ")[0]);
  await w.pane(first).close();
  expect(await spawn(w, "--resume", "api")).toMatchObject({ ok: true, result: "resumed" });
  expect((await w.sh(mission)).status).toBe(0);
  expect(w.read(`${own}/seen`)).toBe("here\nhere\n");
  expect(await repo.git("worktree", "list")).toBe(worktrees);
});
