import { describe, expect, setDefaultTimeout, test } from "bun:test";
import { cpSync, existsSync, mkdirSync, readdirSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { BIN } from "../../scripts/dev/tools";
import { agentLog } from "../support/agent/log";
import { type Kind, MANAGERS, managedWorld } from "../support/managers/jobs";
import { parsePlist } from "../support/managers/plist";
import { quote, until, type World, world } from "../support/world";

setDefaultTimeout(240_000);

const FLEET = { server: false, session: "fleet" };
const isUp = (w: World) => w.call("workspace.list").then(Boolean, () => false);
const isAlive = (w: World, pid: number) => w.processes().includes(pid);

/** Puts herdr behind a wrapper that fails the verb named in the file `refuse`. */
function unreliableHerdr(w: World): void {
  const script = `#!/bin/sh
[ "$3" != "$(cat ${quote(w.path("refuse"))})" ] || { echo refused | tee ${quote(w.path("refused"))} >&2; exit 1; }
exec ${quote(readlinkSync(w.herdr))} "$@"
`;
  w.write("refuse", "nothing");
  w.env.REAL_HERDR = w.write("wrapped/herdr", script, 0o755);
}

describe("serve_session.sh", () => {
  test.concurrent.each([
    ["SIGUSR1", [], "nothing", 75, false],
    ["SIGUSR1", ["--launchd"], "nothing", 0, false],
    ["SIGUSR1", [], "session", 74, true],
    ["SIGUSR1", ["--launchd", "--retry-code", "9"], "session", 9, true],
    ["SIGUSR2", [], "nothing", 75, true],
    ["SIGTERM", ["--launchd"], "nothing", 143, true],
  ] as const)("%s with %j, herdr refusing %s, exits %d", async (signal, flags, refused, status, staysUp) => {
    await using w = await world({ ...FLEET, prepare: unreliableHerdr });
    const launcher = w.start(["serve_session.sh", ...flags]);
    await until(() => launcher.stderr.includes("Serving"));
    w.write("refuse", refused);
    launcher.kill(signal);
    expect([(await launcher.done).status, await isUp(w)]).toEqual([status, staysUp]);
  });

  test.concurrent("it outlasts a server that will not start", async () => {
    await using w = await world({ ...FLEET, prepare: unreliableHerdr });
    w.write("refuse", "server");
    const launcher = w.start(["serve_session.sh"]);
    await until(() => launcher.stderr.includes("next start is in 1s"));
    w.write("refuse", "nothing");
    await until(() => isUp(w));
  });

  test.concurrent("bad arguments start nothing", async () => {
    await using w = await world(FLEET);
    for (const line of [
      "serve_session.sh --retry-code 75",
      "serve_session.sh --retry-code 0",
      "serve_session.sh --retry-code",
      "serve_session.sh --retry-code 9 --retry-code=8",
      "service.sh install --dry-run --timeout 5s --timeout=6s",
      "serve_session.sh api",
      "DROVER_SESSION=default serve_session.sh",
      "service.sh",
      "service.sh install --timeout 5",
      "service.sh install --systemd --launchd",
      "LANG=$'a\\nExecStartPre=b' service.sh install --dry-run",
    ]) {
      const { status, stdout, stderr } = await w.sh(line);
      expect([line, status, stdout, stderr !== ""]).toEqual([line, 2, "", true]);
    }
    expect(await isUp(w)).toBe(false);
  });
});

test.concurrent("the manual's plist is the one that service.sh writes, but for its paths", async () => {
  await using w = await world(FLEET);
  const manual = parsePlist(
    /<plist.*<\/plist>/s.exec(w.read(join(import.meta.dir, "../../docs/service.md")))?.[0] ?? "",
  );
  const written = parsePlist(await w.must(["service.sh", "install", "--launchd", "--dry-run"]));
  const anyPath = expect.stringMatching(/^\//);
  expect(manual).toEqual({
    ...written,
    ProgramArguments: [anyPath, "--launchd"],
    EnvironmentVariables: { PATH: anyPath, DROVER_SESSION: "fleet" },
    StandardOutPath: anyPath,
    StandardErrorPath: anyPath,
  });
  expect([written.KeepAlive, written.AbandonProcessGroup]).toEqual([{ SuccessfulExit: false }, true]);
});

async function installable(kind: Kind) {
  const m = await managedWorld(kind, { ...FLEET, prepare: unreliableHerdr });
  const job = kind === "systemd" ? "drover-fleet" : "dev.drover.fleet";
  const service = (...args: string[]) => m.w.run(["service.sh", `--${kind}`, ...args]);
  const retire = () => m.w.sh(`retire-run identify ${m.manager.flags(job).join(" ")} | retire-run - --signal USR1`);
  const stopsByName = () => m.manager.gate.verbs().filter((verb) => /stop|kill|disable|bootout|restart/.test(verb));
  return { ...m, job, file: m.manager.fileOf(job), service, retire, stopsByName };
}

describe.each(MANAGERS)("service.sh under %s", (kind, skipped) => {
  const scenario = test.concurrent.skipIf(skipped);

  scenario("from any folder, it installs a job whose agents outlive a launcher, and which retires", async () => {
    await using s = await installable(kind);
    const { w, manager, job } = s;
    const odd = w.path(`a b'c"d%h$HOME\${X}\\e&f<g>;h=é`);
    mkdirSync(odd);
    for (const file of readdirSync(BIN).filter((name) => !name.startsWith("."))) {
      (file.endsWith(".sh") ? cpSync : symlinkSync)(join(BIN, file), join(odd, file));
    }
    Object.assign(w.env, { PATH: `${odd}:relative:${w.env.PATH}`, DROVER_GUARD_SCRIPT: odd, A_TOKEN: "not copied" });
    expect((await s.service("status")).status).toBe(6);
    const planned = await s.service("install", "--dry-run");
    expect(existsSync(s.file)).toBe(false);
    expect(await s.service("install")).toMatchObject({ status: 0 });
    expect(w.read(s.file)).toBe(planned.stdout);
    expect(planned.stdout).not.toMatch(/not copied|relative/);

    const { process: agent } = JSON.parse(await w.must(["create_session.sh", "api"]));
    expect(agentLog(w.home, { event: "start" })).toMatchObject([{ env: { DROVER_GUARD_SCRIPT: odd } }]);
    const [first, server] = [await manager.pid(job), await w.serverPid()];
    expect((await s.service("install")).status).toBe(0);
    expect(await s.service("status")).toMatchObject({ status: 0, stdout: expect.stringContaining(`pid ${first}`) });

    const adopted = (old: number) =>
      until(async () => {
        const pid = await manager.pid(job);
        return pid !== old && w.read(`${w.state}/.drover/servers/fleet.launcher`) === `${pid}\n` && pid;
      }) as Promise<number>;
    process.kill(first, "SIGKILL");
    const second = await adopted(first);

    w.write("refuse", "session");
    expect((await s.retire()).record.result).toMatch(/restarting|replaced/);
    await adopted(second);
    expect([await w.serverPid(), isAlive(w, agent.pid)]).toEqual([server, true]);

    w.write("refuse", "nothing");
    expect((await s.retire()).record).toMatchObject({
      result: "stopped",
      ending: { code: kind === "systemd" ? 75 : 0 },
    });
    expect([await manager.isDown(job), await isUp(w), s.stopsByName()]).toEqual([true, false, []]);

    expect((await s.service("install")).status).toBe(0);
    const again = await until(() => agentLog(w.home, { event: "ready" }).find(({ pid }) => pid !== agent.pid));
    expect((await s.service("uninstall")).stdout).toContain("agents still run");
    expect([await manager.pid(job), existsSync(s.file), isAlive(w, again.pid)]).toEqual([0, false, true]);
    expect(await s.service("uninstall")).toMatchObject({ status: 0, stdout: expect.stringContaining("not installed") });
  });

  scenario("a failed install undoes itself, with no stop by name", async () => {
    await using s = await installable(kind);
    s.w.write("refuse", "server");
    const { status, stderr } = await s.service("install", "--timeout", "2s");
    expect([status, await s.manager.isDown(s.job), s.stopsByName()]).toEqual([1, true, []]);
    // launchd lets go of a job only by name, so there the file is left and reported.
    expect(stderr).toContain(kind === "systemd" ? "install is undone" : "service.sh uninstall");
    expect(existsSync(s.file)).toBe(kind === "launchd");
  });

  scenario("Ctrl-C undoes an install, and says so", async () => {
    await using s = await installable(kind);
    s.w.write("refuse", "server");
    const install = s.w.start(["service.sh", `--${kind}`, "install"]);
    await until(() => existsSync(s.w.path("refused")));
    install.kill("SIGINT");
    expect(await install.done).toMatchObject({ status: 1, stderr: expect.stringContaining("Interrupted") });
    expect([await s.manager.isDown(s.job), s.stopsByName()]).toEqual([true, []]);
  });

  scenario("the undo spares a run that somebody else has started", async () => {
    await using s = await installable(kind);
    const { w, manager, job } = s;
    w.write("refuse", "server");
    const install = w.start(["service.sh", `--${kind}`, "install"]);
    const ours = await until(() => manager.pid(job));
    // Five reads from now, the install has noted its run.
    const reads = () => manager.gate.verbs().length;
    const then = reads();
    await until(() => reads() >= then + 5);
    const read = manager.gate.hold(kind === "systemd" ? "show" : "print");
    await read.reached();
    process.kill(ours, "SIGKILL");
    await until(async () => (await manager.pid(job)) !== ours);
    await manager.start(job);
    const theirs = await until(() => manager.pid(job));
    read.release();
    expect(await install.done).toMatchObject({ status: 1, stderr: expect.stringContaining(`as pid ${theirs}`) });
    expect([await manager.pid(job), existsSync(s.file), s.stopsByName()]).toEqual([theirs, true, []]);
  });

  scenario("a file of somebody else's, or a manager that does not answer, changes nothing", async () => {
    await using s = await installable(kind);
    s.w.write(s.file, "mine");
    for (const verb of ["install", "uninstall"]) expect((await s.service(verb)).status).toBe(3);
    expect(s.w.read(s.file)).toBe("mine");
    rmSync(s.file);

    // The hint names the session that only this call had.
    const other = s.w.write(s.file.replace("fleet", "other"), "Written by Drover's service.sh");
    const hint = (await s.w.sh(`DROVER_SESSION=other service.sh install --${kind}`)).stderr.split(": ").at(-1);
    expect((await s.w.sh(`${hint?.trim()} --dry-run`)).stdout).toEndWith(`remove ${other}\n`);

    // A retire-run that says nothing has not said that the job runs.
    for (const file of ["service.sh", "lib.sh"]) s.w.write(`copy/${file}`, s.w.read(join(BIN, file)), 0o755);
    s.w.write("copy/retire-run", "#!/bin/sh\nexit 1\n", 0o755);
    expect(await s.w.sh(`copy/service.sh status --${kind}`)).toMatchObject({ status: 8, stdout: "" });

    s.manager.gate.fail(kind === "systemd" ? "show" : "print");
    for (const verb of ["install", "uninstall", "status"]) expect((await s.service(verb)).status).toBe(8);
    expect([existsSync(s.file), s.stopsByName()]).toEqual([false, []]);
  });

  if (kind === "systemd") {
    scenario("the undo leaves a session that was up before the install", async () => {
      await using s = await installable(kind);
      const { process: agent } = JSON.parse(await s.w.must(["create_session.sh", "api"]));
      s.manager.gate.fail("enable");
      expect(await s.service("install")).toMatchObject({ status: 1, stderr: expect.stringContaining("is undone") });
      expect([await s.manager.isDown(s.job), existsSync(s.file)]).toEqual([true, false]);
      expect([await isUp(s.w), isAlive(s.w, agent.pid)]).toEqual([true, true]);
    });
  }
});
