import { defineCommand, main } from "@drover/core/cli/command";
import { formatDuration } from "@drover/core/cli/duration";
import { toFailure } from "@drover/core/cli/failure";
import { atMostOne } from "@drover/core/cli/flags";
import { textOrNull } from "@drover/core/cli/record";
import { recordEnding } from "@drover/core/fleet/ending";
import type { Mission } from "@drover/core/fleet/journal";
import { forEachTarget, type Job } from "@drover/core/fleet/pipe";
import { TARGET_FLAGS, targetLabel } from "@drover/core/fleet/target";
import type { Graces } from "./decide";
import { type Asked, askedBy, checkMarker, compilePattern } from "./goal";
import { clearProgress, showProgress, warn } from "./progress";
import { identityFields, type Outcome, outcomeOf, render, stateOf } from "./report";
import { Wait } from "./wait";

interface Options {
  asked: Asked;
  graces: Graces;
  timeout: number;
  /** The flags that were given, for a hint that carries the wait on. */
  again: string[];
}

const ENDINGS = ["marker", "gave_up", "blocked", "idle_no_marker", "gone"];

/** An ending that was seen is reported even if the journal cannot take it. */
async function journalEnding(mission: Mission | null, { result, cause }: Outcome): Promise<void> {
  if (!mission || !ENDINGS.includes(String(result))) return;
  try {
    await recordEnding(mission, String(result), textOrNull(cause));
  } catch (error) {
    warn(`The ending is not in the journal. ${toFailure(error).message}`);
  }
}

async function awaitOne({ target, record, fields }: Job, options: Options): Promise<Outcome> {
  const since = performance.now();
  const wait = await Wait.begin(target, askedBy(options.asked, record), options.graces);
  const label = targetLabel(wait.tracker.target);
  if (wait.goal.done === null && wait.tracker.proved) {
    warn(`${label} has no mission in the journal, so no marker can end this wait`);
  }
  const hide = showProgress({ label, since, state: () => stateOf(wait) });
  try {
    const verdict = await wait.until(since + options.timeout);
    const outcome = outcomeOf(wait, verdict, options.again, options.timeout);
    await journalEnding(wait.goal.mission, outcome);
    return { ...outcome, waited_ms: Math.round(performance.now() - since) };
  } finally {
    hide();
    Object.assign(fields, identityFields(wait));
  }
}

export const command = defineCommand({
  name: "pm-await",
  summary: "Wait until missions end, and say how",
  kind: "agent",
  synopsis: ["pm-await (- | --term TERM | --name NAME | --session ID) [--marker M | --pattern RE] [--any]"],
  flags: {
    ...TARGET_FLAGS,
    marker: { type: "string", value: "M", description: "The marker, in place of the last journalled mission's" },
    pattern: { type: "string", value: "RE", description: "A regular expression for one line of a reply" },
    timeout: { type: "duration", default: "30m", description: "How long to wait for each agent" },
    "idle-grace": { type: "duration", default: "15s", description: "How long an agent may show no sign of work" },
    "resume-grace": { type: "duration", default: "2m", description: "How long a resume may take after a restart" },
    any: { type: "boolean", description: "Return when the first mission ends" },
  },
  maxOperands: 1,
  notes:
    "The result is marker (exit 0), blocked (4), idle_no_marker (5), gone (6), gave_up (7), unknown (8) or timeout (124). " +
    "A marker counts only in the agent's own reply: on a line of its own, or ending the turn's last message.",
  examples: [
    ["Hand over a mission and wait for it", "pm-dispatch --name api --file mission.md | pm-await -"],
    ["Print the answer to an agent's last mission", "pm-await --name api --timeout 10m --print answer"],
    ["Wait for the first lane to finish", "lane-reconcile | pm-await - --any"],
  ],
  render,
  run(context) {
    const { flags, given } = context;
    atMostOne(given, "marker", "pattern");
    const durations = (["timeout", "idle-grace", "resume-grace"] as const).filter((name) => given.has(name));
    const options: Options = {
      asked: {
        marker: flags.marker === undefined ? undefined : checkMarker(flags.marker),
        pattern: flags.pattern === undefined ? undefined : compilePattern(flags.pattern),
      },
      graces: { idle: flags["idle-grace"], resume: flags["resume-grace"] },
      timeout: flags.timeout,
      again: [
        ...(flags.pattern === undefined ? [] : ["--pattern", flags.pattern]),
        ...durations.flatMap((name) => [`--${name}`, formatDuration(flags[name])]),
      ],
    };
    return forEachTarget(context, {
      act: (job) => awaitOne(job, options).finally(clearProgress),
      takesFailed() {
        clearProgress();
        return false;
      },
      isLast: (record, passedOn) => flags.any && !passedOn && record.result !== undefined,
    });
  },
});

if (import.meta.main) await main(command);
