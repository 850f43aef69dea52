// Builds, runs the tests, and ends with the line "N passed, N failed, N skipped".
// Usage: test.ts [--agents | --package] [BUN-TEST-ARGUMENTS…]
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "./build";
import { ROOT } from "./compile";

/** The slow suites, each run only by its own flag. */
const APART: Record<string, string> = { "--agents": "tests/agents", "--package": "tests/package" };

function tally(junit: string): { passed: number; failed: number; skipped: number } {
  const count = (name: string): number => Number(new RegExp(`<testsuites[^>]* ${name}="(\\d+)"`).exec(junit)?.[1] ?? 0);
  const failed = count("failures");
  const skipped = count("skipped");
  return { passed: count("tests") - failed - skipped, failed, skipped };
}

async function runTests(args: string[]): Promise<number> {
  const folder = APART[args[0] ?? ""];
  const own = folder ? args.slice(1) : args;
  const ignored = Object.values(APART).flatMap((other) =>
    other === folder ? [] : `--path-ignore-patterns=${other}/**`,
  );
  const chosen = folder && own.length === 0 ? [...ignored, `./${folder}`] : ignored;
  // Scenarios mostly wait, so more files run at once than there are cores. Real agents and compiles are heavy.
  const workers = folder ? 2 : Math.min(8, availableParallelism() + 1);
  const scratch = mkdtempSync(join(tmpdir(), "drover-test-"));
  const report = join(scratch, "junit.xml");
  try {
    const flags = [`--parallel=${workers}`, "--max-concurrency=4", "--timeout=180000", "--only-failures"];
    const child = Bun.spawn(
      [process.execPath, "test", ...flags, "--reporter=junit", `--reporter-outfile=${report}`, ...chosen, ...own],
      { cwd: ROOT, stdio: ["ignore", "inherit", "inherit"] },
    );
    const status = await child.exited;
    const { passed, failed, skipped } = tally(readFileSync(report, "utf8"));
    // A file that cannot be loaded fails the run without failing a test.
    console.log(`${passed} passed, ${status === 0 ? failed : Math.max(failed, 1)} failed, ${skipped} skipped`);
    return status;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

await build();
process.exitCode = await runTests(process.argv.slice(2));
