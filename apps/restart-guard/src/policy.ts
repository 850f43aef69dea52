// The settings of the guard. A hook is wired in with no flags, so each flag has a variable too.
import { Failure, usageError } from "@drover/core/cli/failure";
import { type Flags, parseFlags, type Values } from "@drover/core/cli/flags";
import { readName } from "@drover/core/fleet/names";
import type { Limits } from "./breaker";

export interface Policy extends Limits {
  scripts: string[];
  onTrip: string | null;
}

export const SCRIPT_FLAG = {
  script: { type: "list", value: "FILE", description: "The restart script, by file name (default: safe-restart.py)" },
} as const satisfies Flags;

export const POLICY_FLAGS = {
  threshold: { type: "integer", min: 1, max: 1000, description: "How many marks suspend an agent (default: 3)" },
  window: { type: "duration", description: "The time within which they must fall (default: 300s)" },
  "only-automatic": { type: "boolean", description: "Spare the turns that a person prompted" },
  "on-trip": { type: "string", value: "COMMAND", description: "A shell command to alert with, in place of a toast" },
  ...SCRIPT_FLAG,
} as const satisfies Flags;

export type PolicyFlags = Partial<Values<typeof POLICY_FLAGS>>;

const DEFAULTS: Policy = {
  threshold: 3,
  window: 300_000,
  onlyAutomatic: false,
  scripts: ["safe-restart.py"],
  onTrip: null,
};

type Environment = Record<string, string | undefined>;

function fromVariable(flag: keyof typeof POLICY_FLAGS, env: Environment): PolicyFlags {
  const variable = `DROVER_GUARD_${flag.toUpperCase().replace("-", "_")}`;
  const value = env[variable];
  if (!value) return {};
  if (flag === "only-automatic") {
    if (value !== "0" && value !== "1") throw usageError(`${variable} takes 1 or 0, not "${value}"`);
    return { [flag]: value === "1" };
  }
  try {
    const argv = (flag === "script" ? value.split(":") : [value]).map((one) => `--${flag}=${one}`);
    return { [flag]: parseFlags(POLICY_FLAGS, argv).flags[flag] };
  } catch (error) {
    throw error instanceof Failure ? usageError(error.message.replace(`--${flag}`, variable)) : error;
  }
}

function withFlags(base: Policy, flags: PolicyFlags): Policy {
  return {
    threshold: flags.threshold ?? base.threshold,
    window: flags.window ?? base.window,
    onlyAutomatic: flags["only-automatic"] || base.onlyAutomatic,
    scripts: flags.script?.length ? flags.script : base.scripts,
    onTrip: flags["on-trip"] ?? base.onTrip,
  };
}

/** A flag beats its variable. */
export function policyOf(flags: PolicyFlags, env: Environment = process.env): Policy {
  const variables = (Object.keys(POLICY_FLAGS) as (keyof typeof POLICY_FLAGS)[]).map((flag) => fromVariable(flag, env));
  return [...variables, flags].reduce(withFlags, DEFAULTS);
}

/** The agent's own settings beat those of the calling shell, so that every caller judges it alike. */
export function policyFor({ name, policy }: { name: string; policy: Policy | null }, flags: PolicyFlags): Policy {
  return policy ? withFlags(policy, flags) : policyOf(flags, { ...process.env, ...readName(name)?.env });
}
