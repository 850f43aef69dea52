import { type Command, defineCommand } from "@drover/core/cli/command";
import { Failure } from "@drover/core/cli/failure";
import { forEachTarget, type Job } from "@drover/core/fleet/pipe";
import { findPlace, orOwnPane, type Place } from "@drover/core/fleet/place";
import { TARGET_FLAGS } from "@drover/core/fleet/target";
import { factsOf } from "./facts";
import { factsText } from "./render";

async function describe(place: Place, { target, fields }: Job, matches: boolean): Promise<void> {
  Object.assign(fields, await factsOf(place, await place.herdr.workspaces()), {
    resolved_by: place.agent?.resolvedBy ?? "terminal",
    session_match: target.expectSession === undefined ? null : matches,
  });
}

/** Finds the target and puts its facts into the job's record, also when it turns out to hold another session. */
export async function resolveInto(job: Job): Promise<Place> {
  let place: Place;
  try {
    place = await findPlace(job.target);
  } catch (error) {
    if (error instanceof Failure && error.reason === "session_mismatch") {
      await describe(await findPlace({ ...job.target, expectSession: undefined }), job, false);
    }
    throw error;
  }
  await describe(place, job, true);
  return place;
}

export const resolve: Command = defineCommand({
  name: "resolve",
  kind: "agent",
  masked: true,
  summary: "Prove where one agent is now, and say what it is doing",
  synopsis: ["pm-inspect resolve [- | --term T | --name N] [--session S]"],
  notes: "It exits 6 if the agent is gone, and 3 if it holds another session than --session.",
  examples: [
    ["Find an agent's terminal", "pm-inspect resolve --name api --print term"],
    ["Inside a pane, find its own", "pm-inspect resolve --print term"],
  ],
  flags: TARGET_FLAGS,
  maxOperands: 1,
  render: (record) => (record.ok ? factsText(record) : undefined),
  async run(context) {
    await forEachTarget(await orOwnPane(context), {
      async act(job) {
        const { absence } = await resolveInto(job);
        if (absence) throw absence;
        return { ok: true };
      },
    });
  },
});
