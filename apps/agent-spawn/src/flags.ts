// The command line, and what it asks for.
import { BACKENDS } from "@drover/core/agents/types";
import { DRY_RUN } from "@drover/core/cli/command";
import { usageError } from "@drover/core/cli/failure";
import { atMostOne, type Flags, type Values } from "@drover/core/cli/flags";
import { checkName } from "@drover/core/fleet/names";
import { SERVER_FLAGS } from "@drover/core/herdr/socket";

export const FLAGS = {
  cwd: { type: "string", value: "DIR", description: "The agent's folder. With --branch, the repository" },
  tab: { type: "string", value: "TERM", description: "Start in a new tab of this terminal's workspace (. is yours)" },
  beside: { type: "string", value: "TERM", description: "Start beside this terminal (. is yours)" },
  backend: { type: "enum", options: BACKENDS, default: "claude", description: "The agent to start" },
  name: { type: "string", value: "NAME", description: "Record the agent under this name, so that it can be resumed" },
  label: { type: "string", description: "The pane's label. By default the name" },
  env: { type: "list", value: "KEY=VALUE", description: "Set a variable for the agent" },
  hook: { type: "list", value: "COMMAND", description: "Have a named Claude Code run this shell command as a hook" },
  trust: { type: "boolean", description: "Accept the folder if the agent asks whether to trust it" },
  "require-login": { type: "boolean", description: "Fail and undo the start if the agent asks for a login" },
  "full-access": { type: "boolean", description: "Add the agent's flag that turns its permission gates off" },
  branch: {
    type: "string",
    value: "BRANCH",
    description: "Start in a lane: a new worktree and workspace on this branch",
  },
  base: { type: "string", value: "REF", description: "Where the new branch starts. By default HEAD" },
  reuse: { type: "boolean", description: "Open the lane of a branch that exists" },
  setup: {
    type: "string",
    value: "COMMAND",
    description: "Run this shell command in the lane before the agent starts",
  },
  "setup-timeout": { type: "duration", default: "10m", description: "How long --setup, and the checkout, may take" },
  resume: { type: "string", value: "NAME", description: "Start a recorded agent on its last conversation" },
  list: { type: "boolean", description: "List the recorded agents" },
  forget: { type: "string", value: "NAME", description: "Delete an agent's record" },
  timeout: { type: "duration", default: "1m", description: "How long the agent may take to get ready" },
  ...SERVER_FLAGS,
  ...DRY_RUN,
} as const satisfies Flags;

export type Options = Values<typeof FLAGS>;

const EVERYWHERE = ["socket", "herdr-session", "json", "print"];

const MODES: Record<string, string[]> = {
  resume: ["tab", "beside", "trust", "timeout", "dry-run"],
  list: [],
  forget: ["dry-run"],
};

const NEEDS = { base: "branch", reuse: "branch", setup: "branch", "setup-timeout": "branch", hook: "name" };

/** Refuses every flag that would be ignored. */
export function checkFlags(flags: Options, given: Set<string>, args: string[]): void {
  for (const [mode, allowed] of Object.entries(MODES)) {
    if (!given.has(mode)) continue;
    for (const flag of given) if (![mode, ...allowed, ...EVERYWHERE].includes(flag)) atMostOne(given, mode, flag);
    if (args.length > 0) throw usageError(`--${mode} takes no arguments for the agent`);
  }
  atMostOne(given, "tab", "beside", "branch");
  atMostOne(given, "base", "reuse");
  for (const [flag, needed] of Object.entries(NEEDS)) {
    if (given.has(flag) && !given.has(needed)) throw usageError(`--${flag} needs --${needed}`);
  }
  for (const name of [flags.name, flags.resume, flags.forget]) if (name !== undefined) checkName(name);
  if (flags.label !== undefined && /\p{Cc}/u.test(flags.label)) throw usageError("--label takes one line of text");
  if (flags.timeout === 0 || flags["setup-timeout"] === 0) throw usageError("A timeout must be more than 0");
}

export function parseEnv(entries: string[]): Record<string, string> {
  const env = new Map<string, string>();
  for (const entry of entries) {
    const [, key, value = ""] = /^([A-Za-z_]\w*)=(.*)$/s.exec(entry) ?? [];
    // The value is never shown: it may be a key.
    if (!key) throw usageError(`--env takes KEY=VALUE, with a KEY of letters, digits and _`);
    if (env.has(key)) throw usageError(`--env sets ${key} twice`);
    env.set(key, value);
  }
  return Object.fromEntries(env);
}
