import { expect, setDefaultTimeout, test } from "bun:test";
import { demo } from "../../scripts/dev/demo";
import { REAL_HERDR } from "../support/world";

setDefaultTimeout(180_000);

test.concurrent("the demo names its server, and shows a refused draft, a gate and the mission's end", async () => {
  const printed: string[] = [];
  await demo((text) => printed.push(text));
  expect(printed[0]).toContain(REAL_HERDR ? "real herdr" : "the stand-in");
  expect(printed.join("\n").match(/^\[exit \d+\]$/gm)).toEqual(["[exit 0]", "[exit 3]", "[exit 4]", "[exit 0]"]);
});

test.concurrent("the demo fails at a step that goes differently", async () => {
  const broken = demo(() => {}, { env: { SCRIPTED_START_ERROR: "cannot start" } });
  await expect(broken).rejects.toThrow("It is not true that it exits 0");
});
