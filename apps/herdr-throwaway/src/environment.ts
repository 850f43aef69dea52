// The environment in which only the throwaway session can be addressed.
import { mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { usageError } from "@drover/core/cli/failure";
import { configFolder, PANE_VARIABLES } from "@drover/core/herdr/socket";
import { listFolder, makeFolder } from "@drover/core/store/files";
import { ownPath, statePath } from "@drover/core/store/paths";
import { REGISTRY, scratchOf, type Throwaway } from "./registry";

export type Env = Record<string, string>;

export const ID_VARIABLE = "THROWAWAY_ID";

/** Besides the address of the outer server: the mark that makes a client refuse to nest, and a key binding's ids. */
export const INHERITED: string[] = [
  ...PANE_VARIABLES,
  "HERDR_ENV",
  "HERDR_ACTIVE_WORKSPACE_ID",
  "HERDR_ACTIVE_TAB_ID",
  "HERDR_ACTIVE_PANE_ID",
  "THROWAWAY_PANE",
];

/**
 * Not inherited either, though `--env` may set them. The first two would aim Drover's scripts at the user's fleet and
 * another herdr. The rest mark an agent's child, and a Claude Code that takes itself for one saves no transcript.
 */
const CALLERS = [
  "DROVER_SESSION",
  "REAL_HERDR",
  "DROVER_AGENT_NAME",
  "CLAUDECODE",
  "CLAUDE_CODE_CHILD_SESSION",
  "CLAUDE_CODE_ENTRYPOINT",
  "CLAUDE_CODE_SESSION_ID",
  "CODEX_THREAD_ID",
];

/** These decide where a session and its config lie, so a later shell's values must not apply. */
export const PLACES = ["HOME", "XDG_CONFIG_HOME", "HERDR_CONFIG_PATH"] as const;

/** herdr's update checks would download detection rules that the user's other sessions then use. */
const CLEAN_CONFIG = "onboarding = false\n\n[update]\nversion_check = false\nmanifest_check = false\n";

export function parseVariables(pairs: string[], cleanConfig: boolean): Env {
  const entries = pairs.map((pair): [string, string] => {
    const [, name, value] = /^([A-Za-z_]\w*)=(.*)$/s.exec(pair) ?? [];
    if (name === undefined || value === undefined) throw usageError("--env takes NAME=VALUE");
    if (INHERITED.includes(name) || name === ID_VARIABLE)
      throw usageError(`--env cannot set ${name}: it would tie the session to another`);
    if (cleanConfig && (name === "XDG_CONFIG_HOME" || name === "HERDR_CONFIG_PATH"))
      throw usageError(`--clean-config and --env ${name} cannot be given together`);
    return [name, value];
  });
  return Object.fromEntries(entries);
}

/** What a session changes in the environment. `scratch` is its own folder. */
export function settings(given: Env, cleanConfig: boolean, scratch: string, inherited = process.env): Throwaway["env"] {
  const env: Throwaway["env"] = { XDG_STATE_HOME: join(scratch, "state") };
  for (const name of PLACES) env[name] = inherited[name] ?? null;
  if (cleanConfig) {
    env.XDG_CONFIG_HOME = join(scratch, "config");
    env.HERDR_CONFIG_PATH = join(scratch, "config.toml");
  }
  Object.assign(env, given);
  for (const name of PLACES) if (typeof env[name] === "string") env[name] = resolve(env[name]);
  return env;
}

/** For herdr's own commands, which belong to no session. */
export function plainEnv(session: Throwaway, inherited = process.env): Env {
  const passed = Object.entries(inherited).filter(([name]) => !CALLERS.includes(name));
  const entries = Object.entries({ ...Object.fromEntries(passed), ...session.env });
  const kept = entries.filter(([name, value]) => typeof value === "string" && !INHERITED.includes(name));
  return Object.fromEntries(kept) as Env;
}

/** For the server and its client. `herdr` on this PATH is the build under test. */
export function serverEnv(session: Throwaway, inherited = process.env): Env {
  const env = plainEnv(session, inherited);
  const PATH = `${join(scratchOf(session), "bin")}:${env.PATH ?? "/usr/bin:/bin"}`;
  return { DROVER_SESSION: session.name, ...env, PATH, HERDR_BIN_PATH: session.herdr, [ID_VARIABLE]: session.id };
}

export function commandEnv(session: Throwaway & { socket: string }, inherited = process.env): Env {
  const env: Env = { ...serverEnv(session, inherited), HERDR_SESSION: session.name, HERDR_SOCKET_PATH: session.socket };
  if (session.pane) env.THROWAWAY_PANE = session.pane;
  return env;
}

/** A folder of links to all that `source` holds but `hidden`, so that other programs still find their files. */
function mirror(source: string, copy: string, hidden: string[]): void {
  makeFolder(copy);
  for (const entry of listFolder(source))
    if (!hidden.includes(entry)) symlinkSync(join(source, entry), join(copy, entry));
}

/**
 * Makes the session's own folder. Drover's state is hidden there, because a recorded `--name` carries the socket of
 * the user's own server. Only the record of throwaways stays shared.
 */
export function makeScratch(session: Throwaway): void {
  const scratch = scratchOf(session);
  mkdirSync(scratch, { mode: 0o700 });
  makeFolder(join(scratch, "bin"));
  symlinkSync(session.herdr, join(scratch, "bin/herdr"));

  const stateHome = dirname(statePath());
  const registry = join(scratch, "state", relative(stateHome, ownPath(REGISTRY)));
  mirror(stateHome, join(scratch, "state"), ["herdr-pm"]);
  makeFolder(dirname(registry));
  symlinkSync(realpathSync(ownPath(REGISTRY)), registry);

  if (session.env.XDG_CONFIG_HOME !== join(scratch, "config")) return;
  // A debug build of herdr uses herdr-dev.
  mirror(dirname(configFolder()), join(scratch, "config"), ["herdr", "herdr-dev"]);
  writeFileSync(join(scratch, "config.toml"), CLEAN_CONFIG);
}
