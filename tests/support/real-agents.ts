// A world whose agents are the real Claude Code, Codex and pi from tests/agents, talking to the loopback model.
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { type ModelServer, startModel } from "./model/server";
import { installIntegration, trustCodexHooks } from "./real-agents/integration";
import { installPackages, MODULES } from "./real-agents/packages";
import { quote, type World, type WorldOptions, world } from "./world";

const KEY = `sk-ant-${"0".repeat(30)}`;

// On import, so that a slow download is not charged to a test's timeout.
installPackages();

export interface RealWorldOptions extends Omit<WorldOptions, "agents"> {
  /** herdr's agent integration, on by default. "unreviewed" leaves Codex's hook review to be answered. */
  integration?: boolean | "unreviewed";
  /** The folders, relative to HOME, that raise no trust wall. By default HOME and that of `w.repo()`. */
  trusted?: string[];
}

export type RealWorld = World & { model: ModelServer };

export async function realWorld(options: RealWorldOptions = {}): Promise<RealWorld> {
  const { integration = true, trusted = [".", "repo"], prepare, ...others } = options;
  const model = startModel();
  const w = await world({
    ...others,
    env: { ...offline(model), ...others.env },
    agents: linkAgents,
    async prepare(w) {
      configure(
        w,
        model,
        trusted.map((folder) => w.path(folder)),
      );
      if (integration) await installIntegration(w);
      if (integration === true) await trustCodexHooks(w);
      await prepare?.(w);
    },
  });
  const dispose = w[Symbol.asyncDispose].bind(w);
  return Object.assign(w, { model, [Symbol.asyncDispose]: () => dispose().finally(model[Symbol.dispose]) });
}

function linkAgents(binDir: string): void {
  symlinkSync(
    join(MODULES, `@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`),
    join(binDir, "claude"),
  );
  symlinkSync(join(MODULES, ".bin/codex"), join(binDir, "codex"));
  // pi needs Node 22, which the project does not ask for, and runs as well under Bun.
  const pi = [process.execPath, join(MODULES, ".bin/pi")].map(quote).join(" ");
  writeFileSync(join(binDir, "pi"), `#!/bin/bash\nexec -a pi ${pi} "$@"\n`, { mode: 0o755 });
}

/** Whatever an agent still tries to fetch goes to the model server as its proxy, which serves none of it. */
function offline({ url }: ModelServer): Record<string, string> {
  return {
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    MOCK_MODEL_KEY: "dummy",
    PI_OFFLINE: "1",
    HTTP_PROXY: url,
    HTTPS_PROXY: url,
    NO_PROXY: "127.0.0.1,localhost",
  };
}

function configure(w: World, { url }: ModelServer, trusted: string[]): void {
  const json = (file: string, value: object) => w.write(file, JSON.stringify(value));
  const projects = (trust: object) => Object.fromEntries(trusted.map((folder) => [folder, trust]));

  json(".claude.json", {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [KEY.slice(-20)] },
    projects: projects({ hasTrustDialogAccepted: true }),
  });
  json(".claude/settings.json", { skipDangerousModePermissionPrompt: true });

  const codex = {
    model: "mock-model",
    model_provider: "mock",
    check_for_update_on_startup: false,
    analytics: { enabled: false },
    features: { plugins: false },
    model_providers: {
      mock: { name: "mock", base_url: `${url}/v1`, wire_api: "responses", env_key: "MOCK_MODEL_KEY" },
    },
    projects: projects({ trust_level: "trusted" }),
  };
  w.write(".codex/config.toml", `${stringify(codex)}\n`);

  const mock = { baseUrl: url, api: "anthropic-messages", apiKey: "dummy", models: [{ id: "mock-model" }] };
  json(".pi/agent/models.json", { providers: { mock } });
  json(".pi/agent/settings.json", { defaultProvider: "mock", defaultModel: "mock-model", retry: { enabled: false } });
}
