// The flags that shape a new session, and the plan that they give.
import { DRY_RUN } from "@drover/core/cli/command";
import { usageError } from "@drover/core/cli/failure";
import { atMostOne, type Flags, type Parsed } from "@drover/core/cli/flags";
import { absolutePath } from "@drover/core/cli/text";
import { type Client, callersPane, parseSize } from "./client";
import { parseVariables } from "./environment";
import type { Plan } from "./launch";
import { findHerdr } from "./program";
import { slug } from "./registry";

export const SESSION_FLAGS = {
  topic: { type: "string", default: "test", description: "A word or two for the session's name" },
  herdr: { type: "string", value: "PATH", description: "The herdr build to run, in place of the one on PATH" },
  env: { type: "list", value: "NAME=VALUE", description: "A variable for the server, its panes and each command" },
  size: { type: "string", value: "COLSxROWS", default: "160x48", description: "The size of the client's terminal" },
  visible: { type: "boolean", description: "Show the client in a new pane beside yours" },
  "no-client": { type: "boolean", description: "Start the server alone, with no client and no pane" },
  "clean-config": { type: "boolean", description: "Run without your config and manifest overrides" },
  evidence: { type: "string", value: "DIR", default: "/var/tmp", description: "Where the evidence folder is made" },
  ...DRY_RUN,
} as const satisfies Flags;

export const TIMEOUT_FLAG = {
  timeout: { type: "duration", default: "1h", description: "End the command after this long" },
} as const satisfies Flags;

export async function planOf({ flags, given }: Parsed<typeof SESSION_FLAGS>): Promise<Plan> {
  atMostOne(given, "size", "visible", "no-client");
  if (!slug(flags.topic)) throw usageError("--topic needs at least one ASCII letter or digit");
  const env = parseVariables(flags.env, flags["clean-config"]);
  const unseen: Client = flags["no-client"] ? { on: "none" } : { on: "pty", size: parseSize(flags.size) };
  return {
    topic: flags.topic,
    env,
    cleanConfig: flags["clean-config"],
    evidence: absolutePath(flags.evidence),
    client: flags.visible ? await callersPane() : unseen,
    herdr: findHerdr(flags.herdr),
  };
}
