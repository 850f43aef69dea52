// The real agents' npm packages, which only the tests in tests/agents need.
import { Database } from "bun:sqlite";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../../scripts/dev/compile";

const PACKAGE = join(ROOT, "tests/agents");
const TIMEOUT_MS = 900_000;
export const MODULES = join(PACKAGE, "node_modules");

function isInstalled(): boolean {
  // npm writes this list last, so an install that was cut short has none.
  const list = join(MODULES, ".package-lock.json");
  if (!existsSync(list)) return false;
  const { packages } = JSON.parse(readFileSync(list, "utf8"));
  const { dependencies } = JSON.parse(readFileSync(join(PACKAGE, "package.json"), "utf8"));
  return Object.entries(dependencies).every(([name, version]) => packages[`node_modules/${name}`]?.version === version);
}

export function installPackages(): void {
  if (isInstalled()) return;
  // Test files run in parallel, and a second `npm ci` would delete the first one's work.
  mkdirSync(join(ROOT, "dist"), { recursive: true });
  using lock = new Database(join(ROOT, "dist/real-agents.lock"));
  lock.run(`PRAGMA busy_timeout = ${TIMEOUT_MS}; BEGIN EXCLUSIVE`);
  if (isInstalled()) return;
  console.error("Installing the real agents in tests/agents");
  const npm = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  const { success, stderr } = Bun.spawnSync(npm, { cwd: PACKAGE, timeout: TIMEOUT_MS });
  if (!success) throw new Error(`npm ci failed in tests/agents:\n${stderr}`);
}
