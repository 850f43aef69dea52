// `herdr integration`: leaves a file where herdr's hook would be. The scripted agents report their sessions unaided.
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { home } from "../paths";
import { usageError } from "./usage";

function hooks(): Record<string, string> {
  const { CLAUDE_CONFIG_DIR, CODEX_HOME, PI_CODING_AGENT_DIR } = process.env;
  return {
    pi: join(PI_CODING_AGENT_DIR ?? join(home(), ".pi/agent"), "extensions/herdr-agent-state.ts"),
    claude: join(CLAUDE_CONFIG_DIR ?? join(home(), ".claude"), "hooks/herdr-agent-state.sh"),
    codex: join(CODEX_HOME ?? join(home(), ".codex"), "herdr-agent-state.sh"),
    hermes: join(home(), ".hermes/plugins/herdr-agent-state/__init__.py"),
  };
}

export function integration(verb: string | undefined, agent: string | undefined): number {
  if (verb === "status") {
    for (const [name, path] of Object.entries(hooks()))
      console.log(`${name}: ${existsSync(path) ? "current (v1)" : "not installed"} (${path})`);
    return 0;
  }
  const path = hooks()[agent ?? ""];
  if (!path || (verb !== "install" && verb !== "uninstall"))
    return usageError("usage: herdr integration status | install AGENT | uninstall AGENT");
  if (verb === "install") {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, "");
  } else rmSync(path, { force: true });
  console.log(`${verb}ed ${agent} integration hook at ${path}`);
  return 0;
}
