// Each operation of pm.py, called and read as its callers do.
import { expect, test } from "bun:test";
import { existsSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { agentLog, prompts } from "../support/agent/log";
import { until, world } from "../support/world";

/** The one JSON object, with the exit status as `exit`. */
function caller(w, options = {}) {
  return async (...argv) => {
    const { status, stdout } = await w.run(["pm", ...argv], options);
    return { ...JSON.parse(stdout), exit: status };
  };
}

test.concurrent("the parser: prefixes, repeats, help, and what it rejects", async () => {
  await using w = await world();
  const { term, pane } = await w.agent();
  const dry = await w.run(["pm", "dispatch", `--term=${term}`, "--text", "a", "--tex", "-", "--dry"]);
  expect(dry.stdout).toStartWith('{\n  "ok": true,\n');
  expect(JSON.parse(dry.stdout)).toMatchObject({ dry_run: true, target_pane: pane, composer: null, would_send: "-" });
  const rejected = [
    [],
    ["dispach"],
    ["dispatch"],
    ["dispatch", "--t", "x"],
    ["read", "--lines", "x"],
    ["read", "x"],
    ["read", "--nope"],
    ["read", "--term"],
  ];
  for (const argv of rejected) {
    expect(await w.run(["pm", ...argv])).toMatchObject({
      status: 2,
      stdout: "",
      stderr: expect.stringContaining("usage: pm"),
    });
  }
  expect(await w.run(["pm", "await", "-h"])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("--chunk-ms"),
  });
});

test.concurrent("the shared failures", async () => {
  await using w = await world();
  const pm = caller(w);
  const agent = await w.agent();
  const found = await until(() => agent.session(), "its session");
  const operations = [
    ["dispatch", "--text", "x"],
    ["keys", "x"],
    ["spawn-exec", "--slug", "a", "--cwd", "."],
    ["await"],
    ["lanes"],
    ["read"],
    ["tail"],
    ["diagnose"],
    ["status", "--text", "x"],
    ["label", "--text", "x"],
  ];
  for (const argv of operations) {
    expect([argv, await pm(...argv, "--term", "term_0")]).toMatchObject([
      argv,
      { ok: false, exit: 1, error: "no pane with terminal_id term_0" },
    ]);
    expect([argv, await pm(...argv, "--term", agent.term, "--session", "x")]).toMatchObject([
      argv,
      { exit: 1, error: "session_mismatch", expected: "x", found },
    ]);
  }
  expect(await pm("diagnose", "--term", "term_0")).toMatchObject({ stage: "resolve" });
  expect(await pm("read")).toMatchObject({ exit: 1, error: expect.any(String) });

  const file = w.write(".local/state/herdr-pm/PAUSE", "");
  for (const argv of [["dispatch", "--dry-run"], ["keys"], ["spawn-exec", "--slug", "a"]]) {
    expect(await pm(...argv, "--term", "term_0")).toMatchObject({ exit: 1, reason: "paused", file });
  }
  await w.stopServer();
  expect(await pm("read", "--term", agent.term)).toMatchObject({ exit: 1, reason: "server_down" });
  rmSync(`${w.bin}/herdr`);
  if (!Bun.which("herdr", { PATH: w.env.PATH })) {
    expect(await pm("read", "--term", agent.term)).toMatchObject({
      exit: 2,
      error: expect.stringContaining("herdr is not on PATH"),
    });
  }
});

test.concurrent("dispatch, await, and read through the wait_regex", async () => {
  await using w = await world();
  const pm = caller(w);
  const agent = await w.agent();
  const to = ["--term", agent.term];
  const file = w.write("m.md", "[[say %M]]\nTASK_DONE\n");
  expect(await pm("dispatch", ...to, "--text", "")).toMatchObject({
    exit: 1,
    error: expect.stringContaining("exactly one"),
  });
  expect(await pm("dispatch", ...to, "--file", "none.md")).toMatchObject({
    exit: 1,
    error: expect.stringContaining("none.md"),
  });

  await agent.type("half a thought");
  await agent.waitFor("half a thought");
  expect(await pm("dispatch", ...to, "--file", file, "--dry-run")).toMatchObject({
    exit: 0,
    composer: "half a thought",
    file,
  });
  expect(await pm("dispatch", ...to, "--file", file)).toMatchObject({
    exit: 1,
    reason: "stray_composer_text",
    composer: "half a thought",
  });
  const sent = await pm("dispatch", ...to, "--file", "~/m.md", "--clear-stray");
  expect(sent).toMatchObject({ exit: 0, status: "working", file, lint: [expect.stringContaining("TASK_DONE")] });
  expect([sent.actions, sent.wait_regex]).toEqual([
    ["esc_cleared_stray:'half a thought'", "pane_run"],
    `^\\s*${sent.marker}\\s*$`,
  ]);
  for (const sought of [
    ["--marker", sent.marker],
    ["--marker", "no", "--pattern", sent.wait_regex],
  ]) {
    expect(await pm("await", ...to, ...sought)).toMatchObject({ exit: 0, result: "marker", matched_line: sent.marker });
  }
  const grep = await w.sh(`pm read --term ${agent.term} | grep -E "$RE"`, { env: { RE: sent.wait_regex } });
  expect(grep.stdout.trim()).toBe(sent.marker);

  // With no marker it waits for TASK_DONE, not for the journalled mission's.
  const idle = await pm("await", ...to, "--chunk-ms", "100", "--idle-grace", "2");
  expect(idle).toMatchObject({
    exit: 1,
    result: "idle_no_marker",
    tail: expect.any(Array),
    status: expect.any(String),
  });
  const { turns, ...tail } = await pm("tail", ...to, "--n", "1", "--chars", "100");
  expect(tail).toMatchObject({ exit: 0, path: expect.stringMatching(/\.jsonl$/), fallback_newest_jsonl: false });
  expect(turns).toEqual([{ role: "assistant", ts: expect.any(String), text: sent.marker }]);
});

test.concurrent("a working agent, --force, a gate and keys", async () => {
  await using w = await world();
  const pm = caller(w);
  const agent = await w.agent();
  const to = ["--term", agent.term];
  await pm("dispatch", ...to, "--text", `[[wait ${w.path("go")}]]`);
  expect(await pm("dispatch", ...to, "--text", "no")).toMatchObject({ exit: 1, reason: "agent_working" });
  expect(await pm("await", ...to, "--timeout-ms", "200")).toMatchObject({ exit: 1, result: "timeout" });
  expect(await pm("dispatch", ...to, "--text", "[[ask Which?|A|B]]", "--force")).toMatchObject({ exit: 0 });
  w.write("go", "");
  expect((await pm("await", ...to)).tail.join("\n")).toContain("Which?");
  const blocked = await pm("dispatch", ...to, "--text", "no", "--force");
  expect([blocked.reason, blocked.exit, "status" in blocked]).toEqual(["agent_blocked", 1, false]);

  expect(await pm("keys", ...to)).toMatchObject({ exit: 1, error: expect.any(String) });
  expect(await pm("keys", ...to, "pagedown")).toMatchObject({ exit: 1, keys: ["pagedown"], error: expect.any(String) });
  expect(await pm("keys", ...to, "--", "DOWN", "return")).toEqual({
    ok: true,
    exit: 0,
    pane_id: agent.pane,
    keys: ["Down", "Enter"],
  });
  expect(agentLog(w.home, { event: "answer" })).toMatchObject([{ choice: "B" }]);
  expect(prompts(w.home)).not.toContain("no");
});

test.concurrent("a submit that is not taken says so, with the composer", async () => {
  await using w = await world();
  const agent = await w.agent({ env: { SCRIPTED_EAT_ENTERS: "9" } });
  expect(await caller(w)("dispatch", "--term", agent.term, "--text", "hello")).toMatchObject({
    exit: 1,
    reason: "submit_not_accepted",
    actions: ["pane_run", "enter_submitted_pending_text"],
    composer: expect.stringContaining("hello"),
  });
});

test.concurrent("spawn-exec and lanes", async () => {
  await using w = await world({ env: { SCRIPTED_WALL: "trust" } });
  const pm = caller(w);
  const repo = await w.repo("my répo");
  const own = await w.shell({ cwd: repo.path });
  const from = ["--term", own.term];
  expect(await pm("lanes", ...from)).toEqual({
    ok: true,
    exit: 0,
    workspace_id: own.workspace,
    repo_root: realpathSync(repo.path),
    foreign: 0,
    lanes: [],
  });
  for (const flags of [
    [],
    ["--cwd", ".", "--branch", "b"],
    ["--cwd", ".", "--label", "a b c d e f"],
    ["--cwd", "none"],
  ]) {
    expect(await pm("spawn-exec", ...from, "--slug", "x", ...flags)).toMatchObject({
      exit: 1,
      error: expect.any(String),
    });
  }

  const lane = await pm("spawn-exec", ...from, "--slug", "parser", "--branch", "pm/parser");
  expect(lane).toMatchObject({
    exit: 0,
    label: "⚒ EX PARSER",
    auth_ok: true,
    trust_accepted: true,
    branch: "pm/parser",
  });
  expect((await w.sh(lane.next, { cwd: repo.path })).status).toBe(0);
  const tab = await pm("spawn-exec", ...from, "--slug", "docs", "--cwd", repo.path, "--backend", "codex");
  expect(await w.pane(tab.exec_term).info()).toMatchObject({
    workspace_id: own.workspace,
    tab_id: tab.tab_id,
    pane_id: tab.exec_pane,
  });
  expect(tab.tab_id).not.toBe(own.tab);
  const [claude, codex] = agentLog(w.home, { event: "start" }).map(({ args }) => args.join(" "));
  expect([claude, codex]).toEqual([
    expect.stringContaining("--dangerously-skip-permissions"),
    expect.stringContaining("-a never -s danger-full-access"),
  ]);
  expect(await pm("spawn-exec", ...from, "--slug", "docs", "--branch", "pm/docs")).toMatchObject({
    exit: 1,
    reason: "name_taken",
  });

  await repo.git("worktree", "add", "-b", "pm/bare", w.path("bare"));
  await repo.git("worktree", "add", "-b", "theirs", w.path("theirs"));
  await repo.git("branch", "pm/no-worktree");
  const { lanes, foreign } = await pm("lanes", ...from);
  expect([foreign, lanes.toSorted((a, b) => a.branch.localeCompare(b.branch))]).toEqual([
    1,
    [
      {
        branch: "pm/bare",
        path: w.path("bare"),
        lane_workspace_id: null,
        open: false,
        exec_term: null,
        agent_status: null,
        label: null,
        zombie: true,
      },
      {
        branch: "pm/parser",
        path: lane.worktree_path,
        lane_workspace_id: lane.lane_workspace_id,
        open: true,
        exec_term: lane.exec_term,
        agent_status: expect.any(String),
        label: "⚒ EX PARSER",
        zombie: false,
      },
    ],
  ]);
  // The terminal only finds the workspace.
  const notebook = await w.shell({ beside: own.pane, cwd: w.home });
  expect((await pm("lanes", "--term", notebook.term)).lanes).toHaveLength(2);
  expect(await pm("spawn-exec", "--term", notebook.term, "--slug", "far", "--branch", "pm/far")).toMatchObject({
    exit: 0,
  });
  const outside = await w.shell();
  expect(await pm("lanes", "--term", outside.term)).toMatchObject({ exit: 1, raw: { _ok: false } });
});

test.concurrent("a login wall is cleaned up, but work in a reused worktree stays", async () => {
  await using w = await world({ env: { SCRIPTED_WALL: "login" } });
  const pm = caller(w);
  const repo = await w.repo();
  const own = await w.shell({ cwd: repo.path });
  await repo.git("worktree", "add", "-b", "pm/old", w.path("old"));
  const work = w.write("old/untracked.txt", "work");
  const spawn = (...flags) => pm("spawn-exec", "--term", own.term, "--slug", "a", "--backend", "codex", ...flags);
  expect(await spawn("--cwd", repo.path)).toMatchObject({ exit: 1, auth_ok: false, cleanup: "tab closed" });
  expect(await spawn("--branch", "pm/old", "--reuse", "--base", "ignored")).toMatchObject({ exit: 1, auth_ok: false });
  const fresh = await spawn("--branch", "pm/new");
  expect(fresh).toMatchObject({ exit: 1, cleanup: "lane workspace removed", branch: "pm/new" });
  expect([readFileSync(work, "utf8"), existsSync(fresh.worktree_path)]).toEqual(["work", false]);
  expect(await repo.git("branch", "--list", "pm/new")).toBe("");
  expect((await w.panes()).map(({ terminal_id }) => terminal_id)).toEqual([own.term]);
});

test.concurrent("diagnose, capabilities, review and resolve", async () => {
  await using w = await world();
  const pm = caller(w);
  const repo = await w.repo();
  const agent = await w.agent({ cwd: repo.path });
  const session = await until(() => agent.session(), "its session");
  expect(await pm("diagnose", "--term", agent.term, "--repo", repo.path, "--lines", "5000")).toMatchObject({
    exit: 0,
    resolved: { pane_id: agent.pane },
    ...Object.fromEntries(["pane", "agent", "explain", "layout"].map((part) => [part, { _ok: true, [part]: {} }])),
    tail: expect.any(Array),
    git: {
      head: "main",
      log_oneline_5: [expect.any(String)],
      status_sb: ["## main"],
      ahead_behind_upstream: expect.stringMatching(/^<git .* failed: /),
    },
  });
  expect(await pm("tail", "--term", agent.term)).toMatchObject({ exit: 1, hint: expect.any(String) });
  expect(await pm("capabilities")).toMatchObject({
    exit: 0,
    server: { running: true },
    protocol: expect.any(Number),
    capabilities: { pane_report_metadata: true, notification_show: true, worktree: true },
    env: { self_pane_ok: null, codex_cli: expect.stringContaining("codex") },
    state_root: w.state,
    paused: false,
  });

  w.write("repo/new.txt", "change");
  expect(await pm("review", "--repo", repo.path)).toMatchObject({
    exit: 0,
    source: "native",
    base: null,
    findings_markdown: expect.stringContaining("[P1]"),
    raw_chars: expect.any(Number),
  });
  expect(await pm("review", "--repo", "none")).toMatchObject({ exit: 1, error: expect.any(String) });

  const ids = {
    found: true,
    pane_id: agent.pane,
    tab_id: agent.tab,
    workspace_id: agent.workspace,
    terminal_id: agent.term,
    agent_status: expect.any(String),
    session_id: session,
    exit: 0,
  };
  expect(await pm("--term", agent.term)).toEqual({ ...ids, session_match: null, resolved_by: "terminal_id" });
  expect(await pm("resolve", "--term", agent.term, "--session", "x")).toEqual({
    ...ids,
    session_match: false,
    resolved_by: "terminal_id",
  });
  expect(await pm("--term", "term_0", "--session", session)).toEqual({
    ...ids,
    session_match: true,
    resolved_by: "session_id",
  });
  const lost = await w.run(["pm", "--term", "term_0"]);
  expect([lost.status, lost.records]).toMatchObject([
    1,
    [{ found: false, term: "term_0", session: null, hint: expect.any(String) }],
  ]);
});

test.concurrent("review by the plugin, and one that fails or is too slow", async () => {
  await using w = await world({ server: false });
  const pm = caller(w);
  const repo = await w.repo("my répo");
  w.write("my répo/new.txt", "change");
  const review = (...flags) => pm("review", "--repo", repo.path, ...flags);
  const where = { repo: repo.path, base: null };
  expect(await caller(w, { env: { SCRIPTED_REVIEW: "fail" } })("review", "--repo", repo.path)).toMatchObject({
    ...where,
    exit: 1,
    source: "native",
    findings_markdown: expect.any(String),
    raw_chars: expect.any(Number),
    note: expect.stringContaining("scripted failure"),
  });

  const plugin = (script) => w.write(".claude/plugins/cache/codex/1.0.5/scripts/codex-companion.mjs", script);
  plugin(`const finding = { severity: "high", title: process.argv.at(-1), body: "B", file: "new.txt", line_start: 1, line_end: 1 };
    console.log(JSON.stringify({ threadId: "t", result: { summary: "Rethink.", findings: [finding] }, recent: [{ id: "j", threadId: "t" }] }));`);
  expect(await review("--focus", "the locks")).toEqual({
    ...where,
    ok: true,
    exit: 0,
    source: "companion",
    verb: "adversarial-review",
    job_id: "j",
    correlated_by: "thread",
    summary: "Rethink.",
    findings_markdown: expect.stringContaining("the locks"),
    note: expect.any(String),
  });
  plugin("setInterval(() => {}, 1000);");
  expect(await review("--timeout-secs", "1")).toMatchObject({ exit: 1, result: "timeout", repo: repo.path });

  plugin('console.log("so far"); console.error("not signed in"); process.exit(1);');
  rmSync(`${w.bin}/codex`);
  expect(await review()).toMatchObject({ exit: 1, repo: repo.path, stderr: "not signed in", stdout_tail: "so far" });
  rmSync(w.path(".claude/plugins"), { recursive: true });
  expect(await review()).toMatchObject({ exit: 1, error: expect.stringContaining("no codex") });
});

test.concurrent("a plain shell has no transcript, and what herdr turns down is named", async () => {
  await using w = await world({ standIn: true });
  const pm = caller(w);
  const { term, pane } = await w.shell();
  expect(await pm("tail", "--term", term)).toEqual({
    ok: false,
    exit: 1,
    reason: "no_transcript",
    hint: expect.stringContaining("pm read"),
  });
  await w.faults.override("pane.read|pane.report_metadata|notification.show", { error: { code: "no", message: "No" } });
  expect(await pm("read", "--term", term)).toMatchObject({ exit: 1, error: "pane_read_failed", pane_id: pane });
  for (const flags of [["--text", "x"], ["--clear"]]) {
    expect(await pm("status", "--term", term, ...flags)).toMatchObject({
      exit: 1,
      error: "report_metadata_failed",
      pane_id: pane,
    });
  }
  expect(await pm("notify", "--title", "x")).toMatchObject({
    exit: 1,
    error: "notification_failed",
    raw: { _ok: false },
  });
});

test.concurrent("status, label and notify, from the caller's own pane", async () => {
  await using w = await world();
  const agent = await w.agent();
  const pm = caller(w, { env: { HERDR_PANE_ID: agent.pane, HERDR_SOCKET_PATH: w.socket } });
  const mine = { ok: true, exit: 0, pane_id: agent.pane };
  expect(await pm("status", "--text", " reading ", "--session", "ignored")).toEqual({
    ...mine,
    custom_status: "reading",
    ttl_ms: 2_700_000,
  });
  expect(await pm("status", "--text", "awaiting you", "--ttl-ms", "0")).toMatchObject({ ttl_ms: "sticky" });
  expect(await pm("status", "--text", "x", "--clear")).toMatchObject({
    ...mine,
    custom_status: null,
    note: expect.any(String),
  });
  expect(await pm("label", "--text", "◆ PM SHOP")).toEqual({ ...mine, label: "◆ PM SHOP" });
  expect(await pm("notify", "--title", "hi", "--position", "top-left")).toEqual({
    ok: true,
    exit: 0,
    shown: false,
    reason: "disabled",
    type: "notification_show",
  });
  for (const argv of [
    ["status"],
    ["status", "--text", "x".repeat(25)],
    ["status", "--text", "x", "--ttl-ms", "86400001"],
    ["label", "--text", "a b c d e f"],
    ["notify", "--title", " "],
  ]) {
    expect(await pm(...argv)).toMatchObject({ ok: false, exit: 1, error: expect.any(String) });
  }
  expect(
    (await w.run(["pm", "read"], { env: { HERDR_PANE_ID: agent.pane, HERDR_SOCKET_PATH: w.socket } })).stdout,
  ).toContain("❯");
});
