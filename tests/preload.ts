// No test, not even a unit test run from inside herdr, can reach the user's own server or state.
import { afterAll } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PANE_VARIABLES } from "@drover/core/herdr/socket";

const scratch = mkdtempSync(join(tmpdir(), "drover-unit-"));
for (const name of [...PANE_VARIABLES, "HERDR_CONFIG_PATH"]) delete process.env[name];
process.env.XDG_STATE_HOME = join(scratch, "state");
process.env.XDG_CONFIG_HOME = join(scratch, "config");
afterAll(() => rmSync(scratch, { recursive: true, force: true }));
