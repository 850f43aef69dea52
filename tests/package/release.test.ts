// The release command. Only this machine's archive can be run; of the others the format is read.
import { expect, test } from "bun:test";
import { mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { version } from "../../package.json";
import { ROOT } from "../../scripts/dev/compile";
import { SHARED } from "../../scripts/dev/tools";
import { installedIn, runsMainJob, SLOW } from "../support/install";
import { world } from "../support/world";

/** The magic number, then the offset and the value of the machine's field. */
const FORMATS = {
  "linux-x64": ["7f454c46", 18, "3e00"],
  "linux-arm64": ["7f454c46", 18, "b700"],
  "darwin-x64": ["cffaedfe", 4, "07000001"],
  "darwin-arm64": ["cffaedfe", 4, "0c000001"],
} as const;

const SYSTEM_TOOLS = "bash awk cat cksum cp cut dirname find ln mkdir mv readlink rm rmdir sed sort tr".split(" ");

test(
  "four archives with their checksums, and this machine's installs with no Node",
  async () => {
    await using w = await world();
    const release = ["npm", "run", "release", "--", "--out", w.path("out")];
    await w.must(release, { cwd: ROOT, env: process.env, timeoutMs: SLOW });
    const checker = Bun.which("sha256sum") ? "sha256sum" : "shasum -a 256";
    const checked = await w.sh(`${checker} -c SHA256SUMS`, { cwd: "out" });
    expect([checked.status, checked.stdout.match(/: OK$/gm)?.length]).toEqual([0, 4]);

    for (const [platform, [magic, offset, machine]] of Object.entries(FORMATS)) {
      await w.must(["tar", "-xzf", `out/drover-${version}-${platform}.tar.gz`]);
      const head = readFileSync(w.path(`drover-${version}-${platform}/bin/${SHARED}`)).toString("hex", 0, 32);
      expect([head.slice(0, 8), head.slice(2 * offset, 2 * offset + machine.length)]).toEqual([magic, machine]);
    }

    mkdirSync(w.path("system"));
    for (const tool of SYSTEM_TOOLS) symlinkSync(Bun.which(tool), w.path("system", tool));
    const folder = w.path(`drover-${version}-${process.platform}-${process.arch}`);
    await w.must([`${folder}/drover`, "install", "--skills"], { env: { PATH: w.path("system") } });
    rmSync(folder, { recursive: true });
    await runsMainJob(w, installedIn(w, w.path(".local/bin")));
  },
  SLOW,
);
