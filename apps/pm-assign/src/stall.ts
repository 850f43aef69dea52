// Whether a PM has slept through the end of a mission that it should have been waiting for.
import { dirname } from "node:path";
import { eventsBackward, transcriptSize } from "@drover/core/agents/transcript";
import { MIB } from "@drover/core/cli/text";
import { endingOf } from "@drover/core/fleet/ending";
import { dispatchesTo, identityOf, isMission, journal, lastMission, type Mission } from "@drover/core/fleet/journal";
import { look } from "@drover/core/fleet/look";
import type { Proved } from "@drover/core/fleet/prove";
import { sameProcess } from "@drover/core/proc/identity";
import { type Roll, witnessesOf } from "./parties";
import type { Assignment } from "./store";

export interface Vigil {
  /** At a composer that is empty, so no person is typing to it and it asks nothing. */
  isIdle: boolean;
  hasBackground: boolean;
  /** When it last did anything, or was sent anything. */
  stirredAt: number;
  missions: { file: string | null; endedAt: number | null }[];
}

/** The mission whose end the PM has missed, if there is one. */
export function missedMission({ isIdle, hasBackground, stirredAt, missions }: Vigil): Vigil["missions"][0] | null {
  if (!isIdle) return null;
  // One wait can cover several lanes, and wakes the PM only when the last has ended.
  if (hasBackground && missions.some(({ endedAt }) => endedAt === null)) return null;
  return missions.findLast(({ endedAt }) => endedAt !== null && endedAt > stirredAt) ?? null;
}

/** The last mission of the managed agent, and of each agent that was sent one from the assignment's folder. */
function missionsOf({ path, values }: Assignment, managed: Proved | null, pm: Proved): Mission[] {
  const { process, session } = witnessesOf(values, "managed");
  const fromFolder = journal().filter((entry) => isMission(entry) && dirname(entry.file ?? "") === dirname(path));
  const agents = [managed ? identityOf(managed) : { process, session }, ...fromFolder];
  const toPm = new Set(dispatchesTo(identityOf(pm)).map(({ key }) => key));
  const last = agents.flatMap((agent) => lastMission(agent) ?? []).filter(({ key }) => !toPm.has(key));
  return [...new Map(last.map((mission) => [mission.key, mission])).values()];
}

function lastEventAt({ agent, conversation: { transcript } }: Proved): number {
  if (transcript === null) return 0;
  const from = Math.max(0, transcriptSize(transcript) - 16 * MIB);
  for (const { time } of eventsBackward(agent, transcript, { from })) if (time) return Date.parse(time) || 0;
  return 0;
}

export async function watchOf(assignment: Assignment, managed: Proved | null, pm: Proved, roll: Roll): Promise<Vigil> {
  const live = (await roll.agentsAt(pm.herdr.socket)) ?? [];
  const { screen, activity } = await look(pm);
  const isIdle = activity === "idle" && screen.composer === "empty";
  const sent = dispatchesTo(identityOf(pm)).findLast(({ state }) => state !== "unsent");
  const missions = (isIdle ? missionsOf(assignment, managed, pm) : []).map((mission) => {
    const agent = live.find(({ process }) => sameProcess(process, mission.process));
    const ending = endingOf(mission, agent);
    return { file: mission.file, endedAt: ending && Date.parse(ending.at ?? mission.at) };
  });
  const stirredAt = Math.max(lastEventAt(pm), sent ? Date.parse(sent.at) : 0);
  return { isIdle, hasBackground: screen.background.length > 0, stirredAt, missions };
}
