import { expect, setDefaultTimeout, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { BIN } from "../../scripts/dev/tools";
import { bootstrap, fleetWorld as fleet, withLib } from "../support/fleet";
import type { World, WorldOptions } from "../support/world";

setDefaultTimeout(120_000);

const fleetWorld = (options?: WorldOptions) => fleet({ agents: () => {}, ...options });
const generated = (w: World) => w.path(".config/herdr/herdr-server-config.toml");

async function paneEnvironment(w: World): Promise<Record<string, string>> {
  const pane = await w.shell();
  await pane.submit(`env > env.tmp && mv env.tmp ${pane.term}.env`);
  const text = await w.until(() => w.read(`${pane.term}.env`), "the pane's environment");
  return Object.fromEntries(text.split("\n").map((line) => line.split(/=(.*)/s, 2)));
}

/** A herdr that notes each start of a server, and is slow about it. With `run` empty, the server is its child. */
function countingHerdr(w: World, run = "exec"): string {
  const script = `#!/bin/sh\n[ "$3$4" = server ] && echo start >>"$HOME/starts" && sleep 0.3\n${run} "${w.herdr}" "$@"\nexit $?\n`;
  return w.write("wrapper/herdr", script, 0o755);
}

/** A PATH with the system's programs, less these. */
function pathWithout(w: World, ...missing: string[]): string {
  fs.mkdirSync(w.path("few"));
  for (const name of "bash sh env cp mv perl readlink dirname mkdir sleep tail sed timeout flock setsid".split(" ")) {
    const path = Bun.which(name);
    if (path && !missing.includes(name)) fs.symlinkSync(path, w.path("few", name));
  }
  return `${w.bin}:${w.path("few")}`;
}

test.concurrent("sourcing lib.sh only defines things, and a bootstrap leaves the caller's shell alone", async () => {
  await using w = await fleetWorld();
  const state = "(set +o; shopt; trap; umask; pwd; export -p; jobs; echo $#)";
  const script = `${state} >a; . ${BIN}/lib.sh; . ${BIN}/lib.sh; ${state} >b; drover_bootstrap; ${state} >c`;
  expect(await w.sh(script, { env: { HERDR_PANE_ID: "w1:p1" } })).toMatchObject({ status: 0, stdout: "", stderr: "" });
  expect([w.read("b"), w.read("c")]).toEqual([w.read("a"), w.read("a")]);
});

test.concurrent("S4: a server started from Claude Code in a pane hands none of that down", async () => {
  await using w = await fleetWorld();
  await w.startServer({ session: "outer" });
  const inherited = {
    CLAUDE_CODE_CHILD_SESSION: "1",
    CLAUDECODE: "1",
    DROVER_AGENT_NAME: "pm",
    HERDR_AGENT: "claude",
    HERDR_PLUGIN_ID: "x",
  };
  const outer = { HERDR_SOCKET_PATH: w.socketOf("outer"), HERDR_SESSION: "outer", HERDR_ENV: "1" };
  await bootstrap(w, { env: { ...inherited, ...outer, CLAUDE_CODE_USE_BEDROCK: "0" } });
  const env = await paneEnvironment(w);
  expect(Object.keys(inherited).filter((name) => name in env)).toEqual([]);
  expect(env).toMatchObject({
    HERDR_SOCKET_PATH: w.socket,
    HERDR_CONFIG_PATH: generated(w),
    DROVER_SESSION: "fleet",
    CLAUDE_CODE_USE_BEDROCK: "0",
  });
  const pid = await withLib(w, "drover_server_is_ours; drover_server_pid", { env: outer });
  expect(Number(pid.stdout)).toBe(await w.serverPid());
});

test.concurrent.each([
  ["the system's tools", []],
  ["perl alone, as on macOS", ["flock", "setsid", "timeout"]],
])("parallel bootstraps give one server, with %s", async (_, missing) => {
  await using w = await fleetWorld();
  const env = { REAL_HERDR: countingHerdr(w), PATH: pathWithout(w, ...missing) };
  const results = await Promise.all(Array.from({ length: 5 }, () => bootstrap(w, { env })));
  expect(results.map(({ stdout, stderr }) => stdout + stderr).join("")).toBe("");
  expect(w.read("starts")).toBe("start\n");
  const pid = await w.serverPid();
  expect(Number(await w.must(["ps", "-o", "pgid=", "-p", String(pid)]))).toBe(pid);
});

test.concurrent("a bootstrap that is killed half-way leaves no stuck lock, and a server that is ours", async () => {
  await using w = await fleetWorld();
  const held = `#!/bin/sh\n[ "$3" = server ] && until [ -e "$HOME/go" ]; do sleep 0.05; done\nexec "${w.herdr}" "$@"\n`;
  const env = { REAL_HERDR: w.write("held", held, 0o755) };
  const job = w.start(["bash", "-c", `. ${BIN}/lib.sh; drover_bootstrap`], { env });
  await w.until(() => fs.readdirSync(join(w.state, ".drover/servers")).some((name) => name.endsWith(".json")));
  process.kill(-job.pid, "SIGKILL");
  await job.done;
  w.write("go", "");
  await w.until(() => w.call("workspace.list"), "the server");
  expect((await bootstrap(w)).stderr).toBe("");
});

test.concurrent("a server that is the child of a wrapper is recorded too", async () => {
  await using w = await fleetWorld();
  await bootstrap(w, { env: { REAL_HERDR: countingHerdr(w, "") } });
  expect((await withLib(w, "drover_server_is_ours")).status).toBe(0);
});

test.concurrent("each start and each reload regenerates the config, and a stop can be repeated", async () => {
  await using w = await fleetWorld();
  const source = w.write("dot/c.toml", w.read(w.configPath));
  const env = { HERDR_CONFIG_PATH: source };
  await bootstrap(w, { env });
  await w.killServer();
  fs.appendFileSync(source, "# second start\n");
  await bootstrap(w, { env });
  expect(w.read("dot/herdr-server-config.toml")).toContain("# second start");

  const toast = async () => (await w.call("notification.show", { title: "x" })).reason;
  expect(await toast()).toBe("disabled");
  fs.appendFileSync(source, '[ui.toast]\ndelivery = "herdr"\n');
  // This caller does not know the source that the server was started from.
  expect((await withLib(w, "drover_reload")).status).toBe(0);
  expect(await toast()).not.toBe("disabled");

  fs.rmSync(w.path("dot/herdr-server-config.toml"));
  const lost = await withLib(w, "drover_reload");
  expect(lost).toMatchObject({ status: 1, stderr: expect.stringContaining("Restart the server") });
  expect(w.read(join(w.state, ".drover/servers/fleet.log.old"))).toContain("herdr server running");

  const stopped = await withLib(w, "drover_stop; drover_stop; drover_server_up || echo $?");
  expect(stopped).toMatchObject({ status: 0, stdout: "1\n" });
});

test.concurrent("a server that someone else started is used, with a warning, and never recorded", async () => {
  await using w = await fleetWorld({ server: true });
  const pid = await w.serverPid();
  expect((await bootstrap(w)).stderr).toContain("not the one that Drover started");
  expect(await withLib(w, "drover_server_pid; drover_server_is_ours")).toMatchObject({ status: 3, stdout: `${pid}\n` });
});

test.concurrent("with no config written, it warns and starts the server anyway", async () => {
  await using w = await fleetWorld();
  w.write("alone/lib.sh", fs.readFileSync(join(BIN, "lib.sh")));
  const result = await w.sh(". alone/lib.sh; drover_bootstrap", { env: { PATH: pathWithout(w) } });
  expect(result).toMatchObject({ status: 0, stderr: expect.stringContaining("No config could be written") });
  expect((await paneEnvironment(w)).HERDR_CONFIG_PATH).toBeUndefined();
});

test.concurrent("what cannot be started is named", async () => {
  await using w = await fleetWorld();
  const broken = w.write("broken", '#!/bin/sh\necho "no terminal left" >&2\nexit 1\n', 0o755);
  for (const [env, status, words] of [
    [{ DROVER_SESSION: "default" }, 2, "cannot be default"],
    [{ DROVER_SESSION: "../x" }, 2, "use only letters"],
    [{ REAL_HERDR: "absent" }, 127, "Cannot find absent"],
    [{ REAL_HERDR: broken }, 1, "did not come up"],
  ] as const) {
    const result = await withLib(w, "drover_bootstrap", { env });
    expect(result).toMatchObject({ status, stdout: "", stderr: expect.stringContaining(words) });
  }
  expect(w.processes()).toEqual([]);
});

test.concurrent.each([
  ['{"error":{"code":"protocol_mismatch"}}', 0],
  ['Error: Os { code: 1, kind: PermissionDenied, message: "Operation not permitted" }', 8],
])("a herdr that says %s is not taken for a server that is down", async (said, status) => {
  await using w = await fleetWorld();
  const script = `#!/bin/sh\necho "$3" >>"$HOME/verbs"\necho '${said}' >&2\nexit 1\n`;
  const env = { REAL_HERDR: w.write("refusing", script, 0o755) };
  expect((await withLib(w, "drover_bootstrap", { env })).status).toBe(status);
  expect(w.read("verbs")).toBe("workspace\n");
  expect((await withLib(w, "drover_stop", { env })).status).toBe(1);
});
