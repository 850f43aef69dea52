// What the install tests share: the main job run from an installed copy, and a listing of a folder.
import { expect } from "bun:test";
import { existsSync, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { BIN } from "../../scripts/dev/tools";
import { prompts } from "./agent/log";
import type { World } from "./world";

export const MIB = 1024 * 1024;
/** The bound on a step that downloads or compiles. */
export const SLOW = 900_000;

/** Variables whose PATH has the agents, herdr, git and this folder, but no checkout and no Bun. */
export function installedIn(w: World, bin: string): Record<string, string> {
  const kept = String(w.env.PATH)
    .split(":")
    .filter((folder) => folder !== BIN && !folder.endsWith("/.tools"));
  return { PATH: [bin, ...kept].join(":") };
}

/** Every file, link and folder below this one. */
export function tree(folder: string): string[] {
  return existsSync(folder) ? (readdirSync(folder, { recursive: true }) as string[]).sort() : [];
}

export function sizeOf(folder: string): number {
  return tree(folder).reduce((sum, path) => sum + lstatSync(join(folder, path)).size, 0);
}

/** Spawns the agent `api`, hands it a mission and sees it end. */
export async function runsMainJob(w: World, env: Record<string, string>): Promise<void> {
  w.write("job/mission.md", "[[say The job is done.]]\n");
  const line = "agent-spawn --cwd . --backend claude --name api | pm-dispatch - --file mission.md | pm-await -";
  const ran = await w.sh(line, { env, cwd: "job", timeoutMs: SLOW });
  expect(ran).toMatchObject({
    status: 0,
    record: { result: "marker", answer: expect.stringContaining("job is done") },
  });
  expect(prompts(w.home)).toHaveLength(1);
}
