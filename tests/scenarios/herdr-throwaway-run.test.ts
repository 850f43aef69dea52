// herdr-throwaway run: isolation, geometry, config and evidence.
import { expect, setDefaultTimeout, test } from "bun:test";
import { existsSync, realpathSync, statSync } from "node:fs";
import { bareWorld, filesIn, paneVariables, throwaway, traces } from "../support/throwaway";
import { until, world } from "../support/world";

setDefaultTimeout(180_000);

const run = async (w, flags, script, options) => {
  const result = await w.run(throwaway(w, "run", ...flags, "--", "sh", "-c", script), options);
  return { ...result, record: result.records.at(-1) };
};
/** Shell that runs a line in the session's first pane, and waits for its end. */
const inPane = (line) =>
  `herdr pane run "$THROWAWAY_PANE" '${line}; echo END$((1+1))' && herdr pane wait-output "$THROWAWAY_PANE" --match END2 --timeout 60000 >/dev/null`;

test.concurrent("passes input, output and status through, and leaves nothing", async () => {
  await using w = await bareWorld();
  const before = await traces(w);
  const argv = ["herdr-throwaway", "run", "--topic", "Pass it", "--evidence", "evidence", "--"];
  const script = 'cat; echo "$HERDR_SESSION" >&2; setsid sleep 600 2>/dev/null & sleep 600 & exit 42';
  const { status, stdout, stderr } = await w.run([...argv, "sh", "-c", script], { stdin: "naïve\0bytes" });
  expect([status, stdout]).toEqual([42, "naïve\0bytes"]);
  expect(stderr).toMatch(
    /^repro-pass-it-\d{6}T\d{9}\nThe command exited with 42\.\nThe session is deleted.*\nReport: /,
  );
  expect(await traces(w)).toEqual(before);
});

test.concurrent("T1: with all of an outer pane's variables set, the outer server gets no request", async () => {
  await using w = await world({ standIn: true });
  const outer = await w.shell();
  const script = `herdr workspace create --label mine && resume_session.sh --all && env > command.env && ${inPane("env > pane.env")}`;
  const callers = { DROVER_SESSION: w.session, REAL_HERDR: w.herdr, CLAUDE_CODE_CHILD_SESSION: "1" };
  const env = { ...paneVariables(w, outer), ...callers };
  const { status, record } = await run(w, ["--env", "CLAUDECODE=1"], script, { env });
  expect(status).toBe(0);
  expect(await w.faults.requests()).toEqual([]);
  expect(await w.panes()).toHaveLength(1);
  expect(w.read("command.env")).not.toMatch(/^HERDR_(CLIENT_SOCKET_PATH|WORKSPACE_ID|TAB_ID|PANE_ID|ENV)=/m);
  for (const file of ["command.env", "pane.env"]) {
    expect(w.read(file)).toContain(`HERDR_SOCKET_PATH=${record.socket}\n`);
    const marks = w.read(file).match(/^(DROVER_SESSION|REAL_HERDR|CLAUDECODE|CLAUDE_CODE_CHILD_SESSION)=.*/gm);
    expect(marks.sort()).toEqual(["CLAUDECODE=1", `DROVER_SESSION=${record.name}`]);
    expect(w.read(file)).not.toContain(`/sessions/${w.session}/`);
  }
});

test.concurrent("T1: the user's named agents and PAUSE are out of the command's sight, and other state is not", async () => {
  await using w = await bareWorld();
  w.write(".local/state/herdr-pm/PAUSE", "");
  w.write(".local/state/herdr-pm/.drover/agents/api.json", "{}");
  w.write(".local/state/editor/history", "kept");
  const { stdout } = await run(w, [], 'cd "$XDG_STATE_HOME"; find herdr-pm/ | sort; cat editor/history; echo');
  expect(stdout).toStartWith("herdr-pm/\nherdr-pm/.drover\nherdr-pm/.drover/throwaway\nkept\n");
  expect(w.read(".local/state/editor/history")).toBe("kept");
});

test.concurrent("--env reaches the server, --size its panes, and --herdr is the herdr of every command", async () => {
  await using w = await bareWorld();
  const build = w.write("my build/herdr-next", `#!/bin/sh\necho "$*" >> ~/calls\nexec ${w.herdr} "$@"\n`, 0o755);
  const flags = ["--herdr", "my build/herdr-next", "--env", "FLAVOUR=a b=c", "--size", "150x33"];
  const { status, record } = await run(w, flags, inPane('echo "$FLAVOUR" $(stty size) > seen'));
  expect([status, record.herdr]).toEqual([0, build]);
  expect(w.read("seen")).toMatch(/^a b=c 32 12[34]\n$/);
  expect(w.read("calls")).toContain(`--session ${record.name} server\n`);
  expect(w.read("calls")).toContain("pane run");
});

test.concurrent("the config and overrides are shared and unchanged, or absent with --clean-config", async () => {
  await using w = await bareWorld({ config: '[ui.toast]\ndelivery = "herdr"' });
  const override = w.write(".config/herdr/agent-detection/pi.toml", 'id = "pi"\n');
  w.write(".config/editor/settings", "mine");
  const config = w.read(w.configPath);
  const script = 'herdr notification show hello; cat "${XDG_CONFIG_HOME:-.config}/editor/settings"; echo';

  const shared = await run(w, [], script);
  expect(shared.records[0].result.reason).not.toBe("disabled");
  const files = filesIn(shared.record.evidence);
  expect(JSON.parse(files["setup.json"])).toMatchObject({ config: w.configPath, overrides: [override] });
  expect(files).toMatchObject({ "config/config.toml": config, "config/agent-detection/pi.toml": 'id = "pi"\n' });
  expect(files["report.md"]).toContain(override);

  const clean = await run(w, ["--clean-config"], script, { env: { HERDR_CONFIG_PATH: w.configPath } });
  expect(clean.records[0].result.reason).toBe("disabled");
  expect(clean.stdout).toContain("\nmine\n");
  expect(JSON.parse(filesIn(clean.record.evidence)["setup.json"])).toMatchObject({ clean_config: true, overrides: [] });
  expect(existsSync(clean.record.dir)).toBe(false);
  expect([w.read(w.configPath), w.read(override), w.read(".config/editor/settings")]).toEqual([
    config,
    'id = "pi"\n',
    "mine",
  ]);

  const edited = await run(w, [], `echo "# more" >> ${w.configPath}`);
  expect([shared.record.cleanup.config_changed, edited.record.cleanup.config_changed]).toEqual([[], [w.configPath]]);
});

test.concurrent("the evidence holds the setup, the command, the panes, the detection and the logs, and no secret", async () => {
  await using w = await world({ server: false });
  const shaped = `ghp_${"a1B2".repeat(9)}`;
  w.write(w.configPath, `${w.read(w.configPath)}# ${shaped}\n`);
  const script = `echo "given $DB_PASSWORD"; echo "inherited $MY_TOKEN ${shaped}" >&2
    herdr pane split "$THROWAWAY_PANE" --direction down > /dev/null
    ${inPane('echo "on screen $DB_PASSWORD"')}
    herdr pane run "$THROWAWAY_PANE" claude
    until herdr agent wait "$THROWAWAY_PANE" --timeout 60000 >/dev/null 2>&1; do sleep 0.1; done; exit 3`;
  const { record, stdout } = await run(w, ["--env", "DB_PASSWORD=open sesame"], script, {
    env: { MY_TOKEN: "swordfish" },
  });
  expect(record).toMatchObject({ ok: false, reason: "command_failed", exit: 3, result: "removed" });
  expect(stdout).toStartWith("given open sesame\n");

  const files = filesIn(record.evidence);
  const json = (file) => JSON.parse(files[file]);
  const pane = `snapshots/002/${record.pane.replace(":", "-")}`;
  expect(JSON.stringify(files)).not.toMatch(/sesame|swordfish|ghp_/);
  expect(statSync(record.evidence).mode & 0o777).toBe(0o700);
  expect(json("setup.json")).toMatchObject({
    herdr: realpathSync(w.herdr),
    version: await w.must(["herdr", "--version"]),
    environment: { HOME: w.home, DB_PASSWORD: "[secret]" },
  });
  expect(json("commands/001/command.json")).toMatchObject({
    status: 3,
    before: "snapshots/001",
    after: "snapshots/002",
  });
  expect(json("commands/001/command.json").ms).toBeGreaterThan(0);
  expect(files["commands/001/stdout.txt"]).toBe("given [secret]\n");
  expect(files["commands/001/stderr.txt"]).toBe("inherited [secret] [secret]\n");
  expect(json("snapshots/001/session.json")).toMatchObject({ panes: [{}], agents: [], errors: [] });
  expect(json("snapshots/002/session.json")).toMatchObject({
    panes: [{}, {}],
    agents: [{ agent: "claude" }],
    errors: [],
  });
  expect(files[`${pane}.screen.txt`]).toContain("❯");
  expect(json(`${pane}.explain.json`).matched_rule.id).toBe("live_prompt_box");
  expect(files["logs/herdr-server.log"]).toContain("start");
  expect(files["logs/server-output.log"]).toContain("herdr server running");
  expect(json("cleanup.json")).toMatchObject({ complete: true, session: "gone", problems: [] });
  expect(files["report.md"]).toMatch(
    /Program: herdr .*exit 3 after .*claude, idle, by the rule live_prompt_box.*is deleted/s,
  );
});

test.concurrent("endless output is bounded in the evidence, and ends when its reader goes", async () => {
  await using w = await bareWorld();
  const { stdout, stderr } = await w.sh("herdr-throwaway run --evidence evidence -- yes | head -c 5000000 | wc -c");
  expect(stdout.trim()).toBe("5000000");
  expect(stderr).toContain("exited with 141");
  const [kept] = Object.entries(filesIn(w.path("evidence"))).filter(([file]) => file.endsWith("stdout.txt"));
  expect(kept[1].length).toBeWithin(1_000_000, 1_100_000);
});

test.concurrent("--timeout ends a command that ignores SIGTERM", async () => {
  await using w = await bareWorld();
  const before = await traces(w);
  const { status, record } = await run(w, ["--timeout", "300ms"], "trap '' TERM; sleep 600");
  expect([status, record.reason, record.result]).toEqual([124, "timeout", "removed"]);
  expect(await traces(w)).toEqual(before);
});

test.concurrent("Ctrl-C on a terminal reaches the command, and then the cleanup runs", async () => {
  await using w = await bareWorld();
  const before = await traces(w);
  const script = "trap 'echo tidied; exit 0' INT; read -r word; echo got-$word; while :; do sleep 1; done";
  const tty = w.terminal(["herdr-throwaway", "run", "--evidence", "evidence", "--", "sh", "-c", script]);
  tty.type("typed\r");
  await until(() => tty.screen().includes("got-typed"));
  tty.type("\x03\x03");
  const { status, screen } = await tty.done;
  expect(status).toBe(130);
  expect(screen).toMatch(/tidied\nInterrupted by SIGINT\.\nThe session is deleted/);
  expect(await traces(w)).toEqual(before);
});

test.concurrent("bad input, a failed server and --dry-run all leave nothing", async () => {
  await using w = await bareWorld();
  const before = await traces(w);
  w.write("file", "");
  const wrapper = (name, line) => w.write(name, `#!/bin/sh\n${line}\nexec ${w.herdr} "$@"\n`, 0o755);
  const noServer = wrapper("no-server", '[ "$3" = server ] && { echo "panicked at boot" >&2; exit 101; }');
  const noClient = wrapper("no-client", '[ "$1" = --session ] && [ $# = 2 ] && exit 1');
  for (const [args, status, fields] of [
    [[], 2, { reason: "usage" }],
    [["--visible", "--", "true"], 2, { message: expect.stringContaining("only in a herdr pane") }],
    [["--visible", "--size", "80x24", "--", "true"], 2, { message: expect.stringContaining("together") }],
    [["--topic", "???", "--", "true"], 2, { reason: "usage" }],
    [["--", "no-such-program"], 127, { reason: "command_not_found" }],
    [["--herdr", "./missing", "--", "true"], 1, { reason: "herdr_not_found" }],
    [["--herdr", "true", "--", "true"], 1, { reason: "herdr_failed" }],
    [["--herdr", noServer, "--", "true"], 1, { reason: "server_failed", message: expect.stringContaining("panicked") }],
    [["--herdr", noClient, "--", "true"], 1, { reason: "client_failed", result: "removed" }],
    [["--dry-run", "--", "touch", "ran"], 0, { result: "would_start" }],
  ]) {
    expect(await w.run(throwaway(w, "run", ...args)), args.join(" ")).toMatchObject({ status, record: fields });
  }
  const unwritable = await w.run(["herdr-throwaway", "run", "--json", "--evidence", "file/x", "--", "touch", "ran"]);
  expect(unwritable).toMatchObject({ status: 1, record: { reason: "bad_path" } });
  expect(existsSync(w.path("ran"))).toBe(false);
  expect(await traces(w)).toEqual(before);
});

test.concurrent("evidence goes under /var/tmp unless told otherwise", async () => {
  await using w = await bareWorld();
  const { record } = await w.run(["herdr-throwaway", "start", "--dry-run"]);
  expect(record.evidence).toBe(`/var/tmp/${record.name}`);
});
