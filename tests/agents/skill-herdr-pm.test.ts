import { expect, test } from "bun:test";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { INSTALLER, stage } from "../../scripts/dev/stage";
import { BIN } from "../../scripts/dev/tools";
import { realWorld } from "../support/real-agents";
import { until } from "../support/world";

test.each([
  ["claude", [], "/herdr-pm manage this tab"],
  ["codex", ["--no-daemon"], "$herdr-pm manage this tab"],
])("real %s loads the PM skill, where the installer puts it", async (backend, args, prompt) => {
  await using w = await realWorld();
  // From an archive of one binary, which compiles nothing.
  await stage(w.path("archive/share"));
  cpSync(INSTALLER, w.path("archive/drover"));
  cpSync(join(BIN, "pm-await"), w.path("archive/bin/pm-await"), { dereference: true });
  expect(await w.run([w.path("archive/drover"), "install", "pm-await", "--skills"])).toMatchObject({ status: 0 });
  const agent = await w.agent({ backend, args });
  await agent.submit(prompt);
  await until(() => JSON.stringify(w.model.requests).includes("Be the PM of the agent beside you"), "the skill's text");
});
