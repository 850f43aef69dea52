// A world's session on real herdr, made and removed by herdr-throwaway.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { build } from "../../../scripts/dev/build";
import { BIN } from "../../../scripts/dev/tools";
import type { World } from "../world";

const PROGRAM = join(BIN, "herdr-throwaway");

let built: Promise<void> | undefined;

export async function disposableSession(
  w: World,
  herdr: string,
): Promise<{ name: string; remove(): Promise<unknown> }> {
  if (!existsSync(PROGRAM)) built ??= build(["herdr-throwaway"]);
  await built;
  // Its record and evidence stay out of the state folder, which the panes share with the test's own commands.
  const own = w.path(".throwaway");
  const options = { env: { ...w.env, XDG_STATE_HOME: own } };
  const state = `XDG_STATE_HOME=${w.env.XDG_STATE_HOME ?? w.path(".local/state")}`;
  const flags = ["--no-client", "--herdr", herdr, "--env", state, "--evidence", own, "--print", "name"];
  const name = await w.must([PROGRAM, "start", ...flags], options);
  return { name, remove: () => w.must([PROGRAM, "stop", name], options) };
}
