// The world's own promises: nothing leads out of it, nothing outlives it, and each fault does what it says.
import { expect, setDefaultTimeout, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { exchange } from "../herdr/wire";
import { until, world } from "../world";
import { processesOf } from "./reaper";

setDefaultTimeout(120_000);

const WORLD = JSON.stringify(join(import.meta.dir, "../world.ts"));
const bare = { standIn: true, agents: () => {} };
/** A request as a binary sends it, which faults apply to. */
const ask = (w, method, params = {}, timeoutMs = 60_000) => exchange(w.socket, { id: "1", method, params }, timeoutMs);

test.concurrent("a world made inside a pane inherits nothing, and is cleaned up after a kill -9 of its test", async () => {
  await using outer = await world(bare);
  const script = `const w = await (await import(${WORLD})).world({ agents() {} });
    await w.shell();
    console.log(JSON.stringify({ home: w.home, env: (await w.run(["env"])).stdout }));
    await Bun.sleep(600_000);`;
  const env = { HERDR_BIN: "stand-in", HERDR_SOCKET_PATH: outer.socket, ANTHROPIC_API_KEY: "not-a-key" };
  const job = outer.start([process.execPath, "-e", script], { env });
  const inner = await until(
    () => job.records[0],
    () => job.stderr,
  );
  expect(inner.env).not.toContain(outer.home);
  expect(inner.env).not.toContain("not-a-key");
  expect(await outer.panes()).toEqual([]);
  expect(processesOf(inner.home)).toHaveLength(2);
  job.kill("SIGKILL");
  await until(() => !existsSync(inner.home));
  expect(processesOf(inner.home)).toEqual([]);
});

test.concurrent("disposal ends a server that a script started", async () => {
  const w = await world({ server: false, agents: () => {} });
  await w.sh("nohup herdr --session fleet server >/dev/null 2>&1 &");
  const pid = await w.serverPid("fleet");
  expect(processesOf(w.home)).toContain(pid);
  await w[Symbol.asyncDispose]();
  expect([processesOf(w.home), existsSync(w.home)]).toEqual([[], false]);
});

test.concurrent("a reply can be garbled, dropped, replaced, patched or withheld", async () => {
  await using w = await world(bare);
  await w.shell();
  await w.faults.garble("ping", { skip: 1, times: 1 });
  expect((await ask(w, "ping")).result.version).toBe("0.8.2");
  await expect(ask(w, "ping")).rejects.toThrow("garbage");
  await w.faults.version("0.7.1");
  expect((await ask(w, "ping")).result.version).toBe("0.7.1");

  await w.faults.drop("workspace.create", { after: true });
  await expect(ask(w, "workspace.create")).rejects.toThrow('answered with ""');
  await w.faults.override("pane.list", { patch: { panes: { cwd: null } } });
  expect((await ask(w, "pane.list")).result.panes).toMatchObject([{ cwd: null }, { pane_id: "w2:p1", cwd: null }]);
  await w.faults.override("pane.get|pane.close", { error: { code: "nope", message: "" }, match: "w1:" });
  expect((await ask(w, "pane.close", { pane_id: "w1:p1" })).error.code).toBe("nope");
  expect((await ask(w, "pane.get", { pane_id: "w2:p1" })).result.pane.pane_id).toBe("w2:p1");
  await w.faults.hang("*");
  await expect(ask(w, "agent.list", {}, 200)).rejects.toThrow("No answer");
  await w.faults.clear();
  expect((await ask(w, "pane.list")).result.panes[0].cwd).toBe(w.home);
  expect((await w.faults.writes()).map(({ method }) => method)).toEqual(["workspace.create", "pane.close"]);
});

test.concurrent.each([
  ["before", 0],
  ["after", 1],
])("a request can be held %s it takes effect", async (when, panesWhileHeld) => {
  await using w = await world(bare);
  const hold = await w.faults.hold("workspace.create", { when });
  const reply = ask(w, "workspace.create", { label: "held" });
  expect((await hold.reached()).params).toEqual({ label: "held" });
  expect(await w.panes()).toHaveLength(panesWhileHeld);
  await hold.release();
  expect((await reply).result.workspace.label).toBe("held");
  expect(await w.panes()).toHaveLength(1);
});

test.concurrent("an agent's Enters can be eaten, its status forced, its terminal handed off and its death hidden", async () => {
  await using w = await world({ standIn: true });
  const agent = await w.agent();
  const [term, pid] = [agent.term, await agent.pid()];
  await w.faults.eatEnters(1);
  await agent.submit("a\rb");
  await agent.keys("enter");
  expect(await w.faults.input(agent)).toEndWith("\x1b[200~a\rb\x1b[201~\r");

  await w.faults.forceStatus(agent, "blocked");
  expect(await agent.status()).toBe("blocked");
  await w.faults.handoff({ blindMs: 600_000, status: "working" });
  expect([(await w.call("agent.list")).agents, await agent.status()]).toEqual([[], "working"]);
  await w.faults.clear();
  expect(agent.term).not.toBe(term);
  expect(await agent.pid()).toBe(pid);

  const control = await w.agent();
  await w.faults.keepListed(agent);
  for (const each of [agent, control]) process.kill(await each.pid(), "SIGKILL");
  await control.waitStatus("unknown");
  expect((await w.call("agent.list")).agents).toMatchObject([{ terminal_id: agent.term, agent: "claude" }]);
});
