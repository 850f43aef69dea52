// What Drover ships: the binaries and the shell beside them.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./compile";

export const BIN: string = join(ROOT, "dist/bin");

export function entryOf(binary: string): string {
  return join(ROOT, "apps", binary, "src/main.ts");
}

export function binaries(): string[] {
  return readdirSync(join(ROOT, "apps"))
    .filter((name) => existsSync(entryOf(name)))
    .sort();
}

export function shippedScripts(): string[] {
  return readdirSync(join(ROOT, "scripts"), { withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.name.startsWith("."))
    .map((entry) => entry.name)
    .sort();
}
