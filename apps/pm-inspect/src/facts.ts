// The record of one agent, or of a pane without one, as `list`, `resolve` and `diagnose` print it.
import { statSync } from "node:fs";
import type { Stop } from "@drover/core/agents/types";
import { toFailure } from "@drover/core/cli/failure";
import { maskSecrets } from "@drover/core/cli/secrets";
import { MIB, readTextFile } from "@drover/core/cli/text";
import { endingOf } from "@drover/core/fleet/ending";
import { identityOf, lastMission } from "@drover/core/fleet/journal";
import { type Activity, look } from "@drover/core/fleet/look";
import { type Place, placeFields } from "@drover/core/fleet/place";
import type { Proved } from "@drover/core/fleet/prove";
import { isHerdrError } from "@drover/core/herdr/client";
import { ServerFault } from "@drover/core/herdr/transport";
import type { Workspace } from "@drover/core/herdr/types";
import { type Need, needOf } from "./attention";
import { type ContextUse, contextOf } from "./context";
import { liveTranscript, recentEvents } from "./transcript";

export interface MissionFacts {
  file: string | null;
  title: string | null;
  marker: string;
  at: string;
  result: string;
  ended_at: string | null;
}

export interface Facts extends Record<string, unknown> {
  activity: Activity | null;
  attention: Need | null;
  mission: MissionFacts | null;
  context: ContextUse | null;
  stop: Stop | null;
}

/** The first `limit` characters. Secrets are masked first, since a cut one would no longer be recognised. */
export function excerpt(text: string, limit: number): string {
  const characters = [...maskSecrets(text.slice(0, 2 * limit + 8192)).slice(0, 2 * limit + 2)];
  return characters.length > limit ? `${characters.slice(0, limit - 1).join("")}…` : characters.join("");
}

/** The file's first line with words in it. Null once the file is gone. */
function titleOf(file: string | null): string | null {
  try {
    if (file === null || !statSync(file).isFile()) return null;
    const line = /^[#\s]*([\p{L}\p{N}[].*)/mu.exec(maskSecrets(readTextFile(file, MIB).slice(0, 8192)))?.[1];
    return line ? excerpt(line.trim(), 80) : null;
  } catch {
    return null;
  }
}

function missionOf(agent: Proved): MissionFacts | null {
  const mission = lastMission(identityOf(agent));
  if (!mission) return null;
  const { file, marker, at } = mission;
  const ending = endingOf(mission, agent);
  const end = ending?.final ? { result: ending.result, ended_at: ending.at } : { result: "open", ended_at: null };
  return { file, title: titleOf(file), marker, at, ...end };
}

/** Why the last turn ended early, if nothing has happened since. */
function lastStop({ agent }: Proved, transcript: string | null): Stop | null {
  for (const event of recentEvents(agent, transcript)) {
    if (event.type === "turn_end" && event.stop) return event.stop;
    if (event.type !== "turn_end" && event.type !== "usage") break;
  }
  return null;
}

async function agentFacts(agent: Proved): Promise<Facts> {
  const { screen, activity } = await look(agent);
  const mission = missionOf(agent);
  const transcript = liveTranscript(agent);
  const stop = activity === "working" ? null : (screen.stop ?? lastStop(agent, transcript));
  const context = contextOf(agent, transcript, screen.contextPercent);
  const attention = needOf({
    activity,
    customStatus: agent.pane.display_agent ?? null,
    mission: mission?.result ?? null,
    // Whoever pressed Esc knows of it.
    isStopped: stop !== null && stop.cause !== "interrupted",
    hasBackground: screen.background.length > 0,
    hasDraft: screen.composer === "draft",
    isReadable: agent.agent.readable,
  });
  return {
    activity,
    attention,
    composer: screen.draft,
    dialog: screen.dialog?.kind ?? null,
    question: screen.dialog?.question ?? null,
    options: screen.dialog?.options ?? [],
    background: screen.background,
    stop,
    context_percent: context.percent,
    context,
    mission,
  };
}

const VACANT: Facts = { activity: null, attention: null, stop: null, context: null, mission: null };

/** One agent whose files cannot be read must not hide the others. A fault of the server's concerns them all. */
function unreadable(error: unknown): Facts {
  if (error instanceof ServerFault || isHerdrError(error)) throw error;
  return { ...VACANT, activity: "unreadable", attention: "unreadable", warnings: [toFailure(error).message] };
}

export async function factsOf(place: Place, workspaces: Workspace[]): Promise<Facts> {
  const { pane, agent } = place;
  return {
    ...placeFields(place),
    tab: pane.tab_id,
    workspace: pane.workspace_id,
    workspace_label: workspaces.find(({ workspace_id }) => workspace_id === pane.workspace_id)?.label ?? null,
    label: pane.label ?? null,
    custom_status: pane.display_agent ?? null,
    status: pane.agent_status,
    listed_session: pane.agent_session?.value ?? null,
    ...(agent ? await agentFacts(agent).catch(unreadable) : VACANT),
  };
}
