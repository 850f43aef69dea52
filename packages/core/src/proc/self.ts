import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

/**
 * The path of one of Drover's binaries, for a hook or a unit file to name: the one beside the running executable,
 * else the one on PATH. Null if it is not installed.
 */
export function toolPath(name: string): string | null {
  const beside = join(dirname(process.execPath), name);
  return existsSync(beside) ? beside : Bun.which(name);
}
