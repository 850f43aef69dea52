import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { realWorld } from "../support/real-agents";
import { until } from "../support/world";

const ROOT = join(import.meta.dir, "../..");

test.each([
  ["claude", [], "/herdr-pm manage this tab"],
  ["codex", ["--no-daemon"], "$herdr-pm manage this tab"],
])("real %s loads the PM skill, installed as the docs say", async (backend, args, prompt) => {
  await using w = await realWorld();
  const install = readFileSync(join(ROOT, "docs/herdr-pm-skill.md"), "utf8").match(/^mkdir .*/gm) ?? [];
  expect((await w.sh(install.join("\n"), { cwd: ROOT })).status).toBe(0);
  const agent = await w.agent({ backend, args });
  await agent.submit(prompt);
  await until(() => JSON.stringify(w.model.requests).includes("Be the PM of the agent beside you"), "the skill's text");
});
