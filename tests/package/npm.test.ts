// Installed by npm outside the checkout, with no Bun on PATH, it runs the main job. These tests need the registry.
import { expect, test } from "bun:test";
import { cpSync, existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../scripts/dev/compile";
import { installedIn, runsMainJob, SLOW } from "../support/install";
import { world } from "../support/world";

/** npm keeps the user's own settings and cache, which name the registry. */
function npm(w, argv, cwd = ".") {
  const env = { ...process.env, TMPDIR: w.env.TMPDIR };
  return w.must(argv, { env, cwd, timeoutMs: SLOW });
}

async function tarball(w) {
  return w.path(await npm(w, ["npm", "pack", "--silent", "--pack-destination", w.home], ROOT));
}

/** A repository with the working tree's files, so that what is not committed yet is tested too. */
async function gitUrl(w) {
  const repo = await w.repo("origin");
  const files = (
    await w.must(["git", "-c", "safe.directory=*", "ls-files", "-coz", "--exclude-standard"], { cwd: ROOT })
  ).split("\0");
  for (const file of files.filter((one) => one && existsSync(join(ROOT, one)))) {
    cpSync(join(ROOT, file), join(repo.path, file));
  }
  await repo.git("add", "-A");
  await repo.git("commit", "-m", "Drover");
  return `git+file://${repo.path}`;
}

test(
  "npm install -g of the package, with install scripts off",
  async () => {
    await using w = await world();
    await npm(w, ["npm", "install", "-g", "--ignore-scripts", "--prefix", w.path("my npm"), await tarball(w)]);
    const env = installedIn(w, w.path("my npm/bin"));
    await runsMainJob(w, env);
    expect(await w.sh("pm-await --version && herdr-pm-init --list", { env })).toMatchObject({
      status: 0,
      stderr: "",
      record: { name: "api" },
    });

    // A copy that drover install makes needs npm's no longer.
    expect((await w.sh("drover install --compact --prefix own", { env, timeoutMs: SLOW })).status).toBe(0);
    await npm(w, ["npm", "uninstall", "-g", "--prefix", w.path("my npm"), "drover"]);
    expect(readdirSync(w.path("my npm/bin"))).toEqual([]);
    expect((await w.run([w.path("own/bin/pm-inspect"), "list"])).record).toMatchObject({ name: "api" });
  },
  SLOW,
);

test(
  "npm install -g of a git URL",
  async () => {
    await using w = await world();
    await npm(w, ["npm", "install", "-g", "--prefix", w.path("npm"), await gitUrl(w)]);
    rmSync(w.path("origin"), { recursive: true });
    await runsMainJob(w, installedIn(w, w.path("npm/bin")));
  },
  SLOW,
);

test(
  "npx GIT-URL install, of a chosen few",
  async () => {
    await using w = await world();
    const chosen = ["agent-spawn", "pm-await", "pm-dispatch"];
    // npx keeps what it installs in the cache, so this one gets a cache of its own.
    const npx = ["npx", "--yes", "--cache", w.path("cache"), await gitUrl(w)];
    await npm(w, [...npx, "install", ...chosen, "--prefix", "own"]);
    rmSync(w.path("cache"), { recursive: true });
    expect(readdirSync(w.path("own/bin")).sort()).toEqual([...chosen, "drover"].sort());
    await runsMainJob(w, installedIn(w, w.path("own/bin")));
  },
  SLOW,
);
