// What a named agent is started with, so that it reports its own sessions. The user's own files stay untouched.
import { rmSync } from "node:fs";
import { dirname } from "node:path";
import { failure } from "@drover/core/cli/failure";
import { commandLine, shellQuote } from "@drover/core/cli/quote";
import { forgetName, NAME_VARIABLE, type NamedAgent } from "@drover/core/fleet/names";
import { toolPath } from "@drover/core/proc/self";
import { writeAtomic } from "@drover/core/store/files";
import { ownPath, statePath } from "@drover/core/store/paths";
import type { Program } from "./script";
import { readSettings, takeSettings, withHooks } from "./settings";

const OWN_EVENTS = ["SessionStart", "Stop"];
const TURN_EVENTS = [
  ...OWN_EVENTS,
  "UserPromptSubmit",
  "PreToolUse",
  "PostToolUse",
  "PostToolUseFailure",
  "StopFailure",
];

export function ownProgram(): string {
  const path = toolPath("agent-spawn");
  if (!path) throw failure("program_not_found", "A named agent reports to agent-spawn, which is not on PATH");
  return path;
}

/** The agent's environment may name another state folder. With `exec`, the hook's parent is the agent itself. */
function reportCommand(name: string): string {
  return `XDG_STATE_HOME=${shellQuote(dirname(statePath()))} exec ${commandLine(ownProgram(), "hook", name)}`;
}

/** A pi extension that reports in the words of Claude Code's hooks. */
function piExtension(command: string): string {
  return `import { spawnSync } from "node:child_process";

const report = (hook_event_name) => (_event, context) => {
  const path = context.sessionManager.getSessionFile();
  const input = JSON.stringify({ hook_event_name, session_id: path, transcript_path: path });
  spawnSync("/bin/sh", ["-c", ${JSON.stringify(command)}], { input, timeout: 10000 });
};

export default function (pi) {
  pi.on("session_start", report("SessionStart"));
  pi.on("agent_end", report("Stop"));
}
`;
}

function wiringFiles(name: string): { claude: string; pi: string } {
  return { claude: ownPath("settings", `${name}.json`), pi: ownPath("settings", `${name}.pi.js`) };
}

/** Deletes a name's record, and the files that it was started with. */
export async function forgetWired(name: string): Promise<void> {
  await forgetName(name);
  for (const file of Object.values(wiringFiles(name))) rmSync(file, { force: true });
}

function wiredArgs(named: NamedAgent, args: string[], write: (path: string, text: string) => void): string[] {
  const files = wiringFiles(named.name);
  if (named.backend === "pi") {
    write(files.pi, piExtension(reportCommand(named.name)));
    return ["--extension", files.pi, ...args];
  }
  if (named.backend !== "claude") return args;
  const { value, others } = takeSettings(args);
  const settings = withHooks(readSettings(value, named.cwd), [
    { command: reportCommand(named.name), events: OWN_EVENTS },
    ...(named.hooks ?? []).map((command) => ({ command, events: TURN_EVENTS })),
  ]);
  write(files.claude, `${JSON.stringify(settings, null, 2)}\n`);
  return ["--settings", files.claude, ...others];
}

export function namedProgram(named: NamedAgent, args: string[], dryRun: boolean): Program {
  const argv = [named.backend, ...wiredArgs(named, args, dryRun ? () => {} : writeAtomic)];
  return { argv, cwd: named.cwd, env: { ...named.env, [NAME_VARIABLE]: named.name } };
}
