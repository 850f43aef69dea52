import { defineCommand, main } from "@drover/core/cli/command";
import { refuseIfPaused } from "@drover/core/fleet/pause";
import { forEachTarget, type Job } from "@drover/core/fleet/pipe";
import { answer } from "./answer";
import { continueMission } from "./continuation";
import { filePayload, linePayload } from "./payload";
import { type Answer, FLAGS, isAnswer, type Message, type Options, readRequest } from "./request";
import { type Outcome, send } from "./send";
import { checkText } from "./text";

function dispatch(job: Job, request: Answer | Message, options: Options): Promise<Outcome> {
  if ("continue" in request) return continueMission(job, options);
  refuseIfPaused();
  if (isAnswer(request)) return answer(job, request, options);
  const payload =
    "text" in request
      ? linePayload(checkText(request.text, options), options)
      : filePayload(request.file, job, options);
  return send(job, options, () => payload);
}

export const command = defineCommand({
  name: "pm-dispatch",
  summary: "Put a mission, a line or an answer in front of one proved agent",
  synopsis: [
    "pm-dispatch (- | --name NAME | --term TERM) (--file FILE | --text TEXT | --continue) [FLAGS]",
    "pm-dispatch (- | --name NAME | --term TERM) (--choose OPTION | --keys KEYS) [--expect WORDS]",
  ],
  notes: [
    "Nothing is typed (exit 3) while the fleet is paused, or while the agent works, shows a dialog, holds a draft, is in",
    "shell mode or cannot be read. The text is never sent twice: exit 8 means that it may have arrived, so look first.",
  ].join("\n"),
  examples: [
    ["Hand over a mission, and wait for its end", "pm-dispatch --name api --file mission.md | pm-await -"],
    ["Send a line once the turn is over", "pm-dispatch --name api --text 'Now run the tests' --wait 10m"],
    ["Answer the gate that a wait stopped at", "pm-await --name api | pm-dispatch - --choose 1 | pm-await -"],
    ["See what would happen", "pm-dispatch --name api --text /compact --dry-run"],
  ],
  kind: "agent",
  flags: FLAGS,
  maxOperands: 1,
  async run(context) {
    const request = await readRequest(context);
    await forEachTarget(context, {
      takesFailed: (record) => isAnswer(request) && record.result === "blocked",
      finishes: true,
      act: (job) => dispatch(job, request, context.flags),
    });
  },
});

if (import.meta.main) await main(command);
