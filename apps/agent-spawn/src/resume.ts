// Starts a recorded agent again, on the conversation that it was last in.
import { existsSync, realpathSync } from "node:fs";
import { AGENTS } from "@drover/core/agents/registry";
import { failure } from "@drover/core/cli/failure";
import { maskSecrets } from "@drover/core/cli/secrets";
import { type NamedAgent, requireName } from "@drover/core/fleet/names";
import { findTranscript } from "@drover/core/fleet/transcripts";
import { type Herdr, herdrAt } from "@drover/core/herdr/client";
import { chosenSocket } from "@drover/core/herdr/socket";
import type { Pane, Workspace } from "@drover/core/herdr/types";
import type { Options } from "./flags";
import { commonFolder } from "./lane/git";
import { openLane } from "./lane/lane";
import { chosenPlace, isFolder, openPane, type Place, requireFolder } from "./place";
import { arrived, type Report, warned } from "./report";
import { findRunning, laneFields, reportRunning, withName } from "./running";
import { startAgent } from "./start";
import { Attempt } from "./undo";
import { hasIntegration, unreadableWarning } from "./warnings";
import { namedProgram } from "./wiring";

/** Beside the shell that it left, else in the workspace that it was in, else in a new one. */
export function formerPlace(named: NamedAgent, panes: Pane[], workspaces: Workspace[]): Place {
  const { seat, sessions } = named;
  const shells = panes.filter(({ agent }) => !agent);
  const holds = (session: string | null) => (pane: Pane) => pane.agent_session?.value === session;
  const looksTheSame = (pane: Pane): boolean =>
    pane.pane_id === seat?.pane && !pane.agent_session && pane.label === named.label;
  const pane =
    panes.find(({ terminal_id }) => terminal_id === named.term) ??
    shells.find(holds(named.session)) ??
    shells.find((shell) => sessions.some((session) => holds(session)(shell))) ??
    shells.find(looksTheSame);
  if (pane) return { at: "split", pane };
  const workspace = workspaces.find(
    (one) => one.workspace_id === seat?.workspace && one.label === seat.workspace_label,
  );
  return workspace ? { at: "tab", workspace: workspace.workspace_id } : { at: "workspace" };
}

/** The session to reopen. Null if it never had a prompt, since no agent saves a conversation before one. */
function sessionToResume({ backend, session, transcript, prompted, cwd, env }: NamedAgent): string | null {
  if (!session) return null;
  const isSaved =
    (transcript && existsSync(transcript)) || findTranscript(backend, session, cwd, { ...process.env, ...env });
  // The others refuse a session that they cannot find. pi would quietly begin an empty one.
  if (!isSaved && prompted && backend === "pi") throw failure("conversation_missing", `There is no file ${session}`);
  return isSaved || prompted || backend === "hermes" ? session : null;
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
  const place = (await chosenPlace(herdr, panes, flags))?.place ?? formerPlace(here, panes, workspaces);
  const session = sessionToResume(recorded);
  const agent = AGENTS[backend];
  const launch = { args: agent.lastingArgs(recorded.args), fullAccess: recorded.full_access };
  const args = session ? agent.resumeArgs(session, launch) : agent.launchArgs(launch);
  const named = session ? recorded : { ...recorded, session, transcript: null, prompted: false };
  const program = namedProgram(named, args, flags["dry-run"]);
  const outcome = { ...laneFields(named), warnings: warned(unreadableWarning(backend)) };
  // A person may have renamed the pane since.
  const former = place.at === "split" && flags.beside === undefined ? place.pane : null;
  const label = former?.label ?? named.label ?? name;

  if (flags["dry-run"]) {
    const plan = { socket: herdr.socket, name, backend, cwd, label, args: program.argv.slice(1).map(maskSecrets) };
    return { ok: true, ...plan, session, ...outcome, result: session ? "would_resume" : "would_start", dry_run: true };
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
    if (session && backend === "codex" && hasIntegration(backend, { ...process.env, ...named.env })) {
      await tellHerdr(herdr, pane, session);
    }
    return arrived(herdr, arrival, name, { ...outcome, result: session ? "resumed" : "started_afresh" });
  });
}

export function resume(name: string, flags: Options): Promise<Report> {
  return withName(name, flags, () => {
    const named = requireName(name);
    return resumeOn(herdrAt(chosenSocket(flags) ?? named.socket), named, flags);
  });
}
