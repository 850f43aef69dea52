// What will go wrong later, said at the start.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { AGENTS } from "@drover/core/agents/registry";
import type { Backend } from "@drover/core/agents/types";
import { home } from "@drover/core/cli/text";
import { claudeFolder, codexFolder, type Environment } from "@drover/core/fleet/transcripts";

/** Where `herdr integration install` puts its hook. */
function integrationPath(backend: Backend, env: Environment): string {
  const own = env.HOME || home();
  return {
    claude: join(claudeFolder(env), "hooks/herdr-agent-state.sh"),
    codex: join(codexFolder(env), "herdr-agent-state.sh"),
    pi: join(env.PI_CODING_AGENT_DIR || join(own, ".pi/agent"), "extensions/herdr-agent-state.ts"),
    hermes: join(env.HERMES_HOME || join(own, ".hermes"), "plugins/herdr-agent-state"),
  }[backend];
}

export function hasIntegration(backend: Backend, env: Environment): boolean {
  return existsSync(integrationPath(backend, env));
}

export function integrationWarning(backend: Backend, env: Environment): string[] {
  if (hasIntegration(backend, env)) return [];
  return [
    `herdr's integration for ${backend} is not installed, so restore-cleanup cannot close the shell that a restore leaves. To install it: herdr integration install ${backend}`,
  ];
}

export function unreadableWarning(backend: Backend): string[] {
  if (AGENTS[backend].readable) return [];
  return [
    `Drover cannot read the screen of ${backend}. It is running, but may not be ready, or may be asking something`,
  ];
}
