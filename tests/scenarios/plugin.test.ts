// The herdr plugin, installed from the checkout, as the person at a real herdr client sees it.
import { expect, test } from "bun:test";
import { cpSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { version } from "../../package.json";
import { ROOT } from "../../scripts/dev/compile";
import { BIN } from "../../scripts/dev/tools";
import { installedIn } from "../support/install";
import { realHerdrOnly, until, world } from "../support/world";

const manifest = Bun.TOML.parse(readFileSync(join(ROOT, "plugin/herdr-plugin.toml"), "utf8"));

/** Lays the plugin out as an install does, and takes Drover off the server's PATH. */
function lay(w) {
  cpSync(join(ROOT, "plugin"), w.path("my prefix/share/drover/plugin"), { recursive: true });
  symlinkSync(BIN, w.path("my prefix/bin"));
  return w.path("my prefix/share/drover/plugin");
}

async function repoWithLane(w) {
  const repo = await w.repo('my "café" \\n');
  await repo.git("worktree", "add", "-b", "pm/parser", w.path("lane"));
  return repo;
}

test("the manifest has Drover's version", () => {
  expect(manifest.version).toBe(version);
});

test.concurrent("the manifest's commands pause, unpause and draw the lanes", async () => {
  await using w = await world();
  const cwd = lay(w);
  const context = JSON.stringify({ focused_pane_cwd: (await repoWithLane(w)).path, focused_pane_agent: "claude" });
  const env = {
    ...installedIn(w, w.bin),
    HERDR_BIN_PATH: "echo",
    HERDR_PLUGIN_ID: "drover",
    HERDR_PLUGIN_CONTEXT_JSON: context,
  };
  const run = (list, id) => w.run(manifest[list].find((one) => one.id === id).command, { cwd, env });
  expect((await run("actions", "pause")).stdout).toMatch(/--entrypoint message --env DROVER_MESSAGE=.*pause/i);
  expect(existsSync(join(w.state, "PAUSE"))).toBe(true);
  expect((await run("actions", "unpause")).status).toBe(0);
  expect(existsSync(join(w.state, "PAUSE"))).toBe(false);
  expect((await run("panes", "lanes")).record).toMatchObject({ branch: "pm/parser" });
});

test.skipIf(realHerdrOnly)("linked into real herdr, each action shows its output in a popup", async () => {
  await using w = await world({ prepare: async (w) => void Object.assign(w.env, installedIn(w, w.bin)) });
  const agent = await w.agent({ cwd: (await repoWithLane(w)).path });
  expect(await w.must([w.herdr, "plugin", "link", lay(w)])).not.toMatch(/"warnings":\["/);
  const client = w.attach({ cols: 160, rows: 40 });
  const shows = (text) => until(() => client.screen().includes(text), `"${text}" on the client`);
  await shows("❯");
  const invoke = async (action, text) => {
    await w.must([w.herdr, "plugin", "action", "invoke", `drover.${action}`]);
    await shows(text);
  };
  const close = async () => {
    await shows("Press any key");
    if (process.env.SHOW) console.log(client.screen());
    client.type("q");
    await until(() => !client.screen().includes("Press any key"), "the popup to close");
  };

  await invoke("lanes", "pm/parser");
  await close();
  await invoke("pause", "Paused");
  expect(existsSync(join(w.state, "PAUSE"))).toBe(true);
  await close();
  await invoke("unpause", "Press any key");
  expect(existsSync(join(w.state, "PAUSE"))).toBe(false);
  await close();
  await invoke("pm", "Seat a PM beside which?");
  client.type("1\r");
  await close();
  const seated = await w.run([join(BIN, "pm-assign"), "list"]);
  expect(seated.records).toMatchObject([{ managed_term: agent.term, pm_state: "live" }]);
});
