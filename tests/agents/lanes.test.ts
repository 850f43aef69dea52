// The launcher and the prune, with the real agents: their own helper processes must not keep a lane, and their drafts must.
import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { lanesIn } from "../support/lanes";
import { realWorld } from "../support/real-agents";
import { until } from "../support/world";

test.each(["claude", "codex", "pi"])(
  "a lane of %s is kept for its draft, and pruned once it rests",
  async (backend) => {
    await using w = await realWorld();
    const lanes = await lanesIn(w, "repo");
    w.write("mission.md", "Say that it is done.\n");
    const line = `agent-spawn --branch pm/a --backend ${backend} --name a --trust | pm-dispatch - --file ~/mission.md | pm-await -`;
    const { status, record } = await w.sh(line, { cwd: lanes.path, timeoutMs: 150_000 });
    expect(status).toBe(0);
    await lanes.sh(`(cd '${record.path}'; put work 1); squash a`);

    const agent = w.pane(record);
    const verdict = async () => (await lanes.reconcile(["--prune", "--dry-run"])).record;
    await until(async () => (await verdict()).activity === "idle", "the agent to rest");
    await agent.type("zq");
    await agent.waitFor("zq");
    expect(await verdict()).toMatchObject({ reason: "draft", mission: { result: "marker" } });
    await agent.keys("backspace", "backspace");
    await until(async () => (await verdict()).reason !== "draft", "the draft to go");
    expect((await lanes.reconcile(["--prune"])).record).toMatchObject({ result: "pruned", closed: [record.term] });
    expect(existsSync(record.path)).toBe(false);
    expect(await w.must(["agent-spawn", "--list", "--print", "name"])).toBe("");
  },
  300_000,
);

test.each(["claude", "codex", "pi"])(
  "the launcher primes a PM that is %s, once",
  async (backend) => {
    await using w = await realWorld();
    const repo = await w.repo();
    const { record: managed } = await w.run(["agent-spawn", "--backend", "pi"], { cwd: repo.path });
    const init = ["herdr-pm-init", "--term", managed.term, "--backend", backend, "--mode", "power", "--trust"];
    const first = await w.run(init, { timeoutMs: 150_000 });
    expect(first).toMatchObject({ status: 0, record: { pm_state: "live" } });
    expect(await w.run(init)).toMatchObject({ status: 0, record: { your_term: first.record.your_term } });
    await until(() => w.model.prompts().length > 0, "the priming to reach the model");
    expect(w.model.prompts()).toEqual([expect.stringContaining(first.record.path)]);
  },
  300_000,
);
