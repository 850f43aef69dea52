import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { realHerdrOnly, until, world } from "../support/world";

const KEY = `AKIA${"A1".repeat(8)}`;

test.concurrent("a status expires, sticks and is cleared", async () => {
  await using w = await world();
  const [agent, other] = await Promise.all([w.agent(), w.shell()]);
  const status = (...args: string[]) => w.run(["pm-status", "--term", agent.term, ...args]);
  const shown = async () => (await agent.info()).display_agent;

  expect((await status("--text", " läuft: parser ")).record).toMatchObject({
    custom_status: "läuft: parser",
    ttl_ms: 2_700_000,
  });
  expect(await shown()).toBe("läuft: parser");
  expect((await status("--text", "other", "--dry-run")).record.result).toBe("would_set");
  expect((await status("--clear", "--dry-run")).record.result).toBe("would_clear");
  expect(await shown()).toBe("läuft: parser");

  // The sticky one must outlast the timed one that it replaced.
  await status("--text", "brief", "--ttl", "1s");
  expect((await status("--text", "awaiting you", "--sticky")).record.ttl_ms).toBeNull();
  expect((await w.run(["pm-status", "--term", other.term, "--text", "brief", "--ttl", "1s"])).status).toBe(0);
  await until(async () => (await other.info()).display_agent === undefined, "the status to expire");
  expect(await shown()).toBe("awaiting you");

  expect((await status("--clear")).record).toMatchObject({ result: "cleared", custom_status: null });
  await w.call("pane.report_metadata", { pane_id: agent.pane, source: "user:other", display_agent: "theirs" });
  await status("--text", "ours", "--ttl", "0");
  expect((await status("--clear")).record.custom_status).toBe("theirs");
});

test.skipIf(realHerdrOnly)("the default sidebar of an attached client draws the status", async () => {
  await using w = await world();
  const agent = await w.agent();
  const client = w.attach({ cols: 140, rows: 30 });
  const sidebar = () => client.screen().replace(/^(.{25}).*$/gm, "$1");
  const status = (...args: string[]) => w.run(["pm-status", "--term", agent.term, ...args]);

  expect((await status("--text", "lane 2/3 merging: 22ch")).stderr).toBe("");
  await until(() => sidebar().includes("lane 2/3 merging: 22ch"), "the status in the sidebar");
  expect((await status("--text", "abcdefghijklmnopqrstuvwx")).stderr).toContain("22 columns");
  await until(() => sidebar().includes("abcdefghijklmnopqrstu…"), "the cut status in the sidebar");
  await status("--clear");
  await until(() => sidebar().includes("claude"), "the agent's name in the sidebar");
});

test.skipIf(realHerdrOnly)("a sidebar of 28 columns draws all 24 characters", async () => {
  await using w = await world({ config: "[ui]\nsidebar_width = 28" });
  const { term } = await w.agent();
  const client = w.attach({ cols: 140, rows: 30 });
  await w.must(["pm-status", "--term", term, "--text", "abcdefghijklmnopqrstuvwx"]);
  expect(await until(() => /abcdef\S*?(?=│)/.exec(client.screen())?.[0], "the status")).toBe(
    "abcdefghijklmnopqrstuvwx",
  );
});

test.concurrent("with no target it acts on the caller's own pane, also after a move, and fails outside one", async () => {
  await using w = await world();
  const focused = await w.shell();
  const own = await w.shell({ beside: focused });
  await own.move();
  await own.submit("pm-status label --text '◆ PM CAFÉ' && pm-status --text mine");
  await own.waitFor("Showing");
  expect(await own.info()).toMatchObject({ label: "◆ PM CAFÉ", display_agent: "mine" });

  const outside = await w.run(["pm-status", "--text", "stray"]);
  expect([outside.status, outside.record.reason]).toEqual([2, "not_in_pane"]);
  expect((await focused.info()).display_agent).toBeUndefined();
});

test.concurrent("T1: the caller's pane id is not used on another server", async () => {
  await using w = await world();
  const own = await w.shell();
  await w.startServer({ session: "other" });
  const { root_pane } = await w.callAt(w.socketOf("other"), "workspace.create");
  expect(root_pane.pane_id).toBe(own.pane);
  const env = { HERDR_PANE_ID: own.pane, HERDR_SOCKET_PATH: w.socket };

  const label = (...args: string[]) =>
    w.run(["pm-status", "label", "--herdr-session", "other", "--text", "x", ...args], { env });
  expect((await label()).record.reason).toBe("not_in_pane");
  expect((await label("--term", root_pane.terminal_id)).status).toBe(0);
  expect((await own.info()).label).toBeUndefined();
});

test.concurrent("a piped record is carried through, and its dead agent's shell is left alone", async () => {
  await using w = await world();
  const agent = await w.agent();
  const { record } = await w.run(["pm-inspect", "resolve", "--term", agent.term]);
  const label = (text: string) =>
    w.run(["pm-status", "label", "-", "--text", text], { stdin: JSON.stringify({ ...record, mine: 7 }) });
  expect((await label("first")).record).toMatchObject({ ok: true, label: "first", mine: 7, process: record.process });

  await agent.submit("[[exit 0]]");
  await until(() => !w.processes().includes(record.process.pid), "the agent to end");
  expect((await label("second")).status).toBe(6);
  expect((await agent.info()).label).toBe("first");
});

test.concurrent("bad text and secrets reach nothing, and herdr's ok is not taken on trust", async () => {
  await using w = await world({ standIn: true });
  const { term } = await w.shell();
  for (const [status, ...args] of [
    [3, "--term", term, "--text", KEY],
    [3, "label", "--term", term, "--text", KEY],
    [3, "notify", "--title", "x", "--body", `use ${KEY}`],
    [3, "--term", term, "--session", "other", "--text", "x"],
    [2, "--term", term, "--text", "x".repeat(25)],
    [2, "--term", term, "--text", "x", "--ttl", "25h"],
    [2, "--term", term, "--text", "x", "--clear"],
    [2, "--term", term],
    [2, "notify", "--title", " "],
    [2, "puase"],
    [6, "--term", "term_none", "--text", "x"],
  ] as [number, ...string[]][]) {
    const result = await w.run(["pm-status", ...args]);
    expect([args, result.status]).toEqual([args, status]);
    expect(result.stdout + result.stderr).not.toContain(KEY);
  }
  expect(await w.faults.writes()).toEqual([]);

  await w.faults.override("pane.report_metadata|pane.rename", { result: { type: "ok" } });
  for (const verb of [[], ["label"]]) {
    expect((await w.run(["pm-status", ...verb, "--term", term, "--text", "x"])).record.reason).toBe("not_shown");
  }
});

test.concurrent.each([
  ["", { shown: false, reason: "disabled", message: expect.stringContaining("[ui.toast]") }],
  ['[ui.toast]\ndelivery = "herdr"', { shown: true, reason: "shown" }],
])("notify says whether the toast was shown, with the config %j", async (config, outcome) => {
  await using w = await world({ config });
  const notify = ["pm-status", "notify", "--title", "PM API: ready", "--sound", "request", "--position", "top-left"];
  expect((await w.run([...notify, "--dry-run"])).record.result).toBe("would_show");
  expect(await w.run(notify)).toMatchObject({ status: 0, record: { type: "notification_show", ...outcome } });
});

test.concurrent("pause stops a dispatch until unpause, and a status can still be set", async () => {
  await using w = await world();
  const { term } = await w.agent();
  const result = (...args: string[]) => w.must(["pm-status", ...args, "--print", "result"]);
  const send = () => w.run(["pm-dispatch", "--term", term, "--text", "hello"]);

  expect(await result("pause", "--dry-run")).toBe("would_pause");
  expect(existsSync(`${w.state}/PAUSE`)).toBe(false);
  expect([await result("pause"), await result("pause")]).toEqual(["paused", "already_paused"]);
  expect(await result("unpause", "--dry-run")).toBe("would_unpause");
  expect((await send()).record.reason).toBe("paused");
  expect(await result("--term", term, "--text", "paused by human")).toBe("set");
  expect([await result("unpause"), await result("unpause")]).toEqual(["unpaused", "not_paused"]);
  expect((await send()).status).toBe(0);
});
