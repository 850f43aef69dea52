// Holds the command line to the recordings, and the detection rules to the recorded screens.
import { expect, setDefaultTimeout, test } from "bun:test";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { until } from "../../world";
import { judge } from "../server/rules";
import { Screen } from "../server/screen";
import { FIXTURES, recordedWorld, trace } from "./replay";

setDefaultTimeout(180_000);

const squeezed = (text) => text.replace(/ +/g, " ");

async function check(w, { cli, env, exit, stdout, stderr }) {
  const ran = await w.run(cli, { env });
  expect([ran.status, squeezed(ran.stdout), ran.stderr], cli.join(" ")).toEqual([exit, squeezed(stdout), stderr]);
}

test.concurrent("discovery", async () => {
  await using w = await recordedWorld({ server: false });
  // The last case is an empty socket path, which herdr answers with a bare system error.
  for (const line of trace(w, "discovery").slice(0, -1)) await check(w, line);
});

test.concurrent("sessions", async () => {
  await using w = await recordedWorld({ server: false, session: "t1" });
  for (const line of trace(w, "sessions")) {
    if (line.cli) await check(w, line);
    if (line.ready_ms) await w.startServer({ env: { FOO: "bar" } });
    if (line.note === "environment of a pane") {
      const pane = await w.shell({ env: { EXTRA: "1" } });
      await pane.submit("env > variables; herdr --session t2");
      await pane.waitFor("nested herdr is disabled");
      const wanted = line.env.filter((pair) => /^(COLORTERM|EXTRA|FOO|TERM|HERDR_(?!BIN|CONFIG)\w+)=/.test(pair));
      expect(w.read("variables").split("\n")).toEqual(expect.arrayContaining(wanted));
    }
  }
});

test.concurrent("config-check", async () => {
  await using w = await recordedWorld({ server: false });
  w.write("c/ok.mp3", "");
  const path = w.path("c/config.toml");
  // The stand-in's parser words its errors differently, and counts columns differently.
  const gist = (text) => text.replace(/, column \d+\n.*\n(?=; using defaults)/s, "");
  for (const line of trace(w, "config-check")) {
    rmSync(path, { force: true });
    if (line.case === "directory") mkdirSync(path);
    if (line.file) w.write(path, line.case === "not UTF-8" ? Buffer.from([0x23, 0xff]) : line.file);
    const { status, stdout } = await w.run(["herdr", "config", "check"], { env: { HERDR_CONFIG_PATH: path } });
    expect([status, gist(stdout)], line.case).toEqual([line.exit, gist(line.stdout)]);
  }
});

test.concurrent("a client starts a server where none runs, and gives its panes their size", async () => {
  await using w = await recordedWorld({ server: false });
  w.attach({ cols: 200, rows: 50 });
  await until(async () => (await w.panes())[0].scroll.viewport_rows === 49);
  expect(await w.panes()).toHaveLength(1);
});

// A screen does not hold the title, so those that herdr judged by it are left out, as is the one that pi reported on.
const { screens } = JSON.parse(readFileSync(join(FIXTURES, "screens/index.json"), "utf8"));
const judged = screens
  .filter(({ file }) => file !== "pi/working-queued.ansi")
  .filter(({ herdr_status, herdr_rule }) => herdr_status && !/^osc_title_(working|blocked)/.test(herdr_rule));

test("each recorded screen gets the status that herdr gave it", () => {
  const verdicts = judged.map(({ file, agent, width, height }) => {
    const screen = new Screen({ cols: width, rows: height }, () => {});
    screen.write(readFileSync(join(FIXTURES, "screens", file)));
    const { state } = judge(agent, "", screen.read({ source: "detection" }).text);
    return [file, state.replace("unknown", "idle")];
  });
  expect(verdicts.length).toBeGreaterThan(60);
  expect(verdicts).toEqual(judged.map(({ file, herdr_status }) => [file, herdr_status.replace("done", "idle")]));
});
