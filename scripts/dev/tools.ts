// What Drover ships: the binaries and the shell beside them.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./compile";

/** Where builds go. An npm package in a read-only folder names another place. */
export const DIST: string = process.env.DROVER_DIST || join(ROOT, "dist");
export const BIN: string = join(DIST, "bin");
/** The same names as in BIN, with each binary a link to SHARED. */
export const COMPACT: string = join(DIST, "compact");
/** It lies beside its links, since a binary looks for the others beside its own executable. */
export const SHARED = ".drover-shared";

/** What each tool runs, and so is installed with it. The other binaries stand alone. */
export const NEEDS: Record<string, string[]> = {
  pm: ["agent-spawn", "lane-reconcile", "pm-await", "pm-dispatch", "pm-inspect", "pm-status"],
  "lib.sh": ["herdr-config-gen", "restart-guard", "restore-cleanup"],
  "herdr-pm-init": ["lib.sh", "agent-spawn", "pm-assign", "pm-dispatch", "pm-inspect", "pm-status"],
  "create_session.sh": ["lib.sh", "agent-spawn"],
  "resume_session.sh": ["lib.sh", "agent-spawn", "pm-dispatch"],
  "attach_session.sh": ["lib.sh", "resume_session.sh"],
  "serve_session.sh": ["lib.sh", "resume_session.sh"],
  "service.sh": ["lib.sh", "serve_session.sh", "retire-run"],
};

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

/** A tool, and all that it needs directly or through another. */
export function withNeeds(tool: string): string[] {
  const found = new Set([tool]);
  for (const one of found) for (const needed of NEEDS[one] ?? []) found.add(needed);
  return [...found];
}
