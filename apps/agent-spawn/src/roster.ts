// Lists and forgets recorded agents. Neither needs a server.
import { refusal } from "@drover/core/cli/failure";
import type { Output } from "@drover/core/cli/output";
import { maskSecrets } from "@drover/core/cli/secrets";
import { table } from "@drover/core/cli/terminal";
import { listNames, type NamedAgent, requireName } from "@drover/core/fleet/names";
import { chosenSocket } from "@drover/core/herdr/socket";
import { pollUntil } from "@drover/core/proc/wait";
import type { Options } from "./flags";
import type { Report } from "./report";
import { isRunning, laneFields, quitCommand, withName } from "./running";
import { forgetWired } from "./wiring";

/** Variables are listed by name, since their values may be keys. */
function entryOf(named: NamedAgent): Report {
  const { name, backend, cwd, socket, term, process, session, full_access, label = null } = named;
  const launch = { args: named.args.map(maskSecrets), full_access, env: Object.keys(named.env) };
  const agent = { socket, term, process, session, name, backend, cwd };
  return { ok: true, ...agent, label, ...laneFields(named), ...launch, running: isRunning(named) };
}

function draw(entries: Report[]): string {
  if (entries.length === 0) return "No agent is recorded. agent-spawn --name NAME records one";
  const row = ({ name, backend, running, cwd, session }: Report): string[] =>
    [name, backend, running ? "yes" : "no", cwd, session ?? "-"].map(String);
  return table([["NAME", "BACKEND", "RUNNING", "FOLDER", "SESSION"], ...entries.map(row)]);
}

export function list(flags: Options, out: Output): void {
  const socket = chosenSocket(flags);
  const names = listNames().filter((named) => socket === null || named.socket === socket);
  out.list(names.map(entryOf), draw);
}

export function forget(name: string, flags: Options): Promise<Report> {
  return withName(name, flags, async () => {
    const named = requireName(name);
    const socket = chosenSocket(flags) ?? named.socket;
    if (socket !== named.socket)
      throw refusal("other_server", `${name} is recorded for another server, ${named.socket}`);
    // One that was just killed takes a moment to go.
    if (!(await pollUntil(() => !isRunning(named), { timeout: 1000 }))) {
      const hint = quitCommand(named);
      throw refusal("agent_running", `${name} is running (pid ${named.process?.pid}). Quit it first`, { hint });
    }
    if (flags["dry-run"]) return { ...entryOf(named), result: "would_forget", dry_run: true };
    await forgetWired(name);
    return { ...entryOf(named), result: "forgotten" };
  });
}
