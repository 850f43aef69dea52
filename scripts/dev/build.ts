// Builds dist/bin, or dist/compact. Usage: build.ts [BINARY… | --compact]. What has not changed is left alone.
import * as fs from "node:fs";
import { availableParallelism } from "node:os";
import { basename, dirname, join } from "node:path";
import { withLock } from "@drover/core/store/lock";
import { compile, NATIVE, ROOT, SMALLEST } from "./compile";
import { BIN, binaries, COMPACT, DIST, entryOf, SHARED, shippedScripts } from "./tools";

const STAMPS = join(DIST, "stamps");
const LOCK_TIMEOUT = 15 * 60_000;

async function fingerprint(entry: string, flags: string[]): Promise<string> {
  const { outputs } = await Bun.build({ entrypoints: [entry], target: "bun" });
  const code = await Promise.all(outputs.map((output) => output.text()));
  return Bun.hash([Bun.version, ...flags, ...code].join("\n")).toString(16);
}

async function buildIfChanged(entry: string, outfile: string, flags: string[]): Promise<void> {
  const stamp = join(STAMPS, basename(outfile));
  const wanted = await fingerprint(entry, flags);
  if (fs.existsSync(outfile) && fs.existsSync(stamp) && fs.readFileSync(stamp, "utf8") === wanted) return;
  await compile(entry, outfile, flags);
  fs.mkdirSync(STAMPS, { recursive: true });
  fs.writeFileSync(stamp, wanted);
  console.error(`Built ${basename(outfile)}`);
}

/** A shell reads its script as it runs, and another build may be under way, so a file is replaced, never rewritten. */
function replace(path: string, make: (scratch: string) => void): void {
  const scratch = join(dirname(path), `.${basename(path)}.${process.pid}`);
  fs.mkdirSync(dirname(path), { recursive: true });
  make(scratch);
  fs.renameSync(scratch, path);
}

function copyScripts(folder: string): void {
  for (const script of shippedScripts()) {
    replace(join(folder, script), (scratch) => fs.copyFileSync(join(ROOT, "scripts", script), scratch));
  }
}

export async function build(only: string[] = binaries()): Promise<void> {
  const unknown = only.filter((name) => !binaries().includes(name));
  if (unknown.length > 0)
    throw new Error(`No such binary: ${unknown.join(", ")}. Choose from ${binaries().join(", ")}`);
  copyScripts(BIN);
  const queue = [...only];
  const worker = async (): Promise<void> => {
    for (let name = queue.shift(); name; name = queue.shift())
      await buildIfChanged(entryOf(name), join(BIN, name), NATIVE);
  };
  await Promise.all(Array.from({ length: availableParallelism() }, worker));
}

/** Writes the shared executable's entry file, and gives its path. Only the app that is called gets loaded. */
export function sharedEntry(): string {
  const path = join(DIST, "shared.ts");
  const specifier = (file: string): string => JSON.stringify(file.replace(/\.ts$/, ""));
  const apps = binaries().map((name) => `["${name}", () => import(${specifier(entryOf(name))})]`);
  const source = `import { runByName } from ${specifier(join(ROOT, "scripts/install/shared.ts"))};
await runByName(new Map([${apps.join(", ")}]));
`;
  replace(path, (scratch) => fs.writeFileSync(scratch, source));
  return path;
}

/** Gives the shared executable in `folder` every binary's name, and puts the scripts beside it. */
export function linkNames(folder: string): void {
  for (const name of binaries()) replace(join(folder, name), (scratch) => fs.symlinkSync(SHARED, scratch));
  copyScripts(folder);
}

export async function buildCompact(): Promise<void> {
  await buildIfChanged(sharedEntry(), join(COMPACT, SHARED), SMALLEST);
  linkNames(COMPACT);
}

if (import.meta.main) {
  const only = process.argv.slice(2);
  // The first pipeline run from an npm package asks for this build three times at once. The lock stays in DIST.
  process.env.XDG_STATE_HOME = STAMPS;
  if (only[0] === "--compact") await withLock("compact", buildCompact, LOCK_TIMEOUT);
  else await build(only.length > 0 ? only : undefined);
}
