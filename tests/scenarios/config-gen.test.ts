import { expect, setDefaultTimeout, test } from "bun:test";
import * as fs from "node:fs";
import { basename, join } from "node:path";
import { parse } from "smol-toml";
import { type RunOptions, type World, world } from "../support/world";

setDefaultTimeout(120_000);

const OUTPUT = "herdr-server-config.toml";
const OWN_NAME = /\/herdr-server-config\.[0-9a-f]{12}\.toml$/;
const SETTINGS = "# mine\n[ui]\nsidebar_width = 30\n";
const OFF = { session: { resume_agents_on_restore: false } };
const MERGED = { ui: { sidebar_width: 30 }, ...OFF };

const bare = () => world({ server: false, agents: () => {} });
const settingsIn = (path: string) => JSON.parse(JSON.stringify(parse(fs.readFileSync(path, "utf8"))));

async function generate(w: World, args: string[] = [], options: RunOptions = {}) {
  const { status, stdout, stderr } = await w.run(["herdr-config-gen", ...args], options);
  expect({ status, stdout }, stderr).toEqual({ status: 0, stdout: expect.stringMatching(/^\/.*\n$/) });
  const path = stdout.trimEnd();
  return { path, stderr, settings: settingsIn(path) };
}

test.concurrent("the source is found as herdr finds it, and the output lies beside it", async () => {
  await using w = await bare();
  const env = { XDG_CONFIG_HOME: w.path("xdg"), HERDR_CONFIG_PATH: "env/my config.toml" };
  const cases = [
    [".config/herdr/config.toml", [], {}],
    ["xdg/herdr/config.toml", [], { ...env, HERDR_CONFIG_PATH: undefined }],
    ["env/my config.toml", [], env],
    ["flag/c.toml", ["--source", "flag/c.toml"], env],
  ] as const;
  for (const [source, args, env] of cases) {
    w.write(source, `# ${source}\n${SETTINGS}`);
    const made = await generate(w, [...args], { env });
    expect(made).toEqual({ path: w.path(source, "..", OUTPUT), stderr: "", settings: MERGED });
    expect(w.read(made.path)).toContain(`# ${source}\n${SETTINGS}`);
    expect(w.read(source)).toBe(`# ${source}\n${SETTINGS}`);
    expect(fs.statSync(made.path).mode & 0o777).toBe(0o600);
    expect(fs.readdirSync(w.path(source, "..")).sort()).toEqual([basename(source), OUTPUT].sort());
  }
});

test.concurrent("no source is no error", async () => {
  await using w = await bare();
  for (const HERDR_CONFIG_PATH of [undefined, "", "/dev/null"]) {
    fs.rmSync(w.path(".config"), { recursive: true });
    const made = await generate(w, [], { env: { HERDR_CONFIG_PATH } });
    expect(made).toEqual({ path: w.path(".config/herdr", OUTPUT), stderr: "", settings: OFF });
  }
});

test.concurrent("in a pane, the generated file leads back to its original", async () => {
  await using w = await bare();
  const source = w.write("dot/c.toml", "onboarding = false\n");
  const { path } = await generate(w, ["--source", source]);
  const env = { HERDR_CONFIG_PATH: path };
  w.write(source, SETTINGS);
  expect(await generate(w, [], { env })).toMatchObject({ path, settings: MERGED });
  // As herdr does when its welcome screen is dismissed.
  w.write(path, `onboarding = false\n${w.read(path)}`);
  expect(await generate(w, [], { env })).toEqual({ path, stderr: "", settings: MERGED });

  w.write(w.configPath, SETTINGS);
  const deleted = w.path(".config/herdr", OUTPUT);
  expect(await generate(w, [], { env: { HERDR_CONFIG_PATH: deleted } })).toMatchObject({ settings: MERGED });
});

test.concurrent("notices do not reject the merge, and a relative sound still resolves", async () => {
  await using w = await bare();
  w.write("dot/ding.mp3", "");
  const text = `\ufeff[ui]\r\nnope = 1\r\n[ui.sound]\r\npath = "ding.mp3"\r\ndone_path = "gone.mp3"\r\n[nope]\r\na = 1\r\n`;
  const { path, stderr } = await generate(w, ["--source", w.write("dot/c.toml", text)]);
  expect(stderr).toBe("");
  expect(w.read(path)).toStartWith("\ufeff#");
  expect(w.read(path)).toContain(text.slice(1));
  const check = await w.run(["herdr", "config", "check"], { env: { HERDR_CONFIG_PATH: path } });
  expect(check.status).toBe(1);
  expect(check.stdout).toContain("gone.mp3");
  expect(check.stdout).not.toMatch(/ding\.mp3|using defaults/);
});

test.concurrent("a source that cannot be kept gives the key alone, with the cause and line", async () => {
  await using w = await bare();
  const cases: [string | Uint8Array, RegExp][] = [
    ["a = 1\nb = \n", /line 2: not valid TOML/],
    ["\n\nsession = 1\n", /line 3: session is not a table/],
    [Buffer.from("a = 1\n# caf\xe9\n", "latin1"), /line 2: not UTF-8/],
    ['[session]\n[ui]\nsidebar_width = "wide"\n', /line 3: herdr rejects it: invalid type/],
    ["[ui]\ntoast = { enabled = true, }\n", /line 2: herdr rejects it/],
    ["#".repeat(5 << 20), /over the limit of 4 MiB/],
  ];
  for (const [text, warning] of cases) {
    w.write(w.configPath, text);
    expect(await generate(w)).toMatchObject({ settings: OFF, stderr: expect.stringMatching(warning) });
    expect(fs.readFileSync(w.configPath).equals(Buffer.from(text))).toBe(true);
  }
  await w.must(["mkfifo", "pipe"]);
  expect((await generate(w, ["--source", "pipe"])).stderr).toContain("not a regular file");
});

test.concurrent("a check that cannot run, fails or hangs gives the key alone and two warnings", async () => {
  await using w = await bare();
  w.write(w.configPath, SETTINGS);
  const script = (name: string, body: string) => w.write(name, `#!/bin/sh\n${body}\n`, 0o755);
  const cases: [string[], RunOptions, string][] = [
    [[], { env: { REAL_HERDR: w.path("absent") } }, "cannot run"],
    [["--herdr", script("broken", "exit 2")], { env: { REAL_HERDR: w.herdr } }, "failed with status 2"],
    [["--herdr", script("hangs", "sleep 600"), "--timeout", "200ms"], {}, "gave no answer"],
  ];
  for (const [args, options, cause] of cases) {
    const { settings, stderr } = await generate(w, args, options);
    expect(settings).toEqual(OFF);
    expect(stderr.trimEnd().split("\n")).toEqual([expect.stringContaining(cause), expect.stringContaining(cause)]);
  }
  await w.until(() => w.processes().length === 0, "the hung check to be ended");
  fs.rmSync(w.herdr);
  expect(await generate(w, ["--no-check"])).toMatchObject({ settings: MERGED, stderr: "" });
});

const OBSTACLES: Record<string, (w: World, output: string) => Promise<string> | string> = {
  "the source itself": (w, output) => w.write(output, SETTINGS),
  "the source, through a linked folder": (w, output) => {
    w.write(output, SETTINGS);
    fs.symlinkSync(w.path("d"), w.path("alias"));
    return w.path("alias", OUTPUT);
  },
  "the target of a linked source": (w, output) => {
    fs.symlinkSync(w.write(output, SETTINGS), w.path("d/c.toml"));
    return w.path("d/c.toml");
  },
  "a link to the source": (w, output) => {
    fs.symlinkSync(w.write("d/c.toml", SETTINGS), output);
    return w.path("d/c.toml");
  },
  "a hard link to the source": (w, output) => {
    fs.linkSync(w.write("d/c.toml", SETTINGS), output);
    return w.path("d/c.toml");
  },
  "a file of the user's": (w, output) => {
    w.write(output, "# mine too\n");
    return w.write("d/c.toml", SETTINGS);
  },
  "another source's output": async (w) => {
    await generate(w, ["--source", w.write("d/other.toml", "")]);
    return w.write("d/c.toml", SETTINGS);
  },
};
for (const [kind, link] of [
  ["link", fs.symlinkSync],
  ["hard link", fs.linkSync],
] as const) {
  OBSTACLES[`an output that the source has become a ${kind} to`] = async (w, output) => {
    await generate(w, ["--source", w.write("d/c.toml", SETTINGS)]);
    w.write(output, `${w.read(output)}# edited\n`);
    fs.rmSync(w.path("d/c.toml"));
    link(output, w.path("d/c.toml"));
    return w.path("d/c.toml");
  };
}

test.concurrent.each(Object.keys(OBSTACLES))("the usual name is left alone when it is %s", async (obstacle) => {
  await using w = await bare();
  const output = w.path("d", OUTPUT);
  const source = (await OBSTACLES[obstacle]?.(w, output)) as string;
  const state = () => [w.read(source), w.read(output), fs.lstatSync(output).ino];
  const before = state();
  const made = await generate(w, ["--source", source]);
  expect(made).toEqual({ path: expect.stringMatching(OWN_NAME), stderr: "", settings: MERGED });
  expect(await generate(w, [], { env: { HERDR_CONFIG_PATH: made.path } })).toEqual(made);
  expect(state()).toEqual(before);
});

test.concurrent("a source that is a dangling link to the usual name is not brought to life", async () => {
  await using w = await bare();
  fs.symlinkSync(OUTPUT, w.path("c.toml"));
  expect((await generate(w, ["--source", "c.toml"])).path).toMatch(OWN_NAME);
  expect(fs.existsSync(w.path("c.toml"))).toBe(false);
});

test.concurrent("a source keeps its own name once it has one, and with no safe name nothing is written", async () => {
  await using w = await bare();
  const args = ["--source", w.write("d/c.toml", SETTINGS)];
  fs.mkdirSync(w.path("d", OUTPUT));
  const { path } = await generate(w, args);
  fs.rmdirSync(w.path("d", OUTPUT));
  expect((await generate(w, args)).path).toBe(path);

  const names = [OUTPUT, basename(path)].flatMap((name) => [join("d", name), join("spare", name)]);
  for (const name of names) w.write(name, "# mine\n");
  const failed = await w.run(["herdr-config-gen", ...args, "--fallback-dir", "spare"]);
  expect(failed).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining("Cannot write a config") });
  for (const name of names) expect(w.read(name)).toBe("# mine\n");
  expect([...fs.readdirSync(w.path("d")), ...fs.readdirSync(w.path("spare"))]).toHaveLength(5);
});

const isRoot = process.getuid?.() === 0;
test.concurrent.skipIf(isRoot && !Bun.which("setpriv"))("a read-only folder needs --fallback-dir", async () => {
  await using w = await bare();
  const source = w.write("store/c.toml", SETTINGS);
  fs.chmodSync(w.path("store"), 0o555);
  const unprivileged = isRoot ? ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] : [];
  const line = [...unprivileged, "herdr-config-gen", "--source", source];
  expect(await w.run(line)).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining("--fallback-dir") });
  const path = await w.must([...line, "--fallback-dir", "spare/new"]);
  expect(path).toBe(w.path("spare/new", OUTPUT));
  expect(settingsIn(path)).toEqual(MERGED);
});

test.concurrent("--dry-run prints the path and writes nothing", async () => {
  await using w = await bare();
  expect(await w.must(["herdr-config-gen", "--dry-run"])).toBe(w.path(".config/herdr", OUTPUT));
  expect(fs.readdirSync(w.path(".config/herdr"))).toEqual(["config.toml"]);
});

test.concurrent("parallel runs for three sources in one folder each get their own settings", async () => {
  await using w = await bare();
  const widths = [20, 21, 22];
  for (const width of widths) w.write(`d/${width}.toml`, `[ui]\nsidebar_width = ${width}\n`);
  const all = [...widths, ...widths, ...widths, ...widths];
  const made = await Promise.all(all.map((width) => generate(w, ["--source", `d/${width}.toml`])));
  expect(made.map(({ path }) => settingsIn(path).ui.sidebar_width)).toEqual(all);
  expect(fs.readdirSync(w.path("d"))).toHaveLength(6);
});

const CORPUS = join(import.meta.dir, "../../../shared/cases/configs");
if (!fs.existsSync(CORPUS)) console.error(`Skipping the real configs: there are none at ${CORPUS}`);
test.concurrent.skipIf(!fs.existsSync(CORPUS))("real configs pass herdr's check with their settings", async () => {
  await using w = await bare();
  for (const file of fs.readdirSync(CORPUS).filter((name) => name.endsWith(".toml"))) {
    // Through a link, so that the output lies beside the link.
    fs.symlinkSync(join(CORPUS, file), w.path(file));
    const { settings, stderr } = await generate(w, ["--source", file]);
    const original = settingsIn(w.path(file));
    expect({ settings, stderr }, file).toEqual({
      settings: { ...original, session: { ...original.session, ...OFF.session } },
      stderr: "",
    });
  }
});
