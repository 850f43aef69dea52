// The record of an agent that has arrived, and its text for people.
import type { Dialog } from "@drover/core/agents/types";
import { Exit, Failure } from "@drover/core/cli/failure";
import { log } from "@drover/core/cli/log";
import { commandLine } from "@drover/core/cli/quote";
import type { Fields, ResultRecord } from "@drover/core/cli/record";
import { blockedFields } from "@drover/core/fleet/blocked";
import { updateName } from "@drover/core/fleet/names";
import { agentFields, describe } from "@drover/core/fleet/prove";
import type { Herdr } from "@drover/core/herdr/client";
import type { Arrival } from "./ready";
import { followSession } from "./session";

export type Report = { ok: boolean } & Fields;

const WALLS: Partial<Record<Dialog["kind"], string>> = {
  trust: "asks whether to trust its folder (--trust accepts it)",
  login: "asks for a login",
  hooks: "asks for a review of its hooks",
  api_key: "asks whether to use an API key",
  bypass: "asks whether to accept full access",
};

export function isWall(dialog: Dialog): boolean {
  return dialog.kind in WALLS;
}

export function warned(warnings: string[]): string[] {
  for (const warning of warnings) log.warn(warning);
  return warnings;
}

/** Brings the name's record up to date with the agent that was seen, and gives the record to print. */
export async function arrived(herdr: Herdr, arrival: Arrival, name: string | null, outcome: Fields): Promise<Report> {
  const { wall, screen, trusted } = arrival;
  const pane = await herdr.pane(arrival.occupant.pane.pane_id);
  const occupant = { ...arrival.occupant, pane };
  const { process } = occupant;
  const named = name
    ? await updateName(name, (old) => old && { ...old, term: pane.terminal_id, process, starting: false })
    : null;
  const proved = describe(herdr, occupant, "terminal", named ? [named] : []);
  if (named) await followSession(named, proved);

  const agent = agentFields(proved);
  const seat = { workspace: pane.workspace_id, tab: pane.tab_id, label: pane.label ?? null };
  const fields = { ok: true, ...agent, ...seat, trust_accepted: trusted, ...outcome };
  if (!wall) return fields;
  const message = `${name ?? agent.backend} in ${agent.term} ${WALLS[wall.kind] ?? "waits for an answer"}`;
  const blocked = new Failure(Exit.blocked, "agent_blocked", message, blockedFields(agent, wall, screen));
  return { ...fields, ...blocked.fields() };
}

export function render(record: ResultRecord): string | undefined {
  if (!record.ok) return undefined;
  const who = record.name ? `${record.name} (${record.backend})` : record.backend;
  const { cwd, branch, term } = record;
  const where = `in ${cwd ?? "a new lane"}${branch ? ` on ${branch}` : ""}${term ? `: ${term}` : ""}`;
  const command = (): string => commandLine(String(record.backend), ...(record.args as string[]));
  const lines: Record<string, () => string> = {
    started: () => `Started ${who} ${where}`,
    resumed: () => `Resumed ${who} on session ${record.session} ${where}`,
    started_afresh: () => `Started ${who} afresh, with no conversation to reopen, ${where}`,
    already_running: () => `${who} is already running ${where}`,
    would_start: () => `Would start ${who} ${where}\n  ${command()}`,
    would_resume: () => `Would resume ${who} ${where}\n  ${command()}`,
    forgotten: () => `Forgot ${who}${record.session ? `. Its last session was ${record.session}` : ""}`,
    would_forget: () => `Would forget ${who}`,
  };
  return lines[String(record.result)]?.();
}
