import { expect, test } from "bun:test";
import { statSync, utimesSync } from "node:fs";
import { type PaneHandle, until, type World, world } from "../support/world";

const TOKEN = `ghp_${"a1B2".repeat(9)}`;

const inspect = (w: World, ...args: string[]) => w.run(["pm-inspect", ...args]);

async function said(w: World, agent: PaneHandle) {
  return (await inspect(w, "tail", "--term", agent.term)).record.turns?.map(({ text }: { text: string }) => text);
}

async function say(w: World, agent: PaneHandle, words: string) {
  await agent.submit(`[[say ${words}]]`);
  await until(async () => (await said(w, agent)).at(-1) === words, `the reply ${words}`);
}

test.concurrent("list puts whoever needs a person first, with each one's mission", async () => {
  await using w = await world();
  const missions = {
    done: "",
    working: "[[wait /never]]",
    silent: "[[silent]]",
    quitter: "[[giveup no]]",
    gate: "[[ask Which one?|A|B]]",
  };
  const seat = async ([label, script]: [string, string]) => {
    const { term } = await w.agent({ label });
    await w
      .must(["pm-dispatch", "--term", term, "--file", w.write(`${label}.md`, `\n# Task é ${label}\n${script}`)])
      .catch(() => {});
  };
  await Promise.all([w.shell(), ...Object.entries(missions).map(seat)]);

  const rows = async () =>
    (await inspect(w, "list")).records.map(
      (one) => `${one.label} ${one.attention} ${one.activity} ${one.mission.result}`,
    );
  const expected = [
    "gate blocked blocked open",
    "quitter gave_up idle gave_up",
    "silent no_marker idle open",
    "working null working open",
    "done null idle marker",
  ];
  await until(
    async () => Bun.deepEquals(await rows(), expected),
    async () => `${expected}, not ${await rows()}`,
  );

  const { status, record } = await inspect(w, "list");
  expect([status, record]).toMatchObject([
    0,
    { question: expect.stringContaining("Which one?"), mission: { title: "Task é gate" } },
  ]);
  const tty = w.terminal(["pm-inspect", "list"], { cols: 160 });
  await tty.done;
  expect(tty.screen()).toMatch(/STATE.*\nblocked +gate +claude +term_.*Task é gate \(sent \d+[sm] ago\) .*Which one/);
});

test.concurrent("list sees a mission end with no wait, in a conversation that the journal does not know", async () => {
  await using w = await world();
  const agent = await w.agent();
  await w.must(["pm-dispatch", "--term", agent.term, "--file", w.write("m.md", "[[silent]]")]);
  const job = w.start(["pm-inspect", "list", "--watch", "--interval", "200ms"]);
  const { mission, session } = await until(
    () => job.records.find(({ attention }) => attention === "no_marker"),
    "rest",
  );
  await agent.submit("/clear");
  await until(() => job.records.at(-1).session !== session, "a new session");
  await agent.submit(`[[say ${mission.marker}]]`);
  await until(() => job.records.at(-1).mission.result === "marker", "the marker");
  expect((await inspect(w, "list")).record).toMatchObject({ attention: null, mission: { result: "marker" } });
});

test.concurrent("an agent whose transcript cannot be read hides no other", async () => {
  await using w = await world();
  const [sound, broken] = await Promise.all([w.agent(), w.agent()]);
  await say(w, broken, "hello");
  await broken.waitFor(/ for \d+s/);
  const { path } = (await inspect(w, "tail", "--term", broken.term)).record;
  await w.must(["sh", "-c", 'rm "$1" && mkdir "$1" && touch "$1/x"', "sh", path]);
  expect((await inspect(w, "list")).records).toMatchObject([
    { term: broken.term, attention: "unreadable", warnings: [expect.stringContaining("EISDIR")] },
    { term: sound.term, attention: null },
  ]);
});

test.concurrent("list --watch prints each change once, and outlives a restart", async () => {
  await using w = await world({ config: "[session]\nresume_agents_on_restore = false" });
  const agent = await w.agent();
  const argv = ["pm-inspect", "list", "--watch", "--interval", "200ms"];
  const [job, tty] = [w.start(argv), w.terminal(argv, { cols: 160 })];
  await until(() => job.records.length > 0 && tty.screen().includes("idle"), "the first look");
  await agent.type("half a thou");
  await until(
    () => job.records.at(-1).composer === "half a thou" && /^draft.*half a thou/m.test(tty.screen()),
    "the draft",
  );
  expect(tty.screen()).not.toContain("idle");

  await w.stopServer();
  await until(
    () => job.records.at(-1).ok === false && tty.screen().includes("No herdr server"),
    () => `the fault:\n${job.stdout}${tty.screen()}`,
  );
  await w.startServer();
  await until(() => tty.screen().includes("No agent is running"), "an empty table");
  await until(
    () => job.records.some(({ result, term }) => result === "gone" && term === agent.term),
    "the agent's end",
  );
  expect(job.records.filter((one, at) => Bun.deepEquals(one, job.records[at - 1]))).toEqual([]);
});

test.concurrent("list --watch outlives the error that herdr gives while it shuts down", async () => {
  await using w = await world({ standIn: true });
  const { term } = await w.agent();
  await w.faults.override("pane.list", { error: { code: "server_unavailable", message: "shutting down" }, times: 4 });
  const job = w.start(["pm-inspect", "list", "--watch", "--interval", "100ms"]);
  await until(() => job.records.at(-1).ok, "a look that succeeds");
  expect(job.records.slice(0, 2)).toMatchObject([{ ok: false }, { term }]);
});

test.concurrent("resolve proves the agent, and still describes a pane that fails the proof", async () => {
  await using w = await world();
  const [agent, shell] = await Promise.all([w.agent({ label: "api" }), w.shell()]);
  const session = (await agent.session()) as string;
  await agent.move();
  const resolve = (...args: string[]) => inspect(w, "resolve", ...args);
  const place = { term: agent.term, pane: agent.pane, tab: agent.tab, workspace: agent.workspace, session };

  expect((await resolve("--term", agent.term)).record).toMatchObject({
    ...place,
    label: "api",
    resolved_by: "terminal",
    session_match: null,
  });
  expect((await resolve("--term", "term_old", "--session", session)).record).toMatchObject({
    ...place,
    resolved_by: "session",
    session_match: true,
  });
  expect((await w.run(["pm-inspect", "resolve"], { env: { HERDR_PANE_ID: agent.pane } })).record).toMatchObject(place);
  expect(await resolve("--term", agent.term, "--session", "other")).toMatchObject({
    status: 3,
    record: { ...place, reason: "session_mismatch", session_match: false, expected: "other", found: session },
  });
  expect(await resolve("--term", shell.term)).toMatchObject({
    status: 6,
    record: { reason: "no_agent", pane: shell.pane, backend: null },
  });
  expect((await resolve("--term", "term_old")).record.reason).toBe("target_gone");
  expect((await resolve("--term", agent.term, "--herdr-session", "down")).record.reason).toBe("server_down");
});

test.concurrent("D5: a dead agent that herdr still lists is not in the fleet, but its last words can be read", async () => {
  await using w = await world({ standIn: true });
  const { record } = await w.run(["agent-spawn", "--name", "api"]);
  const agent = w.pane(record);
  await say(w, agent, "last words");
  await w.faults.keepListed(await agent.id());
  process.kill(record.process.pid, "SIGKILL");
  await until(async () => (await inspect(w, "resolve", "--name", "api")).status === 6, "the agent to be gone");

  expect((await agent.info()).agent).toBe("claude");
  expect(await inspect(w, "list")).toMatchObject({ status: 0, stdout: "" });
  expect((await inspect(w, "diagnose", "--name", "api")).record).toMatchObject({
    activity: null,
    absence: expect.stringContaining("bash"),
  });
  await agent.close();
  expect((await inspect(w, "tail", "--name", "api", "--n", "1")).record).toMatchObject({
    live: false,
    turns: [{ text: "last words" }],
  });
});

test.concurrent("no verb writes to herdr or scrolls the agent", async () => {
  await using w = await world({ standIn: true });
  const agent = await w.shell();
  // herdr scrolls only an agent that takes mouse reports, as the real ones do.
  await agent.submit("printf '\\033[?1000h'; claude");
  await agent.waitFor("❯");
  await agent.submit("[[rows 70]] [[say bottom]]");
  await until(async () => (await said(w, agent)).at(-1).endsWith("bottom"), "the reply");
  await agent.waitStatus("idle", "done");
  const before = await w.faults.input(agent.pane);

  for (const source of ["recent-unwrapped", "recent", "visible", "detection"]) {
    expect((await inspect(w, "read", "--term", agent.term, "--source", source, "--lines", "500")).stdout).toContain(
      "bottom",
    );
  }
  for (const verb of ["resolve", "diagnose"]) expect((await inspect(w, verb, "--term", agent.term)).status).toBe(0);
  expect((await inspect(w, "list")).status).toBe(0);
  expect(await w.faults.input(agent.pane)).toBe(before);
  expect(await w.faults.writes()).toEqual([]);

  await w.call("pane.read", { pane_id: agent.pane, source: "recent", lines: 500 });
  expect(await w.faults.input(agent.pane)).not.toBe(before);
});

test.concurrent("read gives the last lines of a plain shell as text", async () => {
  await using w = await world();
  const shell = await w.shell();
  const read = (...args: string[]) => w.must(["pm-inspect", "read", "--term", shell.term, ...args]);
  await shell.submit("echo hé");
  await shell.waitFor(/^hé\n\$/m);
  expect(await read("--lines", "2")).toBe("hé\n$");

  await shell.submit("seq 300; printf '%0200d\\nTASK_DONE_ab12cd34ef56\\n' 7");
  await shell.waitFor(/^TASK_DONE\w+\n\$/m);
  const lines = (await read()).split("\n");
  expect([lines.length, lines[0], ...lines.slice(-3)]).toEqual([
    120,
    "184",
    "7".padStart(200, "0"),
    "TASK_DONE_ab12cd34ef56",
    "$",
  ]);
  expect(await read("--source", "visible")).not.toContain("184");
  expect(JSON.parse(await read("--json", "--lines", "1"))).toMatchObject({ text: "$", term: shell.term });
  expect(await inspect(w, "read", "--term", "term_none")).toMatchObject({ status: 6, stdout: "" });
});

test.concurrent.each([
  ["claude", "/clear", [], "1"],
  ["claude", "/clear", [], "0"],
  ["codex", "/clear", ["--no-daemon"], "1"],
  ["pi", "/new", [], "1"],
])("tail follows %s after %s, never its neighbour (%j, integration %s)", async (backend, clear, args, integration) => {
  await using w = await world({ env: { SCRIPTED_INTEGRATION: integration } });
  await w.repo("my café");
  const seat = () => w.agent({ backend, args, cwd: "my café" });
  const [agent, neighbour] = await Promise.all([seat(), seat()]);
  await say(w, neighbour, "theirs");
  expect((await said(w, agent)) ?? []).toEqual([]);
  await say(w, agent, "before");

  await agent.submit(clear);
  await until(async () => !(await agent.screen()).includes("before"), "a clear screen");
  await say(w, agent, "after");
  await say(w, neighbour, "newest");
  expect((await said(w, agent)).filter((text: string) => text !== clear)).toEqual(["[[say after]]", "after"]);
  const { turns } = (await inspect(w, "tail", "--term", neighbour.term, "--n", "2", "--chars", "6")).record;
  expect(turns).toMatchObject([
    { role: "user", text: "[[say…" },
    { role: "assistant", text: "newest" },
  ]);
});

test.concurrent("tail says why it has no transcript", async () => {
  await using w = await world({ env: { SCRIPTED_INTEGRATION: "0" } });
  const panes = await Promise.all([w.agent({ backend: "pi" }), w.agent({ backend: "hermes" }), w.shell()]);
  const results = await Promise.all(panes.map(({ term }) => inspect(w, "tail", "--term", term)));
  expect(results.map(({ record }) => record)).toMatchObject([
    { reason: "no_transcript", hint: "herdr integration install pi" },
    { reason: "no_transcript", hint: expect.stringContaining("pm-inspect read") },
    { reason: "no_agent" },
  ]);
});

test.concurrent("diagnose joins herdr, the screen, the context and git", async () => {
  await using w = await world();
  const repo = await w.repo("my café");
  await repo.git("branch", "base");
  await repo.git("branch", "--set-upstream-to", "base");
  await repo.git("config", "status.showUntrackedFiles", "no");
  await repo.git("config", "color.ui", "always");
  await repo.commit({ "a.txt": "a" }, "Add a");
  w.write("my café/né.txt", "");
  const [agent, shell] = await Promise.all([w.agent({ backend: "codex", cwd: "my café" }), w.shell()]);
  await say(w, agent, "hello");
  utimesSync(`${repo.path}/a.txt`, 1, 1);
  const index = statSync(`${repo.path}/.git/index`).ino;

  const diagnose = async (...args: string[]) => (await inspect(w, "diagnose", "--term", ...args)).record;
  const record = await until(() => diagnose(agent.term).then((one) => one.context.tokens && one), "the token count");
  expect(record).toMatchObject({
    context: { percent: 0, tokens: 1005, window: 258_400, source: "transcript" },
    git: { head: "main", ahead: 1, behind: 0, status: ["## main...base [ahead 1]", "?? né.txt"], errors: {} },
    herdr: {
      resolved: { terminal_id: agent.term },
      agent: { type: "agent_info" },
      explain: { type: "agent_explain" },
      layout: { type: "pane_layout" },
    },
    tail: expect.arrayContaining(["• hello"]),
  });
  expect(record.git.log[0]).toMatch(/^\w+ Add a$/);
  expect(statSync(`${repo.path}/.git/index`).ino).toBe(index);

  expect(await diagnose(shell.term)).toMatchObject({
    ok: true,
    git: null,
    herdr: { agent: { error: { code: "agent_not_found" } } },
  });
  expect((await diagnose(shell.term, "--repo", "nowhere")).git).toMatchObject({
    status: null,
    errors: { status: expect.stringContaining("nowhere") },
  });
});

test.concurrent("secrets are masked in all that is printed, also where a screen wraps or a limit cuts them", async () => {
  await using w = await world();
  const agent = await w.agent();
  const file = w.write("m.md", `# ${"x".repeat(62)} ${TOKEN}\n[[say ${TOKEN} ${"y".repeat(60)}=${TOKEN}]]`);
  await w.must(["pm-dispatch", "--term", agent.term, "--file", file, "--allow-secret"]);
  await agent.waitFor(/^\W*TASK_DONE_\w+$/m);
  await agent.type(`${"z".repeat(25)} ${TOKEN}`);
  await agent.waitFor(`zz ${TOKEN}`);

  const target = ["--term", agent.term];
  for (const args of [
    ["list"],
    ["resolve", ...target],
    ["read", ...target],
    ["tail", ...target, "--chars", "16"],
    ["diagnose", ...target],
  ]) {
    const tty = w.terminal(["pm-inspect", ...args], { cols: 200 });
    const [piped] = await Promise.all([inspect(w, ...args), tty.done]);
    for (const output of [piped.stdout, tty.output]) {
      expect(output).toContain("[secret]");
      expect(output).not.toMatch(/ghp_|a1B2/);
    }
  }
});

test.concurrent("diagnose shows no part of a secret that herdr's own preview has cut", async () => {
  await using w = await world({ standIn: true });
  const agent = await w.agent();
  const rule = (more) => ({ id: "composer", evidence: { region_bytes: 300, ...more } });
  const explain = { evaluated_rules: [rule({ region_preview: `❯ ${TOKEN.slice(0, 20)}...` })] };
  await w.faults.override("agent.explain", { result: { type: "agent_explain", explain } });
  const { record } = await inspect(w, "diagnose", "--term", agent.term);
  expect(record.herdr.explain.explain).toEqual({ evaluated_rules: [rule({})] });
});

test.concurrent("capabilities finds what is there, and each fix that it names works", async () => {
  await using w = await world();
  const { pane } = await w.shell();
  w.write(".claude/settings.json", '\ufeff{"enabledPlugins": {"codex@openai-codex": true}}');
  const look = () => w.run(["pm-inspect", "capabilities"], { env: { HERDR_PANE_ID: pane } });
  const check = (record: any, name: string) => record.checks.find((one: any) => one.check === name);

  const { status, record } = await look();
  expect(status).toBe(0);
  expect(record).toMatchObject({
    server: { running: true, compatible: true },
    client: { version: record.server.version },
    env: {
      self_pane_ok: true,
      codex_cli: `${w.bin}/codex`,
      codex_home: false,
      codex_plugin_enabled: true,
      sessionr: null,
    },
    can_offer_codex_review: false,
    state_root: w.state,
    paused: false,
  });
  expect(Object.keys(record.capabilities).filter((name) => !record.capabilities[name])).toEqual([
    "agent_wait_terminal_target",
  ]);
  expect(check(record, "toasts").level).toBe("warn");

  await w.sh(check(record, "claude_integration").fix);
  w.write(".codex/config.toml", "");
  w.write(w.configPath, `${w.read(w.configPath)}\n[ui.toast]\ndelivery = "herdr"\n`);
  const mended = (await look()).record;
  expect(["claude_integration", "toasts", "review"].map((name) => check(mended, name).level)).toEqual([
    "ok",
    "ok",
    "ok",
  ]);

  w.write(w.state, "a file");
  expect(await look()).toMatchObject({ status: 1, record: { reason: "state_unwritable", paused: null } });
  await w.stopServer();
  expect(await look()).toMatchObject({
    status: 1,
    record: { reason: "server_down", server: { running: false }, protocol: record.protocol },
  });
});

test.concurrent("capabilities tells an old server from a garbling one", async () => {
  await using w = await world({ standIn: true });
  await w.faults.garble("pane.list", { times: 99 });
  expect((await inspect(w, "capabilities")).record).toMatchObject({
    reason: "server_garbled",
    server: { running: true },
  });
  await w.faults.clear();
  await w.faults.version("0.7.1");
  await w.faults.override("pane.layout", {
    error: { code: "invalid_request", message: "unknown variant `pane.layout`" },
    times: 99,
  });
  expect((await inspect(w, "capabilities")).record).toMatchObject({
    reason: "herdr_too_old",
    server: { compatible: false },
    capabilities: { pane_layout: false, agent_read: true, agent_wait_terminal_target: true },
  });
});
