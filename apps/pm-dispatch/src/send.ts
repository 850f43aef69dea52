// Sends one payload to one agent: observe, decide, act.
import { formatDuration } from "@drover/core/cli/duration";
import { Exit, Failure } from "@drover/core/cli/failure";
import { log } from "@drover/core/cli/log";
import type { Fields } from "@drover/core/cli/record";
import { type Dispatch, failMarkerOf, promptDigest } from "@drover/core/fleet/journal";
import { refuseIfPaused } from "@drover/core/fleet/pause";
import type { Job } from "@drover/core/fleet/pipe";
import { agentFields } from "@drover/core/fleet/prove";
import { targetLabel } from "@drover/core/fleet/target";
import { pollUntil } from "@drover/core/proc/wait";
import { decide, type Step } from "./decide";
import { deliver, entryFor, note } from "./deliver";
import { holdsOurText } from "./evidence";
import { exclusively, observe, observeAgain, type Sight, sightFields, stateFields } from "./pane";
import type { Payload } from "./payload";
import { pointerLine } from "./pointer";
import type { Options } from "./request";
import { earlierRun, settleEarlier } from "./rerun";
import { settle } from "./settle";
import { clearStray, unsavable } from "./stray";

export type Outcome = { ok: boolean } & Fields;

export function missionFields({ file, marker }: Pick<Payload, "file" | "marker">): Fields {
  return marker === null ? {} : { file, marker, fail_marker: failMarkerOf(marker) };
}

/** One try at the agent. Its text and marker are those of an earlier run, where it carries one on. */
class Turn {
  private text: string;
  private earlier: Dispatch | undefined;
  private readonly actions: string[] = [];

  constructor(
    private sight: Sight,
    private payload: Payload,
    private readonly options: Options,
    private readonly fields: Fields,
  ) {
    this.text = payload.text(sight.proved.agent);
  }

  async take(): Promise<Outcome> {
    this.earlier = earlierRun(this.sight, this.payload);
    if (this.earlier && (await this.arrivedBefore(this.earlier))) {
      return this.outcome("already_sent", `${this.label} has this already, from the run at ${this.earlier.at}`);
    }
    this.adopt(await settle(this.sight, this.options.queue));
    if (this.options["dry-run"]) return this.foretell();
    let steps = this.verdict(this.sight, this.options["clear-stray"]);
    if (steps.includes("clear_stray")) {
      const cleared = await clearStray(this.sight, (path) => Object.assign(this.fields, { saved_draft: path }));
      this.actions.push("clear_stray");
      this.adopt(await settle(cleared, this.options.queue));
      steps = this.verdict(this.sight, false);
    }
    return this.send(steps.includes("submit"));
  }

  private get label(): string {
    return targetLabel(this.sight.target);
  }

  private async arrivedBefore(earlier: Dispatch): Promise<boolean> {
    const { file, marker, digest } = earlier;
    if (file && marker) {
      const mention = this.sight.proved.agent.mention(file);
      const first = pointerLine(mention, marker);
      this.text = promptDigest(first) === digest ? first : pointerLine(mention, marker, true);
      this.payload = { ...this.payload, marker };
      Object.assign(this.fields, missionFields(earlier));
    }
    const [fate, sight] = await settleEarlier(earlier, this.text, this.sight);
    this.sight = sight;
    if (fate === "arrived" && earlier.state.startsWith("typ") && !this.options["dry-run"]) {
      await note(earlier, { state: "sent" });
    }
    return fate === "arrived";
  }

  /** A refusal then reports the state that it rests on. */
  private adopt(sight: Sight): void {
    this.sight = sight;
    Object.assign(this.fields, stateFields(sight));
  }

  private verdict(sight: Sight, mayClear: boolean, queue = this.options.queue): Step[] {
    const { agent } = sight.proved;
    // A paste token of the same size could be anyone's, unless our own earlier run left one there.
    const couldBeOurs = this.earlier !== undefined || !agent.isPasteToken(sight.screen.draft ?? "");
    const draftIsOurs = couldBeOurs && holdsOurText(agent, sight.screen, this.text);
    const steps = decide({ ...sight, readable: agent.readable, draftIsOurs }, { queue, "clear-stray": mayClear });
    const refused = steps instanceof Failure ? steps : steps.includes("clear_stray") && unsavable(sight);
    if (refused) throw refused;
    return steps as Step[];
  }

  private foretell(): Outcome {
    const { screen, activity } = this.sight;
    Object.assign(this.fields, { composer: screen.draft, would_send: this.text });
    const waits = this.options.wait !== undefined && activity === "working";
    const steps = this.verdict(this.sight, this.options["clear-stray"], this.options.queue || waits);
    this.actions.push(...(waits ? ["wait"] : []), ...steps);
    return this.outcome("would_send", `Would send to ${this.label}: ${this.text}`);
  }

  private async send(pasted: boolean): Promise<Outcome> {
    const entry = entryFor(this.sight, this.payload, this.text);
    if (this.earlier) Object.assign(entry, { key: this.earlier.key, id: this.earlier.id });
    const lastLook = async (): Promise<Sight> => {
      const sight = await observeAgain(this.sight);
      // A turn that shows is not outwaited, since the entry describes the screen before it.
      this.adopt(sight.screen.working ? sight : await settle(sight, this.options.queue));
      if (this.verdict(this.sight, false).includes("submit") === pasted) return this.sight;
      throw new Failure(
        Exit.unknown,
        "submit_unconfirmed",
        `The composer of ${this.label} changed. Look before you retry`,
      );
    };
    Object.assign(this.fields, { actions: this.actions });
    const delivery = { entry, text: this.text, pasted, timeout: this.options.confirm, actions: this.actions, lastLook };
    const [{ result, evidence, joined }, after] = await deliver(delivery);
    if (joined) {
      const warning = `Someone began to type at ${this.label} in the same instant, and this went out with the text: ${joined}`;
      log.warn(warning);
      this.fields.warnings = [...this.payload.warnings, warning];
    }
    const { term, pane, session } = agentFields(after.proved);
    const how = result === "queued" ? "behind its current turn (--queue)" : `(evidence: ${evidence.replace("_", " ")})`;
    const draft = this.fields.saved_draft ? `. Its draft is saved in ${this.fields.saved_draft}` : "";
    const message = `Sent ${this.payload.file ?? "the text"} to ${this.label} ${how}${draft}`;
    return { ...this.outcome(result, message), term, pane, session, evidence, ...stateFields(after) };
  }

  private outcome(result: string, message: string): Outcome {
    return { ok: true, result, message, actions: this.actions };
  }
}

/** Waits outside the lock, so that a gate can be answered meanwhile. */
async function waitForTurn(job: Job, timeout: number): Promise<void> {
  const atRest = async (): Promise<boolean> => (await observe(job.target)).activity !== "working";
  await pollUntil(atRest, { timeout, interval: 50, maxInterval: 250 });
}

/** `payloadFor` is asked at each try, with the agent locked. It may give the outcome at once instead. */
export async function send(
  job: Job,
  options: Options,
  payloadFor: (sight: Sight) => Payload | Outcome,
): Promise<Outcome> {
  const deadline = performance.now() + (options.wait ?? 0);
  const warned = new Set<string>();
  const attempt = (sight: Sight): Promise<Outcome> | Outcome => {
    refuseIfPaused();
    const payload = payloadFor(sight);
    if ("ok" in payload) return payload;
    Object.assign(job.fields, missionFields(payload), payload.warnings.length > 0 && { warnings: payload.warnings });
    for (const warning of payload.warnings) if (!warned.has(warning) && warned.add(warning)) log.warn(warning);
    return new Turn(sight, payload, options, job.fields).take();
  };
  for (;;) {
    const sight = await observe(job.target);
    Object.assign(job.fields, sightFields(sight));
    try {
      if (options["dry-run"]) return await attempt(sight);
      return await exclusively(sight, async () => attempt(await observeAgain(sight)));
    } catch (error) {
      if (options.wait === undefined || !(error instanceof Failure) || error.reason !== "agent_working") throw error;
      if (performance.now() >= deadline) {
        const message = `${targetLabel(sight.target)} is still working after ${formatDuration(options.wait)}, so nothing was typed`;
        throw new Failure(Exit.timeout, error.reason, message, error.evidence);
      }
      await waitForTurn(job, deadline - performance.now());
    }
  }
}
