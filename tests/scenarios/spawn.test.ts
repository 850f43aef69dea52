import { expect, setDefaultTimeout, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { agentLog, prompts } from "../support/agent/log";
import { until, type World, world } from "../support/world";

setDefaultTimeout(180_000);

const spawn = (w: World, ...args: string[]) => w.run(["agent-spawn", ...args]);
const starts = (w: World) => agentLog(w.home, { event: "start" });
const terms = async (w: World) => (await w.panes()).map((pane) => pane.terminal_id);

test.concurrent("starts each backend in a workspace, a tab or a split, and never moves the focus", async () => {
  await using w = await world();
  mkdirSync(w.path("the proj"));
  const human = await w.shell({ cwd: "the proj" });

  const own = await spawn(w, "--cwd", "the proj", "--label", "◆ PM é");
  expect(own.record).toMatchObject({ ok: true, kind: "agent", result: "started", backend: "claude", label: "◆ PM é" });
  expect(own.record).toMatchObject({ socket: w.socket, cwd: w.path("the proj"), process: { pid: starts(w)[0]?.pid } });
  expect(own.record.workspace).not.toBe(human.workspace);
  expect(await w.pane(own.record).screen()).toContain("❯");

  const tab = await spawn(w, "--tab", human.term, "--backend", "codex");
  expect(tab.record).toMatchObject({ backend: "codex", workspace: human.workspace, cwd: w.path("the proj") });
  expect(tab.record.tab).not.toBe(human.tab);

  const env = { HERDR_PANE_ID: human.pane, HERDR_SOCKET_PATH: w.socket };
  const split = await w.run(["agent-spawn", "--beside", ".", "--cwd", ".", "--backend", "pi"], { env });
  expect(split.record).toMatchObject({ backend: "pi", tab: human.tab, cwd: w.home });

  const hermes = await spawn(w, "--backend", "hermes");
  expect(hermes.record).toMatchObject({ ok: true, warnings: [expect.stringContaining("cannot read the screen")] });

  await until(() => starts(w).length === 4);
  expect(starts(w).map(({ args }) => args)).toEqual([[], ["--no-daemon"], [], []]);
  expect((await w.panes()).filter((pane) => pane.focused).map((pane) => pane.terminal_id)).toEqual([human.term]);
  expect(readdirSync(`${w.state}/.drover/launch`)).toEqual([]);
});

const RC = {
  bash: [".bashrc", "sleep 2; export GREETING=rc FROM_RC=yes; PS1='$ '\n"],
  zsh: [".zshrc", "sleep 2; export GREETING=rc FROM_RC=yes; PS1='$ '\n"],
  fish: [".config/fish/config.fish", "sleep 2; set -gx GREETING rc; set -gx FROM_RC yes\n"],
} as const;

for (const [shell, [file, rc]] of Object.entries(RC)) {
  const SHELL = Bun.which(shell) ?? undefined;
  test.concurrent.skipIf(!SHELL)(`S2: 10 kB of arguments arrive whole under a slow ${shell}`, async () => {
    await using w = await world({ env: { SHELL, LANG: "C" }, prepare: (w) => w.write(file, rc) });
    const nasty = `it's "q" \\ \\' $(touch ran) \`touch ran\` !! ~ * {a,b} \t\r\x1b[201~ Ünï 日本 ā\n`;
    const args = ["--append-system-prompt", nasty.repeat(150), "--model", "", "--add-dir", "=x", "--effort", "a\n\n"];
    const env = { XDG_STATE_HOME: w.path(`stäte it's \\ %s "$x"`) };
    const { record } = await w.run(["agent-spawn", "--env", `GREETING=${nasty}`, "--", ...args], { env });

    expect(record).toMatchObject({ ok: true });
    expect(starts(w)).toMatchObject([{ args, env: { GREETING: nasty, FROM_RC: "yes" } }]);
    expect(existsSync(w.path("ran"))).toBe(false);

    const pane = w.pane(record);
    await pane.submit("/exit");
    await until(() => !w.processes().includes(record.process.pid));
    await pane.submit("touch stayed");
    await until(() => existsSync(w.path("stayed")), "the shell to outlive the agent");
    expect(prompts(w.home)).toEqual([]);
  });
}

test.concurrent("S2: a line that the rc file swallows is typed again, and no copy reaches the agent", async () => {
  const rcs = ["printf 'Update? '; read -r answer", "printf 'busy '; read -t 4 <> <(:)"];
  await Promise.all(
    rcs.map(async (rc) => {
      await using w = await world({ prepare: (w) => w.write(".bashrc", `${rc}; PS1='$ '\n`) });
      const { record } = await spawn(w);
      expect(record).toMatchObject({ ok: true });
      await w.pane(record).submit("first");
      await until(() => prompts(w.home).length > 0);
      expect(prompts(w.home)).toEqual(["first"]);
      expect(starts(w)).toHaveLength(1);
    }),
  );
});

test.concurrent("S4: an agent does not inherit the marks of the agent that started the server", async () => {
  await using w = await world({ server: false });
  await w.startServer({ env: { CLAUDE_CODE_CHILD_SESSION: "1", DROVER_AGENT_NAME: "outer", KEPT: "1" } });
  await spawn(w);
  const env = starts(w)[0]?.env;
  expect([env.CLAUDE_CODE_CHILD_SESSION, env.DROVER_AGENT_NAME, env.KEPT]).toEqual([undefined, undefined, "1"]);
});

test.concurrent("S1: a wall is left open and reported, and --trust accepts only the folder", async () => {
  await using w = await world();
  const codex = ["--backend", "codex", "--name", "api", "--env", "SCRIPTED_WALL=trust,hooks"];
  const first = await spawn(w, ...codex);
  expect(first.status).toBe(4);
  expect(first.record).toMatchObject({ reason: "agent_blocked", dialog: "trust", name: "api" });
  expect(first.record.screen).toContain("Trust this folder");
  expect(first.record.hint).toStartWith("pm-dispatch --name api --choose 1");
  expect(agentLog(w.home, { event: "answer" })).toEqual([]);
  expect((await spawn(w, ...codex)).record).toMatchObject({ dialog: "trust", term: first.record.term });

  const again = await spawn(w, ...codex, "--trust");
  expect(again.record).toMatchObject({ exit: 4, dialog: "hooks", term: first.record.term, trust_accepted: true });
  expect(agentLog(w.home, { event: "answer" })).toMatchObject([{ kind: "trust" }]);

  const claude = await spawn(w, "--trust", "--env", "SCRIPTED_WALL=trust");
  expect(claude.record).toMatchObject({ ok: true, trust_accepted: true });
  const login = await spawn(w, "--trust", "--backend", "codex", "--env", "SCRIPTED_WALL=login");
  expect(login.record).toMatchObject({ exit: 4, dialog: "login", trust_accepted: false });
});

test.concurrent("a failed start leaves no pane, process or name behind", async () => {
  await using w = await world();
  const human = await w.shell();
  const never = ["--env", `SCRIPTED_START_AFTER=${w.path("never")}`];

  const died = await spawn(w, "--name", "api", "--beside", human.term, "--env", "SCRIPTED_START_ERROR=no such model");
  expect(died.record).toMatchObject({ exit: 1, reason: "agent_exited", name: "api", kept: [] });
  expect(died.record.screen).toContain("no such model");
  expect((await spawn(w, "--timeout", "2s", ...never)).record).toMatchObject({ exit: 124, reason: "start_timeout" });
  rmSync(`${w.bin}/pi`);
  expect((await spawn(w, "--backend", "pi", "--tab", human.term)).record.reason).toBe("program_not_found");
  expect((await spawn(w, "--cwd", "nowhere")).record.reason).toBe("folder_missing");
  expect((await spawn(w, "--beside", "term_0")).record).toMatchObject({ exit: 6, reason: "target_gone" });

  const before = starts(w).length;
  const job = w.start(["agent-spawn", "--name", "api", ...never]);
  await until(() => starts(w).length > before);
  job.kill("SIGINT");
  expect(await job.done).toMatchObject({ status: 130, record: { reason: "interrupted" } });

  expect(await terms(w)).toEqual([human.term]);
  expect(starts(w).filter(({ pid }) => w.processes().includes(pid))).toEqual([]);
  expect((await spawn(w, "--list")).records).toEqual([]);
});

test.concurrent("R2: undoing a start never takes a worktree group along", async () => {
  await using w = await world({ config: "[ui]\nconfirm_close = false" });
  const repo = await w.repo();
  const env = ["--env", `SCRIPTED_START_AFTER=${w.path("go")}`, "--env", "SCRIPTED_START_ERROR=broken"];
  const job = w.start(["agent-spawn", "--cwd", repo.path, ...env]);
  await until(() => starts(w).length > 0);
  const lane = await w.call("worktree.create", { cwd: repo.path, branch: "pm/a" });
  expect(await terms(w)).toHaveLength(2);
  w.write("go", "");

  const { record } = await job.done;
  expect(record).toMatchObject({
    reason: "agent_exited",
    kept: [expect.stringContaining(lane.workspace.workspace_id)],
  });
  expect(await terms(w)).toHaveLength(2);
});

test.concurrent("a live name is returned, also to callers at once and under PAUSE", async () => {
  await using w = await world();
  const all = await Promise.all([1, 2, 3].map(() => spawn(w, "--name", "api", "--full-access")));
  expect(all.map(({ record }) => record.result).sort()).toEqual(["already_running", "already_running", "started"]);
  expect(new Set(all.map(({ record }) => record.term)).size).toBe(1);
  expect(starts(w)).toMatchObject([{ env: { DROVER_AGENT_NAME: "api" } }]);
  expect(starts(w)[0]?.args).toContain("--dangerously-skip-permissions");

  w.write(`${w.state}/PAUSE`, "");
  const other = await spawn(w, "--name", "api");
  expect(other.record).toMatchObject({
    result: "already_running",
    warnings: [expect.stringContaining("--full-access")],
  });
  expect((await spawn(w)).record).toMatchObject({ exit: 3, reason: "paused" });
  expect((await spawn(w, "--dry-run")).record).toMatchObject({ exit: 3, reason: "paused" });

  await w.startServer({ session: "other" });
  expect((await spawn(w, "--name", "api", "--herdr-session", "other")).record.reason).toBe("name_taken");
  expect(await terms(w)).toHaveLength(1);
});

test.concurrent("a named start that was killed is finished by the next, not doubled", async () => {
  await using w = await world();
  const line = ["agent-spawn", "--name", "api", "--env", `SCRIPTED_START_AFTER=${w.path("go")}`];
  const job = w.start(line);
  await until(() => starts(w).length > 0);
  job.kill("SIGKILL");
  await job.done;
  const again = w.start(line);
  w.write("go", "");
  expect((await again.done).record).toMatchObject({ result: "already_running", process: { pid: starts(w)[0]?.pid } });
  expect(await terms(w)).toHaveLength(1);
});

test.concurrent("--dry-run gives the command and changes nothing", async () => {
  await using w = await world();
  const { record } = await spawn(
    w,
    "--dry-run",
    "--name",
    "api",
    "--backend",
    "codex",
    "--full-access",
    "--",
    "-m",
    "x",
  );
  expect(record).toMatchObject({ ok: true, result: "would_start", cwd: w.home, dry_run: true });
  expect(record.args).toEqual(["--no-daemon", "--dangerously-bypass-approvals-and-sandbox", "-m", "x"]);
  expect(await terms(w)).toEqual([]);
  expect(existsSync(w.state)).toBe(false);
});

test.concurrent("a lost reply is not taken for nothing made, and a dead server is named", async () => {
  await using w = await world({ standIn: true });
  await w.faults.drop("workspace.create", { after: true, times: 1 });
  expect((await spawn(w)).record).toMatchObject({ ok: false, kept: [expect.stringContaining("if herdr made one")] });
  await w.faults.drop("pane.send_input", { after: true, times: 1 });
  expect((await spawn(w)).record).toMatchObject({ ok: false, kept: [] });
  expect(await terms(w)).toHaveLength(1);
  await w.stopServer();
  expect((await spawn(w)).record.reason).toBe("server_down");
});
