// `npm run release`: an archive for each platform, and their checksums.
import * as fs from "node:fs";
import { join, resolve } from "node:path";
import { defineCommand, main, VERSION } from "@drover/core/cli/command";
import { failure, usageError } from "@drover/core/cli/failure";
import { log } from "@drover/core/cli/log";
import { run } from "@drover/core/proc/run";
import { sha256, writeAtomic } from "@drover/core/store/files";
import { buildCompact, linkNames, sharedEntry } from "./build";
import { compile, PORTABLE, ROOT } from "./compile";
import { INSTALLER, stage } from "./stage";
import { COMPACT, DIST, SHARED } from "./tools";

/** Each platform, and the npm package that holds its Bun. */
const PLATFORMS: Record<string, string> = {
  "linux-x64": "@oven/bun-linux-x64",
  "linux-arm64": "@oven/bun-linux-aarch64",
  "darwin-x64": "@oven/bun-darwin-x64",
  "darwin-arm64": "@oven/bun-darwin-aarch64",
};

async function must(argv: string[], cwd: string): Promise<string> {
  // Without the variable, macOS's tar adds a ._ file for each file.
  const ran = await run(argv, { cwd, timeout: 15 * 60_000, env: { ...process.env, COPYFILE_DISABLE: "1" } });
  if (ran.status !== 0) throw failure("program_failed", `${argv.join(" ")} failed: ${ran.stderr}`);
  return ran.stdout;
}

/** Another platform's Bun, from npm, checked against the lock. Gives the program's path. */
async function fetchBun(name: string, scratch: string): Promise<string> {
  const lock = JSON.parse(fs.readFileSync(join(ROOT, "package-lock.json"), "utf8"));
  const { version, integrity } = lock.packages[`node_modules/${name}`];
  const packed = await must(["npm", "pack", "--silent", `${name}@${version}`, "--pack-destination", scratch], scratch);
  const tarball = join(scratch, packed.trim());
  const found = `sha512-${new Bun.CryptoHasher("sha512").update(fs.readFileSync(tarball)).digest("base64")}`;
  if (found !== integrity) throw failure("bad_checksum", `${name}@${version} is not what package-lock.json names`);
  await must(["tar", "-xzf", tarball, "package/bin/bun"], scratch);
  return join(scratch, "package/bin/bun");
}

async function buildShared(platform: string, outfile: string, scratch: string): Promise<void> {
  if (platform === `${process.platform}-${process.arch}`) {
    await buildCompact();
    fs.copyFileSync(join(COMPACT, SHARED), outfile);
    return;
  }
  const bun = await fetchBun(PLATFORMS[platform] ?? "", scratch);
  await compile(sharedEntry(), outfile, [...PORTABLE, `--target=bun-${platform}`, `--compile-executable-path=${bun}`]);
}

/** Makes one platform's archive in `out`, and gives its file's name. */
async function archive(platform: string, out: string): Promise<string> {
  const name = `drover-${VERSION}-${platform}`;
  const scratch = fs.mkdtempSync(join(out, ".release-"));
  const folder = join(scratch, name);
  try {
    linkNames(join(folder, "bin"));
    await buildShared(platform, join(folder, "bin", SHARED), scratch);
    await stage(join(folder, "share"));
    fs.copyFileSync(INSTALLER, join(folder, "drover"));
    for (const copied of ["docs", "README.md"].filter((path) => fs.existsSync(join(ROOT, path)))) {
      fs.cpSync(join(ROOT, copied), join(folder, copied), { recursive: true });
    }
    await must(["tar", "-czf", "archive", name], scratch);
    fs.renameSync(join(scratch, "archive"), join(out, `${name}.tar.gz`));
    return `${name}.tar.gz`;
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}

const command = defineCommand({
  name: "release",
  summary: "Build an archive for each platform, and SHA256SUMS",
  kind: "archive",
  plain: true,
  examples: [["Build one archive", "npm run release -- --platform darwin-arm64"]],
  flags: {
    platform: { type: "list", value: "NAME", description: `Only this one of ${Object.keys(PLATFORMS).join(", ")}` },
    out: { type: "string", value: "DIR", description: "Where they go (default: dist/release)" },
  },
  async run({ flags, out }) {
    const unknown = flags.platform.find((name) => !Object.hasOwn(PLATFORMS, name));
    if (unknown) throw usageError(`There is no platform ${unknown}. Choose from ${Object.keys(PLATFORMS).join(", ")}`);
    const folder = resolve(process.env.INIT_CWD ?? ".", flags.out ?? join(DIST, "release"));
    fs.mkdirSync(folder, { recursive: true });
    for (const platform of flags.platform.length > 0 ? flags.platform : Object.keys(PLATFORMS)) {
      log.info(`Building ${platform}`);
      const path = join(folder, await archive(platform, folder));
      out.emit({ ok: true, platform, path, message: path });
    }
    // Archives of this version that an earlier run or another machine put here are listed too.
    const sums = Object.keys(PLATFORMS)
      .map((platform) => `drover-${VERSION}-${platform}.tar.gz`)
      .filter((file) => fs.existsSync(join(folder, file)))
      .map((file) => `${sha256(fs.readFileSync(join(folder, file)))}  ${file}\n`);
    writeAtomic(join(folder, "SHA256SUMS"), sums.join(""), 0o644);
  },
});

await main(command);
