// The real binaries, installed from the checkout: separate, compact, and changed over while they run.
import { beforeAll, expect, test } from "bun:test";
import { existsSync, lstatSync, symlinkSync } from "node:fs";
import { version } from "../../package.json";
import { buildCompact } from "../../scripts/dev/build";
import { INSTALLER } from "../../scripts/dev/stage";
import { binaries, SHARED } from "../../scripts/dev/tools";
import { installedIn, MIB, runsMainJob, SLOW, sizeOf } from "../support/install";
import { until, world } from "../support/world";

beforeAll(buildCompact, SLOW);

const PREFIX = "my prefix";
const install = (w, ...args) => w.must([INSTALLER, "install", "--prefix", PREFIX, ...args], { timeoutMs: SLOW });

test(
  "--compact is under 60 MiB in all, and every name, hook, self-call and script works",
  async () => {
    await using w = await world();
    await install(w, "--compact", "--skills");
    const bin = w.path(PREFIX, "bin");
    const env = installedIn(w, bin);
    const sh = (line) => w.sh(line, { env, timeoutMs: SLOW });
    expect([PREFIX, ".claude", ".agents"].reduce((sum, path) => sum + sizeOf(w.path(path)), 0)).toBeLessThan(60 * MIB);
    for (const name of binaries()) expect((await sh(`${name} --version`)).stdout).toBe(`${name} ${version}\n`);
    symlinkSync(`${bin}/pm-await`, w.path("bin/wait-for"));
    expect((await sh("wait-for --version")).stdout).toBe(`pm-await ${version}\n`);
    expect((await w.run([`${bin}/${SHARED}`])).status).toBe(2);

    await runsMainJob(w, env);
    expect(w.read(`${w.state}/.drover/settings/api.json`)).toContain(`${bin}/agent-spawn`);
    // An edge of its own: pm's output, and a hook's exit status.
    const viaPm = await w.run([`${bin}/pm`, "tail", "--term", (await sh("pm-inspect list")).record.term], {
      env: installedIn(w, w.bin),
    });
    expect(JSON.parse(viaPm.stdout).turns.at(-1).text).toContain("The job is done");
    expect((await sh("restart-guard hook --no-such-flag")).status).toBe(1);
    // Only the agent's hook can tell a name its new session.
    const session = async () => (await sh("agent-spawn --list")).record.session;
    const before = await session();
    await w.pane((await sh("pm-inspect list")).record).submit("/clear");
    await until(async () => (await session()) !== before, "the hook's report");
    // It runs its own executable to hold the client's terminal.
    expect((await sh("herdr-throwaway run -- herdr pane list")).status).toBe(0);
    expect(await sh("create_session.sh web --backend claude")).toMatchObject({ status: 0, record: { name: "web" } });
    expect((await sh(". lib.sh && drover_server_is_ours && drover_stop")).status).toBe(0);
  },
  SLOW,
);

test(
  "waits and hooks outlive a switch to compact, a switch back and an uninstall",
  async () => {
    await using w = await world();
    const chosen = ["agent-spawn", "pm-dispatch", "pm-await"];
    const bin = w.path(PREFIX, "bin");
    const env = installedIn(w, bin);
    await install(w, ...chosen);
    w.write("mission.md", `[[wait ${w.path("go")}]]\n`);
    await w.must(["sh", "-c", "agent-spawn --cwd . --backend claude --name api | pm-dispatch - --file mission.md"], {
      env,
    });
    const hook = JSON.parse(w.read(`${w.state}/.drover/settings/api.json`)).hooks.Stop[0].hooks[0].command;

    const waits = [];
    for (const flags of [["--compact"], []]) {
      waits.push(w.start([`${bin}/pm-await`, "--name", "api"], { env }));
      await install(w, ...chosen, ...flags);
      const compact = flags.length > 0;
      expect([lstatSync(`${bin}/pm-await`).isSymbolicLink(), existsSync(`${bin}/${SHARED}`)]).toEqual([
        compact,
        compact,
      ]);
      expect(await w.sh(hook, { env, stdin: "{}" })).toMatchObject({ status: 0 });
    }
    await w.must([`${bin}/drover`, "uninstall"]);
    expect(existsSync(w.path(PREFIX))).toBe(false);
    expect(waits.map((wait) => wait.running)).toEqual([true, true]);
    w.write("go", "");
    await until(() => waits.every((wait) => !wait.running), "both waits to end");
    for (const wait of waits) expect(await wait.done).toMatchObject({ status: 0, record: { result: "marker" } });
  },
  SLOW,
);
