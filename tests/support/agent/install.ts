// Puts the scripted agent in a folder under the names of the real ones. It is compiled once for each state of its source.
import { existsSync, linkSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { compile, ROOT } from "../../../scripts/dev/compile";
import { BACKENDS } from "./launch";

let built: Promise<string> | undefined;

export async function installScriptedAgents(binDir: string): Promise<void> {
  built ??= build();
  const folder = await built;
  mkdirSync(binDir, { recursive: true });
  for (const name of BACKENDS) {
    rmSync(join(binDir, name), { force: true });
    symlinkSync(join(folder, name), join(binDir, name));
  }
}

async function build(): Promise<string> {
  const sources = [...new Bun.Glob("**/*.ts").scanSync(import.meta.dir)].filter((name) => !name.endsWith(".test.ts"));
  const texts = sources.sort().map((name) => readFileSync(join(import.meta.dir, name), "utf8"));
  const cache = join(ROOT, "dist/scripted-agent");
  const folder = join(cache, Bun.hash(Bun.version + texts.join("\0")).toString(16));
  if (existsSync(folder)) return folder;

  // Parallel callers each build apart, and the first rename wins.
  mkdirSync(cache, { recursive: true });
  const scratch = mkdtempSync(`${folder}-`);
  try {
    const program = join(scratch, "agent");
    await compile(join(import.meta.dir, "main.ts"), program);
    // Hard links, since macOS names a process after the file that a symbolic link leads to.
    for (const name of BACKENDS) linkSync(program, join(scratch, name));
    renameSync(scratch, folder);
  } catch (error) {
    if (!existsSync(folder)) throw error;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  return folder;
}
