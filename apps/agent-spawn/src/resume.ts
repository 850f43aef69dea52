// Starts a recorded agent again, on the conversation that it was last in.
import { existsSync, realpathSync } from "node:fs";
import { AGENTS } from "@drover/core/agents/registry";
import { eventsBackward } from "@drover/core/agents/transcript";
import { failure } from "@drover/core/cli/failure";
import type { Fields } from "@drover/core/cli/record";
import { maskSecrets } from "@drover/core/cli/secrets";
import { type NamedAgent, requireName } from "@drover/core/fleet/names";
import { findNamedTranscript } from "@drover/core/fleet/transcripts";
import { type Herdr, herdrAt } from "@drover/core/herdr/client";
import { chosenSocket } from "@drover/core/herdr/socket";
import type { Pane } from "@drover/core/herdr/types";
import type { Options } from "./flags";
import { commonFolder } from "./lane/git";
import { openLane } from "./lane/lane";
import { chosenPlace, isFolder, openPane, type Place, requireFolder } from "./place";
import { arrived, type Report, warned } from "./report";
import { findRunning, laneFields, reportRunning, withName } from "./running";
import { formerPlace, leftoverWarning, placeBeside, sizeOf } from "./seat";
import { startAgent } from "./start";
import { Attempt } from "./undo";
import { hasIntegration, integrationWarning, unreadableWarning } from "./warnings";
import { namedProgram } from "./wiring";

/** The session to reopen. Null if it never saved a prompt, since no agent has a conversation before one. */
function sessionToResume(named: NamedAgent): string | null {
  const { backend, session, transcript, prompted } = named;
  if (!session) return null;
  const saved = transcript && existsSync(transcript) ? transcript : findNamedTranscript(backend, session, named);
  // The others refuse a session that they cannot find. pi would quietly begin an empty one.
  if (!saved && prompted && backend === "pi") throw failure("conversation_missing", `There is no file ${session}`);
  if (prompted || backend === "hermes") return session;
  // Claude Code makes the file a moment before it saves the first prompt, and refuses to resume one without.
  const [newest] = saved ? eventsBackward(AGENTS[backend], saved) : [];
  return newest ? session : null;
}

/** A lane whose workspace is gone gets it back, in its repository's group. */
async function reopen(herdr: Herdr, attempt: Attempt, named: NamedAgent, place: Place): Promise<Pane> {
  const { name, cwd, lane, seat } = named;
  if (place.at !== "workspace") return openPane(herdr, attempt, place, cwd, name);
  const title = seat?.workspace_label ?? name;
  const common = lane && isFolder(lane.repo) && (await commonFolder(lane.path));
  if (!lane || !common) return openPane(herdr, attempt, place, cwd, title);
  return openLane(herdr, attempt, { repo: lane.repo, common: realpathSync(common) }, lane.path, title);
}

/** Codex tells herdr its session only at its next prompt. Until then a second crash would leave a shell with none. */
async function tellHerdr(herdr: Herdr, pane: Pane, session: string): Promise<void> {
  const report = { pane_id: pane.pane_id, source: "herdr:codex", agent: "codex", agent_session_id: session };
  await herdr.call("pane.report_agent_session", { ...report, session_start_source: "resume" });
}

async function resumeOn(herdr: Herdr, recorded: NamedAgent, flags: Options): Promise<Report> {
  const { name, backend } = recorded;
  const running = await findRunning(herdr, recorded, await herdr.panes());
  if (running) return reportRunning(recorded, running, flags);

  const cwd = requireFolder(recorded.cwd);
  const [panes, workspaces] = await Promise.all([herdr.panes(), herdr.workspaces()]);
  const here = recorded.socket === herdr.socket ? recorded : { ...recorded, seat: null };
  const chosen = (await chosenPlace(herdr, panes, flags))?.place ?? formerPlace(here, panes, workspaces);
  const former = chosen.at === "split" && flags.beside === undefined ? chosen.pane : null;
  const place = former ? placeBeside(here, former, await sizeOf(herdr, former)) : chosen;
  const session = sessionToResume(recorded);
  const agent = AGENTS[backend];
  const launch = { args: agent.lastingArgs(recorded.args), fullAccess: recorded.full_access };
  const args = session ? agent.resumeArgs(session, launch) : agent.launchArgs(launch);
  const named = session ? recorded : { ...recorded, session, transcript: null, prompted: false };
  const program = namedProgram(named, args, flags["dry-run"]);
  const env = { ...process.env, ...named.env };
  const outcomeAmong = (listed: Pane[]): Fields => {
    const leftover = leftoverWarning(here, listed);
    const cure = leftover.length > 0 ? integrationWarning(backend, env) : [];
    return { ...laneFields(named), warnings: warned([...unreadableWarning(backend), ...leftover, ...cure]) };
  };
  // A person may have renamed the pane since.
  const label = former?.label ?? named.label ?? name;

  if (flags["dry-run"]) {
    const plan = { socket: herdr.socket, name, backend, cwd, label, args: program.argv.slice(1).map(maskSecrets) };
    const result = session ? "would_resume" : "would_start";
    return { ok: true, ...plan, session, ...outcomeAmong(panes), result, dry_run: true };
  }
  return Attempt.run(async (attempt) => {
    const pane = await reopen(herdr, attempt, named, place);
    const start = {
      herdr,
      pane,
      program,
      label,
      named: { ...named, label },
      trust: flags.trust,
      timeout: flags.timeout,
    };
    const arrival = await startAgent(start, attempt);
    if (session && backend === "codex" && hasIntegration(backend, env)) await tellHerdr(herdr, pane, session);
    // Listed anew, since herdr drops an agent and its session a moment after it dies.
    const others = (await herdr.panes()).filter(({ terminal_id }) => terminal_id !== pane.terminal_id);
    return arrived(herdr, arrival, name, { ...outcomeAmong(others), result: session ? "resumed" : "started_afresh" });
  });
}

export function resume(name: string, flags: Options): Promise<Report> {
  return withName(name, flags, () => {
    const named = requireName(name);
    return resumeOn(herdrAt(chosenSocket(flags) ?? named.socket), named, flags);
  });
}
