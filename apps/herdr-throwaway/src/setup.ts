// Evidence of what a session starts from: the program, the environment, the config and the manifest overrides.
import { existsSync, realpathSync } from "node:fs";
import { arch, platform, release } from "node:os";
import { join } from "node:path";
import { errorMessage } from "@drover/core/cli/failure";
import { MIB, readBytes } from "@drover/core/cli/text";
import { listFolder, sha256 } from "@drover/core/store/files";
import { serverEnv } from "./environment";
import type { Evidence } from "./evidence";
import type { Plan } from "./launch";
import { maskVariables } from "./mask";
import { herdr, listSessions } from "./program";
import type { Throwaway } from "./registry";

export interface Setup {
  name: string;
  started: string;
  herdr: string;
  version: string;
  system: string;
  cwd: string;
  client: string;
  clean_config: boolean;
  config: string | null;
  config_check: string;
  overrides: string[];
  /** The names that `--env` gave. */
  given: string[];
  environment: Record<string, string>;
}

function contents(path: string): string {
  try {
    return readBytes(path, MIB).toString();
  } catch (error) {
    return `# Cannot be read: ${errorMessage(error)}\n`;
  }
}

/** Writes setup.json and copies the config. Gives each config file's hash. */
export async function recordSetup(evidence: Evidence, plan: Plan): Promise<Record<string, string>> {
  const { session } = evidence;
  const [sessions, version, check] = await Promise.all([
    listSessions(session),
    herdr(session, ["--version"]),
    herdr(session, ["config", "check"]),
  ]);
  // The default session's folder is herdr's config folder.
  const folder = sessions.find(({ name }) => name === "default")?.session_dir;
  const config = session.env.HERDR_CONFIG_PATH ?? (folder && join(folder, "config.toml"));
  const manifests = folder ? listFolder(join(folder, "agent-detection")).filter((file) => file.endsWith(".toml")) : [];
  const copies = new Map(
    manifests.map((file) => [join(folder ?? "", "agent-detection", file), `agent-detection/${file}`]),
  );
  const { client } = plan;
  const setup: Setup = {
    name: session.name,
    started: session.started,
    herdr: realpathSync(session.herdr),
    version: version.stdout.trim() || "unknown",
    system: `${platform()} ${release()} ${arch()}`,
    cwd: process.cwd(),
    client: client.on === "pty" ? `${client.size.cols}x${client.size.rows}` : client.on === "pane" ? "visible" : "none",
    clean_config: plan.cleanConfig,
    config: config && existsSync(config) ? config : null,
    config_check: (check.stdout + check.stderr).trim(),
    overrides: [...copies.keys()],
    given: Object.keys(plan.env),
    environment: maskVariables(serverEnv(session)),
  };
  evidence.data("setup.json", setup);

  if (setup.config) copies.set(setup.config, "config.toml");
  const hashes: Record<string, string> = {};
  for (const [path, copy] of copies) {
    const text = contents(path);
    evidence.text(join("config", copy), text);
    hashes[path] = sha256(text);
  }
  return hashes;
}

/** The config files that no longer hold what they held at the start. */
export function changedConfig({ config = {} }: Throwaway): string[] {
  return Object.keys(config).filter((path) => sha256(contents(path)) !== config[path]);
}
