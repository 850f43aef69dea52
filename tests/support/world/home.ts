// A throwaway HOME, and an environment that leads nowhere else.
import { mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BIN } from "../../../scripts/dev/tools";
import type { Env } from "./commands";
import { HOME_PREFIX, MARK, reapAtExit } from "./reaper";

/** Panes get the width less herdr's sidebar of 26 columns. */
const DEFAULT_CONFIG = {
  onboarding: false,
  update: { version_check: false, manifest_check: false },
  server: { headless_cols: 146 },
};

const GITCONFIG = `[user]
name = Test
email = test@example.invalid
[init]
defaultBranch = main
[maintenance]
auto = false
`;

export async function configText(extra = ""): Promise<string> {
  const { parse, stringify } = await import("smol-toml");
  const config: Record<string, any> = parse(extra);
  for (const [key, value] of Object.entries(DEFAULT_CONFIG))
    config[key] = typeof value === "object" ? { ...value, ...config[key] } : (config[key] ?? value);
  return `${stringify(config)}\n`;
}

/** Nothing is inherited, so neither a surrounding herdr pane nor an agent's key can reach a test. */
export function makeHome(): { home: string; bin: string; env: Env } {
  reapAtExit();
  const home = mkdtempSync(HOME_PREFIX);
  const [bin, tools, tmp] = ["bin", ".tools", "tmp"].map((name) => join(home, name)) as [string, string, string];
  for (const folder of [bin, tools, tmp]) mkdirSync(folder);
  // Linked one by one, because their folders may also hold the user's own herdr and agents.
  const programs = { bun: process.execPath, node: Bun.which("node"), git: Bun.which("git") };
  for (const [name, path] of Object.entries(programs)) if (path) symlinkSync(path, join(tools, name));

  const PATH = [bin, BIN, tools, "/usr/bin", "/bin", "/usr/sbin", "/sbin"].join(":");
  writeFileSync(join(home, ".bashrc"), "PS1='$ '\nunset HISTFILE PROMPT_COMMAND\n");
  writeFileSync(join(home, ".bash_profile"), `PATH='${PATH}'\n. ~/.bashrc\n`);
  writeFileSync(join(home, ".hushlogin"), "");
  writeFileSync(join(home, ".gitconfig"), GITCONFIG);
  const env = {
    [MARK]: home,
    HOME: home,
    PATH,
    TMPDIR: tmp,
    SHELL: "/bin/bash",
    TERM: "xterm-256color",
    LANG: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
    GIT_CONFIG_NOSYSTEM: "1",
    BASH_SILENCE_DEPRECATION_WARNING: "1",
  };
  return { home, bin, env };
}
