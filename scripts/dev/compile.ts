// How one entry file becomes one executable.
import { mkdirSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";

export const ROOT: string = join(import.meta.dir, "../..");

/**
 * Our binaries run inside strangers' repositories. Without these flags Bun would load that folder's `.env` and run
 * the preload of its `bunfig.toml` or of BUN_OPTIONS.
 */
const SEALED = [
  "--no-compile-autoload-dotenv",
  "--no-compile-autoload-bunfig",
  "--disallow-code-generation-from-strings=strict",
];

/** Ahead-of-time code halves the size, but Bun makes it only for the platform that it runs on. */
export const NATIVE: string[] = [...SEALED, "--aot", "--trim", "--trim-locales=en"];
/** For the shared executable, which holds every binary and must stay under 60 MiB. */
export const SMALLEST: string[] = [...NATIVE, "--minify", "--no-compile-function-source"];
export const PORTABLE: string[] = [...SEALED, "--trim", "--bytecode", "--format=esm"];

/** Compiles beside `outfile` and renames, so that a running copy is never written to. */
export async function compile(entry: string, outfile: string, flags: string[] = NATIVE): Promise<void> {
  const scratch = join(dirname(outfile), `.build-${process.pid}-${basename(outfile)}`);
  const built = join(scratch, basename(outfile));
  mkdirSync(scratch, { recursive: true });
  try {
    const child = Bun.spawn([process.execPath, "build", "--compile", ...flags, entry, "--outfile", built], {
      cwd: ROOT,
      stdout: "ignore",
      stderr: "pipe",
    });
    const [status, errors] = await Promise.all([child.exited, child.stderr.text()]);
    if (status !== 0) throw new Error(`Cannot compile ${entry}:\n${errors}`);
    renameSync(built, outfile);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
