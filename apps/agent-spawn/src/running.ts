// A name that is live already: it is returned, never started twice.
import { AGENTS } from "@drover/core/agents/registry";
import { Exit, Failure, refusal } from "@drover/core/cli/failure";
import { commandLine } from "@drover/core/cli/quote";
import { maskSecrets } from "@drover/core/cli/secrets";
import { plainScreen } from "@drover/core/fleet/look";
import { NAME_VARIABLE, type NamedAgent } from "@drover/core/fleet/names";
import { agentFields, type Proved, prove } from "@drover/core/fleet/prove";
import { type Target, targetOfName } from "@drover/core/fleet/target";
import type { Herdr } from "@drover/core/herdr/client";
import type { Pane } from "@drover/core/herdr/types";
import { liveness, sameProcess } from "@drover/core/proc/identity";
import { environmentOf } from "@drover/core/proc/inspect";
import { pollUntil } from "@drover/core/proc/wait";
import { withLock } from "@drover/core/store/lock";
import type { Options } from "./flags";
import { refuseOrphans } from "./orphan";
import { type Arrival, awaitReady, stageOf } from "./ready";
import { arrived, isWall, type Report, warned } from "./report";
import { Attempt } from "./undo";

/** One start of a name at a time. The next waits, and then finds the agent. */
export function withName<T>(name: string, flags: Options, work: () => Promise<T>): Promise<T> {
  if (flags["dry-run"]) return work();
  return withLock(`start-${name}`, work, Math.min(2 * (flags.timeout + flags["setup-timeout"]), 2 ** 31 - 1));
}

export function isRunning({ process }: NamedAgent): boolean {
  return process !== null && liveness(process) !== "ended";
}

/** A server with restore on lists an agent for a second before it makes the terminal and starts it. */
async function awaitRestore(herdr: Herdr, named: NamedAgent, panes: Pane[]): Promise<Pane[]> {
  const pending = panes.find((pane) => pane.agent && named.sessions.includes(pane.agent_session?.value ?? ""));
  if (!pending || pending.terminal_id === named.term || isRunning(named)) return panes;
  const holder = (): Promise<Proved | null> =>
    prove({ socket: herdr.socket, term: pending.terminal_id }).catch(() => null);
  await pollUntil(holder, { timeout: 10_000, interval: 50 });
  return herdr.panes();
}

/** A process on its way in or out, as after its server died, is alive but in no foreground. It is given a moment. */
async function proveSettled(herdr: Herdr, target: Target, panes: Pane[]): Promise<Proved> {
  const deadline = performance.now() + 10_000;
  for (let listed = panes; ; listed = await herdr.panes()) {
    try {
      return await prove(target, listed);
    } catch (error) {
      if (!(error instanceof Failure) || error.reason !== "agent_not_foreground") throw error;
      if (performance.now() > deadline) {
        const hasPane = listed.some(({ terminal_id }) => terminal_id === target.term);
        throw hasPane ? error : refusal(error.reason, error.message, { hint: `kill ${target.process?.pid}` });
      }
    }
    await Bun.sleep(100);
  }
}

/** The live agent that has this name or holds its session, if there is one. */
export async function findRunning(herdr: Herdr, named: NamedAgent, panes: Pane[]): Promise<Proved | null> {
  const isHere = named.socket === herdr.socket;
  try {
    // With no process recorded, the terminal counts only if a start that was killed left the agent in it.
    const term = named.process || named.starting ? named.term : null;
    const target = { ...targetOfName(named), socket: herdr.socket, term };
    if (!isHere && isRunning(named)) return await prove(target, panes);
    return await proveSettled(herdr, target, await awaitRestore(herdr, named, panes));
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (!isHere && isRunning(named)) {
      const message = `${named.name} is running on another server, ${named.socket}`;
      throw refusal("name_taken", message, { hint: commandLine("pm-inspect", "resolve", "--name", named.name) });
    }
    const hasEnded = error.status === Exit.gone || (error.reason === "wrong_agent" && !isRunning(named));
    if (!hasEnded) throw error;
    await refuseOrphans(named);
    return null;
  }
}

/** The recorded flags, each with its values, and the names of the recorded variables, that a process lacks. */
export function lacking(named: NamedAgent, argv: string[], env: Record<string, string> | null): string[] {
  const agent = AGENTS[named.backend];
  const wanted = agent.lastingArgs(agent.launchArgs({ args: named.args, fullAccess: named.full_access }));
  const groups = wanted.length > 0 ? wanted.join("\0").split(/\0(?=-)/) : [];
  const live = `\0${argv.join("\0")}\0`;
  // A conversation keeps its worktree, so no resume has that flag.
  const isLacking = (group: string): boolean => !/^(-w|--worktree)\b/.test(group) && !live.includes(`\0${group}\0`);
  return [
    ...groups.filter(isLacking).map((group) => commandLine(...group.split("\0"))),
    ...Object.keys(named.env)
      .filter((key) => env !== null && env[key] !== named.env[key])
      .map((key) => `$${key}`),
  ];
}

export function quitCommand({ name, backend }: NamedAgent): string {
  return commandLine("pm-dispatch", "--name", name, "--text", backend === "claude" ? "/exit" : "/quit");
}

/** An agent that holds the session but was not started by us, as when herdr restored it. */
function stranger(named: NamedAgent, proved: Proved): Report {
  const fields = { ...agentFields(proved), name: named.name };
  const missing = lacking(named, proved.argv, environmentOf(proved.process.pid)).map(maskSecrets);
  if (named.backend === "claude") missing.push(...(named.hooks ?? []).map((hook) => commandLine("--hook", hook)));
  const hint = `${quitCommand(named)}; sleep 2; agent-spawn --resume ${named.name}`;
  const cause = `${named.name} is live in ${fields.term}, but herdr or a person started it`;
  if (missing.length > 0) {
    const message = `${cause}, without ${missing.join(", ")}. Quit it and resume it`;
    return { ...fields, ...refusal("flags_missing", message, { missing, hint }).fields() };
  }
  const warnings = warned([`${cause}, so a change of its session is not recorded. To mend that: ${hint}`]);
  return { ok: true, ...fields, result: "already_running", warnings };
}

async function lookAt(proved: Proved, named: NamedAgent, flags: Options): Promise<Arrival> {
  const { herdr, pane, process, agent } = proved;
  const ansi = await herdr.screen(pane.pane_id);
  const now = stageOf(agent, ansi);
  // A gate in mid-mission is for the next step to report.
  const wall = now.stage === "wall" && isWall(now.dialog) ? now.dialog : null;
  if (!wall && !named.starting) return { occupant: proved, wall, screen: plainScreen(ansi), trusted: false };
  const awaited = { herdr, pane, process, trust: flags.trust, timeout: flags.timeout };
  const arrival = await Attempt.run((attempt) => awaitReady(awaited, attempt));
  if (arrival === "ended") throw new Failure(Exit.gone, "agent_exited", `${named.name} has just ended`);
  if (arrival) return arrival;
  throw new Failure(Exit.timeout, "start_timeout", `${named.name} is running, but is not ready for input`);
}

/** A start that was killed may not have stored the process, but its agent has the name in its environment. */
function isOwnStart(named: NamedAgent, { process, pane }: Proved): boolean {
  if (sameProcess(named.process, process)) return true;
  const env = environmentOf(process.pid);
  return named.starting === true && pane.terminal_id === named.term && (!env || env[NAME_VARIABLE] === named.name);
}

export async function reportRunning(
  named: NamedAgent,
  proved: Proved,
  flags: Options,
  warnings: string[] = [],
): Promise<Report> {
  if (!isOwnStart(named, proved)) return stranger(named, proved);
  const outcome = { ...laneFields(named), result: "already_running", warnings: warned(warnings) };
  if (flags["dry-run"]) return { ok: true, ...agentFields(proved), name: named.name, ...outcome, dry_run: true };
  return arrived(proved.herdr, await lookAt(proved, named, flags), named.name, outcome);
}

export function laneFields({ lane }: Pick<NamedAgent, "lane">): { branch?: string; path?: string } {
  return lane ? { branch: lane.branch, path: lane.path } : {};
}
