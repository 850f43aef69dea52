// Starts a new agent.
import { AGENTS } from "@drover/core/agents/registry";
import { failure } from "@drover/core/cli/failure";
import { maskSecrets } from "@drover/core/cli/secrets";
import { absolutePath } from "@drover/core/cli/text";
import { type NamedAgent, readName } from "@drover/core/fleet/names";
import { refuseIfPaused } from "@drover/core/fleet/pause";
import type { Environment } from "@drover/core/fleet/transcripts";
import { type Herdr, herdrAt } from "@drover/core/herdr/client";
import { findSocket } from "@drover/core/herdr/socket";
import { environmentOf } from "@drover/core/proc/inspect";
import { type Options, parseEnv } from "./flags";
import { sandboxWarning } from "./lane/sandbox";
import { requireFolder } from "./place";
import { needsLogin } from "./ready";
import { arrived, type Report, warned } from "./report";
import { findRunning, reportRunning, withName } from "./running";
import type { Program } from "./script";
import { siteOf } from "./site";
import { startAgent } from "./start";
import { Attempt } from "./undo";
import { integrationWarning, unreadableWarning } from "./warnings";
import { namedProgram } from "./wiring";

/** How the agent is to be started. A name records it. */
type Recipe = Pick<NamedAgent, "backend" | "args" | "full_access" | "env" | "hooks" | "label">;

function recipeOf(flags: Options, args: string[]): Recipe {
  const { backend, hook: hooks } = flags;
  const label = flags.label ?? flags.name ?? null;
  return { backend, args, full_access: flags["full-access"], env: parseEnv(flags.env), hooks, label };
}

function differences(named: NamedAgent, recipe: Recipe, flags: Options): string[] {
  const folder = flags.branch ? undefined : flags.cwd;
  const same = {
    backend: named.backend === recipe.backend,
    arguments: Bun.deepEquals(named.args, recipe.args),
    "--full-access": named.full_access === recipe.full_access,
    "--env": Bun.deepEquals(named.env, recipe.env),
    "--branch": flags.branch === named.lane?.branch,
    "--cwd": folder === undefined || requireFolder(absolutePath(folder)) === named.cwd,
  };
  const differing = Object.entries(same).flatMap(([what, isSame]) => (isSame ? [] : what));
  return differing.length > 0
    ? [`${named.name} is running already, with other values for: ${differing.join(", ")}`]
    : [];
}

async function spawnOn(herdr: Herdr, flags: Options, recipe: Recipe): Promise<Report> {
  const { name = null, trust, timeout } = flags;
  const { backend, label = null } = recipe;
  const panes = await herdr.panes();
  const earlier = name === null ? null : readName(name);
  const running = earlier && (await findRunning(herdr, earlier, panes));
  if (earlier && running) return reportRunning(earlier, running, flags, differences(earlier, recipe, flags));
  refuseIfPaused();

  const site = await siteOf(herdr, panes, flags, recipe.env);
  const args = AGENTS[backend].launchArgs({ args: recipe.args, fullAccess: recipe.full_access });
  const unstarted = { socket: herdr.socket, term: null, process: null, session: null, processes: [] };
  const namedIn = (cwd: string, lane: NamedAgent["lane"]): NamedAgent | null =>
    name === null ? null : { name, ...recipe, cwd, lane, ...unstarted, sessions: earlier?.sessions ?? [] };
  const programOf = (named: NamedAgent | null, cwd: string): Program =>
    named ? namedProgram(named, args, flags["dry-run"]) : { argv: [backend, ...args], cwd, env: recipe.env };
  const warningsIn = (env: Environment): string[] => [
    ...unreadableWarning(backend),
    ...(earlier?.session ? [`${name} begins a new conversation. Its last one was ${earlier.session}`] : []),
    ...(name === null ? [] : integrationWarning(backend, env)),
    ...(backend === "codex" && site.isWorktree ? sandboxWarning(args, env) : []),
  ];
  const likelyEnv = { ...process.env, ...recipe.env };

  if (flags["dry-run"]) {
    const { argv } = programOf(namedIn(site.cwd, null), site.cwd);
    const plan = { socket: herdr.socket, name, backend, ...site.fields, label, args: argv.slice(1).map(maskSecrets) };
    return { ok: true, ...plan, result: "would_start", dry_run: true, warnings: warned(warningsIn(likelyEnv)) };
  }

  return Attempt.run(async (attempt) => {
    const { pane, cwd, lane, fields, warnings } = await site.open(attempt);
    const named = namedIn(cwd, lane);
    const program = programOf(named, cwd);
    const arrival = await startAgent({ herdr, pane, program, label, named, trust, timeout }, attempt);
    if (flags["require-login"] && needsLogin(arrival)) {
      const seat = {
        term: pane.terminal_id,
        pane: pane.pane_id,
        tab: pane.tab_id,
        workspace: pane.workspace_id,
        label,
      };
      throw failure("not_logged_in", `${backend} is not logged in`, { ...seat, ...fields, screen: arrival.screen });
    }
    warnings.push(...warningsIn(environmentOf(arrival.occupant.process.pid) ?? likelyEnv));
    return arrived(herdr, arrival, name, { ...fields, result: "started", warnings: warned(warnings) });
  });
}

export function spawn(flags: Options, args: string[]): Promise<Report> {
  const recipe = recipeOf(flags, args);
  const work = (): Promise<Report> => spawnOn(herdrAt(findSocket(flags)), flags, recipe);
  return flags.name === undefined ? work() : withName(flags.name, flags, work);
}
