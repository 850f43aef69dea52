import { expect, test } from "bun:test";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { mayHideEdits } from "./index-flags";

test.each([
  [2, "sha1", 20],
  [4, "sha1", 20],
  [2, "sha256", 32],
])("a mark on the last entry of git's own index is seen (version %d, %s)", (version, format, hashBytes) => {
  const cwd = mkdtempSync(join(tmpdir(), "index-"));
  const after = (script) => {
    expect(Bun.spawnSync(["sh", "-ec", script], { cwd, env: { PATH: process.env.PATH } }).success).toBe(true);
    return readFileSync(join(cwd, ".git/index"));
  };
  try {
    const names = `a ab abc abcd abcde abcdef abcdefg é ${"m".repeat(200)} 项`;
    const plain = after(`git init -q --object-format=${format}; touch ${names}; git -c index.version=${version} add .`);
    const marked = after("git update-index --assume-unchanged 项");
    const skipped = after("git update-index --no-assume-unchanged 项; git update-index --skip-worktree 项");
    const seen = [plain, marked, skipped, plain.subarray(0, 200)].map((index) => mayHideEdits(index, hashBytes));
    expect(seen).toEqual([false, true, true, true]);
  } finally {
    rmSync(cwd, { recursive: true });
  }
});
