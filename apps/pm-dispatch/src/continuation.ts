// Points an agent that was restarted at the mission that it had not finished.
import { isFinished } from "@drover/core/fleet/ending";
import { identityOf, lastMission } from "@drover/core/fleet/journal";
import { isPaused } from "@drover/core/fleet/pause";
import type { Job } from "@drover/core/fleet/pipe";
import { targetLabel } from "@drover/core/fleet/target";
import { sameProcess } from "@drover/core/proc/identity";
import type { Sight } from "./pane";
import { missionPayload, type Payload } from "./payload";
import type { Options } from "./request";
import { missionFields, type Outcome, send } from "./send";

function unfinished({ proved, target }: Sight, job: Job, options: Options): Payload | Outcome {
  const nothing = (why: string): Outcome => ({
    ok: true,
    result: "nothing_to_continue",
    message: `${targetLabel(target)} ${why}`,
  });
  const mission = lastMission(identityOf(proved));
  if (!mission?.file) return nothing("has no journalled mission");
  Object.assign(job.fields, missionFields(mission));
  if (isFinished(mission, proved)) return nothing(`has ended its mission ${mission.file}`);
  // One line for each life of the agent, also when this command is killed and run again.
  const id = `continue ${mission.marker} ${proved.process.pid} ${proved.process.start}`;
  const cutShort = mission.id === id && (mission.state === "typing" || mission.state === "typed");
  if (sameProcess(mission.process, proved.process) && !cutShort)
    return nothing("has not been restarted since it was told");
  // The file passed the check for secrets, or was allowed past it, when it was first sent.
  return { ...missionPayload(mission.file, mission.marker, { ...options, "allow-secret": true }, true), id };
}

export async function continueMission(job: Job, options: Options): Promise<Outcome> {
  // A resume during a pause brings agents back unprompted, and that is no failure.
  if (isPaused())
    return { ok: true, result: "paused", message: `${targetLabel(job.target)} is not prompted: the fleet is paused` };
  return send(job, options, (sight) => unfinished(sight, job, options));
}
