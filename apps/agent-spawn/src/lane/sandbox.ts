// Codex's sandbox lets it write only in its own folder, and a lane keeps its index and its commits elsewhere.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { codexFolder, type Environment } from "@drover/core/fleet/transcripts";

const NO_SANDBOX = "danger-full-access";

/** `config` is the text of Codex's config.toml. Its arguments go before that. */
export function isSandboxed(args: string[], config: string): boolean {
  const line = `\0${args.join("\0")}\0`;
  if (/\0(--yolo|--dangerously-bypass-approvals-and-sandbox)\0/.test(line)) return false;
  const [topLevel = ""] = config.split(/^\s*\[/m);
  const mode =
    /\0(?:-s[\0=]?|--sandbox[\0=])([\w-]+)\0/.exec(line) ??
    /[\0=]sandbox_mode\s*=\s*["']?([\w-]+)/.exec(line) ??
    /^\s*sandbox_mode\s*=\s*["']([\w-]+)/m.exec(topLevel);
  return mode?.[1] !== NO_SANDBOX;
}

function configOf(env: Environment): string {
  try {
    return readFileSync(join(codexFolder(env), "config.toml"), "utf8");
  } catch {
    return "";
  }
}

export function sandboxWarning(args: string[], env: Environment): string[] {
  if (!isSandboxed(args, configOf(env))) return [];
  return [
    `Codex's sandbox denies a lane's git folder, so it cannot commit there unasked. To let it, spawn it with --full-access, or with -- --sandbox ${NO_SANDBOX}`,
  ];
}
