// The skill's commands, run in the order in which it gives them.
import { expect, test } from "bun:test";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { bareWorld, traces } from "../support/throwaway";

test("the herdr-throwaway skill works as written", async () => {
  await using w = await bareWorld();
  const before = await traces(w);
  const skill = readFileSync(join(import.meta.dir, "../../skills/herdr-throwaway/SKILL.md"), "utf8");
  const script = [...skill.matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block).join("");
  const { status, stdout, stderr, records } = await w.sh(`set -e\n${script}`);
  const { evidence } = records.find((record) => record.result === "removed") ?? {};
  if (evidence) rmSync(evidence, { recursive: true });
  expect([status, stderr]).toEqual([0, ""]);
  expect(stdout).toMatch(/^answer-42$/m);
  expect(evidence).toStartWith("/var/tmp/repro-wrap-");
  expect(await traces(w)).toEqual(before);
}, 120_000);
