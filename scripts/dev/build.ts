// Builds dist/bin. Usage: build.ts [BINARY…]. A binary whose bundled source has not changed is left alone.
import { copyFileSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { compile, NATIVE, ROOT } from "./compile";
import { BIN, binaries, entryOf, shippedScripts } from "./tools";

const STAMPS = join(ROOT, "dist/stamps");

async function fingerprint(binary: string): Promise<string> {
  const { outputs } = await Bun.build({ entrypoints: [entryOf(binary)], target: "bun" });
  const code = await Promise.all(outputs.map((output) => output.text()));
  return Bun.hash([Bun.version, ...NATIVE, ...code].join("\n")).toString(16);
}

async function buildBinary(binary: string): Promise<void> {
  const outfile = join(BIN, binary);
  const stamp = join(STAMPS, binary);
  const wanted = await fingerprint(binary);
  if (existsSync(outfile) && existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return;
  await compile(entryOf(binary), outfile);
  writeFileSync(stamp, wanted);
  console.error(`Built ${binary}`);
}

export async function build(only: string[] = binaries()): Promise<void> {
  const unknown = only.filter((name) => !binaries().includes(name));
  if (unknown.length > 0)
    throw new Error(`No such binary: ${unknown.join(", ")}. Choose from ${binaries().join(", ")}`);
  mkdirSync(BIN, { recursive: true });
  mkdirSync(STAMPS, { recursive: true });
  for (const script of shippedScripts()) {
    // A shell reads its script as it runs, so a script is replaced, never rewritten.
    const scratch = join(BIN, `.${script}.${process.pid}`);
    copyFileSync(join(ROOT, "scripts", script), scratch);
    renameSync(scratch, join(BIN, script));
  }
  const queue = [...only];
  const worker = async (): Promise<void> => {
    for (let binary = queue.shift(); binary; binary = queue.shift()) await buildBinary(binary);
  };
  await Promise.all(Array.from({ length: availableParallelism() }, worker));
}

if (import.meta.main) {
  const only = process.argv.slice(2);
  await build(only.length > 0 ? only : undefined);
}
