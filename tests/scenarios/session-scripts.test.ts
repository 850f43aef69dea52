// The command lines of the session scripts, and how they find what they run.
import { expect, setDefaultTimeout, test } from "bun:test";
import { copyFileSync, existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { BIN } from "../../scripts/dev/tools";
import { agentLog } from "../support/agent/log";
import { fleetWorld, holdSession } from "../support/fleet";
import type { World } from "../support/world";

setDefaultTimeout(120_000);

const SCRIPTS = ["lib.sh", "create_session.sh", "resume_session.sh", "attach_session.sh"];

/** Installs the scripts and these binaries in a folder, and takes all others off PATH. */
function install(w: World, folder: string, binaries: string[]): void {
  mkdirSync(w.path(folder));
  for (const name of SCRIPTS) copyFileSync(join(BIN, name), w.path(folder, name));
  for (const name of binaries) symlinkSync(join(BIN, name), w.path(folder, name));
  w.env.PATH = w.env.PATH?.replace(`:${BIN}`, "");
}

test.concurrent("help, wrong usage and a dry run start no server", async () => {
  await using w = await fleetWorld();
  for (const script of SCRIPTS.slice(1)) {
    expect(await w.run([script, "--help"])).toMatchObject({ status: 0, stdout: expect.stringContaining("Examples") });
  }
  for (const line of [
    "create_session.sh",
    "create_session.sh --backend claude",
    "create_session.sh api --socket x",
    "resume_session.sh",
    "resume_session.sh ''",
    "resume_session.sh api --all",
    "resume_session.sh --al",
    "resume_session.sh api --print",
    "resume_session.sh api --json --print term",
    "resume_session.sh api --continue --dry-run",
    "attach_session.sh api",
  ]) {
    expect(await w.sh(line), line).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining("--help") });
  }
  expect(await w.run(["resume_session.sh", "--all", "--dry-run"])).toMatchObject({ status: 0, stdout: "" });
  expect((await w.run(["create_session.sh", "api", "--dry-run"])).record.reason).toBe("server_down");
  expect(existsSync(w.socket)).toBe(false);
});

test.concurrent("--all means this session's agents, from inside another server's pane too", async () => {
  await using w = await fleetWorld();
  expect(await w.run(["resume_session.sh", "--all", "--continue"])).toMatchObject({ status: 0, stdout: "" });
  await w.must(["create_session.sh", "far"], { env: { DROVER_SESSION: "other" } });
  const env = { HERDR_SOCKET_PATH: w.socketOf("other"), HERDR_PANE_ID: "w1:p1", HERDR_ENV: "1" };
  const created = await w.run(["create_session.sh", "near"], { env });
  expect(created.record.socket).toBe(w.socket);
  expect(created.stderr).toContain("herdr integration install claude");
  expect(await w.must(["resume_session.sh", "--all", "--print", "name"], { env })).toBe("near");

  const mixed = await w.run(["resume_session.sh", "nobody", "near"]);
  expect(mixed).toMatchObject({ status: 6, records: [{ reason: "unknown_name" }, { result: "already_running" }] });
});

test.concurrent("a script finds its binaries through links, and the guard's hook survives an odd path", async () => {
  await using w = await fleetWorld();
  install(w, "it's $HOME", ["agent-spawn", "herdr-config-gen", "restore-cleanup"]);
  // This guard notes how it is called.
  w.write("it's $HOME/restart-guard", `#!/bin/sh\necho "$1 $DROVER_AGENT_NAME" >>~/calls\n`, 0o755);
  symlinkSync("it's $HOME/create_session.sh", w.path("hop"));
  symlinkSync("../hop", join(w.bin, "create"));
  const created = await w.run(["create", "api", "--", "--model", "--dry-run"]);
  expect(created, created.stderr).toMatchObject({ status: 0, record: { result: "started" } });
  await w.until(() => w.read("calls").includes("hook api\n"), "the guard's hook to run");
});

test.concurrent("with agent-spawn alone, and that on PATH, agents still come back", async () => {
  await using w = await fleetWorld();
  install(w, "few", []);
  const missing = await w.run(["few/create_session.sh", "api"]);
  expect(missing).toMatchObject({ status: 127, stderr: expect.stringContaining("agent-spawn is not installed") });

  symlinkSync(join(BIN, "agent-spawn"), join(w.bin, "agent-spawn"));
  expect(await w.run(["few/create_session.sh", "api"])).toMatchObject({ status: 0, record: { result: "started" } });
  await w.killServer();
  await w.until(() => !w.processes().includes(agentLog(w.home)[0]?.pid ?? 0), "the agent to end with its terminal");
  const resumed = await w.run(["few/resume_session.sh", "--all"]);
  expect(resumed).toMatchObject({ status: 0, record: { ok: true, name: "api" } });
  expect(resumed.stderr).toContain("restore-cleanup is not installed");
  expect((await w.run(["few/resume_session.sh", "--all", "--continue"])).status).toBe(127);
});

test.concurrent("the manual's recipe for one's own lib.sh closes a restored shell", async () => {
  await using w = await fleetWorld({ session: "mine" });
  const manual = readFileSync(join(import.meta.dir, "../../docs/sessions.md"), "utf8");
  w.write("own-lib.sh", /```bash\n(.*?)```/s.exec(manual)?.[1] ?? "");
  await w.must(["bash", "-c", ". ./own-lib.sh; start_server"]);
  await holdSession(w, (await w.shell()).pane, "s1");
  await w.stopServer();
  const cleaned = await w.sh(". ./own-lib.sh; start_server && close_leftover s1");
  expect(cleaned).toMatchObject({ status: 0, records: [{ result: "closed" }] });
  expect(await w.panes()).toEqual([]);
});

test.concurrent("create_session.sh takes a value as a value, and its hints lead to its own server", async () => {
  await using w = await fleetWorld();
  const created = await w.run(["create_session.sh", "api", "--label", "--dry-run"]);
  expect(created).toMatchObject({ status: 0, record: { result: "started", label: "--dry-run" } });
  const { record } = await w.run(["create_session.sh", "web", "--tab", "term_0"]);
  expect((await w.sh(record.hint)).stdout).toContain(created.record.term);
});
