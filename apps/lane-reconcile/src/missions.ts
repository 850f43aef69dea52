// A lane's last mission, also after its agent has gone, and how that stands.
import { markerOnScreen } from "@drover/core/agents/marker";
import { endingOf } from "@drover/core/fleet/ending";
import { isMission, journal, type Mission } from "@drover/core/fleet/journal";
import { ownerOf, workingFolder } from "./paths";
import type { LaneAgent, Presence } from "./presence";

export interface LaneMission {
  file: string | null;
  marker: string;
  at: string;
  /** As pm-await says it, or `working`. Null if it cannot be told. */
  result: string | null;
  cause: string | null;
}

/** The last mission that was sent to an agent in each folder. */
export function missionsByFolder(folders: Set<string>): Map<string | null, Mission> {
  const byCwd = new Map<string, Mission>();
  for (const mission of journal().filter(isMission)) if (mission.cwd) byCwd.set(mission.cwd, mission);
  const inOrder = [...byCwd].sort(([, a], [, b]) => a.at.localeCompare(b.at));
  return new Map(inOrder.map(([cwd, mission]) => [ownerOf(workingFolder(cwd), folders), mission]));
}

function resultNow(mission: Mission, { look }: LaneAgent): string | null {
  if (!look || look.activity === "unreadable") return null;
  if (look.activity !== "idle") return look.activity;
  if (markerOnScreen(look.screen, mission.marker)) return "marker";
  return mission.fail_marker && markerOnScreen(look.screen, mission.fail_marker) ? "gave_up" : "idle_no_marker";
}

/** `journalled` counts only from `since` on: an earlier lane may have had the same folder. */
export function laneMission(
  presence: Presence | null,
  journalled: Mission | undefined,
  since: number,
): LaneMission | null {
  const past = journalled && Date.parse(journalled.at) >= since ? journalled : null;
  const [agent] = presence?.agents ?? [];
  const mission = agent?.mission && (!past || agent.mission.at >= past.at) ? agent.mission : past;
  if (!mission) return null;
  const { file, marker, at } = mission;
  const ending = endingOf(mission, mission === agent?.mission ? agent.proved : undefined);
  if (ending?.final || !presence)
    return { file, marker, at, result: ending?.result ?? null, cause: ending?.cause ?? null };
  if (!agent || mission !== agent.mission) return { file, marker, at, result: "gone", cause: null };
  return { file, marker, at, result: resultNow(mission, agent), cause: agent.look?.screen.stop?.cause ?? null };
}
