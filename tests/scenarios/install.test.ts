// drover install and uninstall: whose files they touch. Short scripts take the binaries' place, to keep it quick.
// tests/package has the same with the real ones.
import { afterAll, beforeAll, expect, test } from "bun:test";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ROOT } from "../../scripts/dev/compile";
import { INSTALLER, stage } from "../../scripts/dev/stage";
import { binaries, NEEDS, shippedScripts, withNeeds } from "../../scripts/dev/tools";
import { tree } from "../support/install";
import { world } from "../support/world";

const share = fs.mkdtempSync(join(tmpdir(), "drover-share-"));
beforeAll(() => stage(share));
afterAll(() => fs.rmSync(share, { recursive: true }));

const PREFIX = "my tools/it's $HOME [x]";

async function setUp() {
  const w = await world({ server: false, agents: async () => {} });
  const release = (version) => {
    for (const name of [...binaries(), ...shippedScripts()]) {
      w.write(`archive/bin/${name}`, `#!/bin/sh\necho ${name} ${version}\n`, 0o755);
    }
  };
  release(1);
  fs.cpSync(share, w.path("archive/share"), { recursive: true });
  fs.copyFileSync(INSTALLER, w.path("archive/drover"));
  const at = (path = "") => w.path(join(PREFIX, path));
  const install = (...args) => w.run([w.path("archive/drover"), "install", "--prefix", PREFIX, ...args]);
  const uninstall = (...args) => w.run([at("bin/drover"), "uninstall", ...args]);
  return { w, at, release, install, uninstall, [Symbol.asyncDispose]: () => w[Symbol.asyncDispose]() };
}

test.concurrent("all goes under ~/.local, and uninstall leaves HOME as it was, with the source gone", async () => {
  await using s = await setUp();
  const { w } = s;
  const outsideArchive = () => tree(w.home).filter((path) => !path.startsWith("archive"));
  const before = outsideArchive();
  const ran = await w.run([w.path("archive/drover"), "install", "--skills"]);
  expect(ran).toMatchObject({ status: 0, stderr: expect.stringContaining("/.local/bin is not on PATH") });
  expect(tree(w.path(".local/bin"))).toEqual([...binaries(), ...shippedScripts(), "drover"].sort());
  for (const agent of [".claude", ".agents"])
    expect(tree(w.path(`${agent}/skills`))).toEqual(tree(join(ROOT, "skills")));

  fs.rmSync(w.path("archive"), { recursive: true });
  const drover = w.path(".local/bin/drover");
  expect(await w.run([drover, "install"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("only uninstall"),
  });
  expect(await w.run([drover, "uninstall"])).toMatchObject({ status: 0, stderr: "" });
  expect(outsideArchive()).toEqual(before);
});

test.concurrent("a chosen few bring what they run, and a later install adds to them and upgrades them", async () => {
  await using s = await setUp();
  expect((await s.install("pm-await")).status).toBe(0);
  expect(tree(s.at("bin"))).toEqual(["drover", "pm-await"]);
  expect(tree(s.at("share/zsh/site-functions"))).toEqual(["_drover", "_pm-await"]);
  expect(tree(s.w.path(".claude"))).toEqual([]);
  expect((await s.install("pm-await")).stdout).toContain("Wrote 0 files");

  s.release(2);
  expect((await s.install("create_session.sh")).status).toBe(0);
  expect(tree(s.at("bin"))).toEqual(expect.arrayContaining(["agent-spawn", "lib.sh", "restart-guard"]));
  expect(await s.w.must([s.at("bin/pm-await")])).toContain("pm-await 2");
  expect((await s.uninstall()).status).toBe(0);
  expect(fs.existsSync(s.w.path("my tools"))).toBe(false);
});

test.concurrent("--dry-run lists the files and changes nothing", async () => {
  await using s = await setUp();
  expect((await s.install("pm-await", "--dry-run")).stdout).toContain(`Would write ${s.at("bin/pm-await")}\n`);
  expect(fs.existsSync(s.w.path("my tools"))).toBe(false);
  await s.install("pm-await");
  const installed = tree(s.at());
  expect((await s.uninstall("--dry-run")).stdout).toContain(`Would remove ${s.at("bin/pm-await")}\n`);
  expect(tree(s.at())).toEqual(installed);
});

test.concurrent.each([[`${PREFIX}/bin/pm-await`], [".claude/skills/herdr-pm/SKILL.md"]])(
  "the user's own %s stops the install",
  async (path) => {
    await using s = await setUp();
    s.w.write(path, "mine");
    const before = tree(s.w.home);
    expect(await s.install("pm-await", "--skills")).toMatchObject({ status: 3, stderr: expect.stringContaining(path) });
    expect([s.w.read(path), tree(s.w.home)]).toEqual(["mine", before]);
  },
);

test.concurrent("changed, added and linked files outlast an upgrade and an uninstall", async () => {
  await using s = await setUp();
  const { w } = s;
  const [edited, dropped] = [".claude/skills/herdr-pm/SKILL.md", "herdr-pm/references/lanes.md"];
  w.write(".claude/skills/herdr-throwaway/SKILL.md", w.read("archive/share/skills/herdr-throwaway/SKILL.md"));
  await s.install("pm-await", "--skills");
  w.write(edited, "edited");
  w.write(`${PREFIX}/bin/other`, "mine");
  fs.renameSync(w.path(".agents/skills/herdr-pm"), w.path("dotfiles"));
  fs.symlinkSync(w.path("dotfiles"), w.path(".agents/skills/herdr-pm"));
  const dotfiles = tree(w.path("dotfiles"));

  fs.rmSync(w.path(`archive/share/skills/${dropped}`));
  expect(await s.install("pm-await")).toMatchObject({ status: 0, stderr: expect.stringContaining(edited) });
  expect(fs.existsSync(w.path(`.claude/skills/${dropped}`))).toBe(false);
  fs.appendFileSync(s.at("bin/pm-await"), "# patched\n");
  expect((await s.install("pm-await")).status).toBe(3);

  expect(await s.uninstall()).toMatchObject({ status: 0, stderr: expect.stringContaining("bin/pm-await, which has") });
  expect(tree(s.at())).toEqual(["bin", "bin/other", "bin/pm-await"]);
  expect(tree(w.path(".claude/skills")).filter((path) => path.endsWith(".md"))).toEqual([
    "herdr-pm/SKILL.md",
    "herdr-throwaway/SKILL.md",
  ]);
  expect([w.read(edited), tree(w.path("dotfiles"))]).toEqual(["edited", dotfiles]);
});

test.concurrent("a copy that fails changes nothing, and an upgrade killed halfway can be repeated", async () => {
  await using s = await setUp();
  await s.install("pm-await", "pm-status");
  const installed = tree(s.at());
  const versions = () => s.w.must(["sh", "-c", '"$0"/pm-await; "$0"/pm-status', s.at("bin")]);
  const failAtStatus = (program, action) =>
    s.w.write(
      `bin/${program}`,
      `#!/bin/sh\ncase "$*" in *bin/pm-status*) ${action} ;; esac\nexec /bin/${program} "$@"\n`,
      0o755,
    );

  s.release(2);
  const cp = failAtStatus("cp", "exit 1");
  expect(await s.install("pm-await")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("Nothing was changed"),
  });
  expect(tree(s.at())).toEqual(installed);
  expect(await versions()).toMatch(/await 1\n.*status 1/);
  fs.rmSync(cp);

  const mv = failAtStatus("mv", "kill -9 $PPID; exit 1");
  expect((await s.install("pm-await")).signal).toBe("SIGKILL");
  expect(await versions()).toMatch(/await 2\n.*status 1/);
  fs.rmSync(mv);
  s.release(3);
  expect((await s.install("pm-await")).status).toBe(0);
  expect(await versions()).toMatch(/await 3\n.*status 3/);
  expect(tree(s.at())).toEqual(installed);
});

test.concurrent("a damaged manifest, or another install at work, stops it", async () => {
  await using s = await setUp();
  await s.install("pm-await");
  fs.symlinkSync(String(process.pid), s.at(".drover-install.lock"));
  expect(await s.uninstall()).toMatchObject({ status: 3, stderr: expect.stringContaining(`Process ${process.pid}`) });
  fs.rmSync(s.at(".drover-install.lock"));
  fs.appendFileSync(s.at("share/drover/manifest"), "bin/other\n");
  expect(await s.uninstall()).toMatchObject({ status: 1, stderr: expect.stringContaining("damaged") });
  expect(tree(s.at("bin"))).toEqual(["drover", "pm-await"]);
});

test.concurrent("an archive for another platform is refused", async () => {
  await using s = await setUp();
  s.w.write("archive/bin/pm-await", "\0not for this machine", 0o755);
  expect(await s.install()).toMatchObject({ status: 1, stderr: expect.stringContaining("do not run here") });
  expect(fs.existsSync(s.w.path("my tools"))).toBe(false);
});

test.concurrent("wrong usage changes nothing", async () => {
  await using s = await setUp();
  const cases = [
    ["pm-wait", "There is no pm-wait"],
    ["--dryrun", "Unknown flag"],
    ["--prefix=x", "given twice"],
    ["../bin", "Unexpected operand"],
  ];
  for (const [word, said] of cases) {
    expect(await s.install(word)).toMatchObject({ status: 2, stderr: expect.stringContaining(said) });
  }
  for (const prefix of ["", "a\nb"]) expect((await s.w.run([INSTALLER, "install", "--prefix", prefix])).status).toBe(2);
  expect(fs.existsSync(s.w.path("my tools"))).toBe(false);
});

test("each script is installed with every tool that it runs", () => {
  const tools = [...binaries(), ...shippedScripts()];
  expect(tools).toEqual(expect.arrayContaining(Object.entries(NEEDS).flat(2)));
  for (const script of shippedScripts()) {
    const text = fs.readFileSync(join(ROOT, "scripts", script), "utf8");
    const run = [...text.matchAll(/(?:drover_(?:run|tool|needs|has)|ask|show|step) '?([\w.-]+)/g)].map(
      ([, name]) => name,
    );
    expect(withNeeds(script)).toEqual(
      expect.arrayContaining(["lib.sh", ...run.filter((name) => tools.includes(name))]),
    );
  }
});

test("package.json offers every command, and asks for the libraries that the workspaces pin", () => {
  const read = (path) => JSON.parse(fs.readFileSync(join(ROOT, path), "utf8"));
  const { bin, dependencies } = read("package.json");
  expect([...Object.keys(bin), "lib.sh"].sort()).toEqual([...binaries(), ...shippedScripts(), "drover"].sort());
  const linked = /for name in (.*); do/.exec(fs.readFileSync(join(ROOT, "scripts/dev/bun.sh"), "utf8"))[1];
  expect(["bun", ...linked.split(" ")]).toEqual(Object.keys(dependencies));
  for (const path of new Bun.Glob("{apps,packages}/*/package.json").scanSync(ROOT)) {
    expect({ ...dependencies, "@drover/core": "*" }).toMatchObject(read(path).dependencies);
  }
});
