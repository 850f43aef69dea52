// Watches for evidence that the agent took the text, and presses the key again where it was eaten.
import { Exit, Failure, failure, toFailure } from "@drover/core/cli/failure";
import { commandLine } from "@drover/core/cli/quote";
import type { Dispatch } from "@drover/core/fleet/journal";
import { targetLabel, targetWords } from "@drover/core/fleet/target";
import { pollUntil } from "@drover/core/proc/wait";
import { readHint } from "./decide";
import { conversationDigest, holdsOurText, type Proof, proofOnScreen } from "./evidence";
import { observeAgain, press, type Sight } from "./pane";
import { withdraw } from "./stray";
import { Transcripts } from "./transcripts";

/** How long our text must lie in the composer before its Enter counts as eaten, rather than as still on its way. */
const EATEN_AFTER = 600;
const MORE_ENTERS = 3;
/** How long to hold out for the text itself before the start of a turn is accepted as evidence. */
const TURN_AFTER = 1500;

export function submitKey({ activity, proved }: Sight): string {
  return activity === "working" ? proved.agent.queueKey : "enter";
}

export interface Attempt {
  entry: Dispatch;
  text: string;
  /** The look just before the key was pressed. */
  before: Sight;
  /** A command that was seen in the composer. Many leave no echo, so its leaving is the evidence. */
  isCommand: boolean;
  actions: string[];
}

/** The agent turned the text down, so it is known not to have arrived. */
export class Rejected extends Failure {}

async function reject(sight: Sight, text: string, reason: string, why: string): Promise<never> {
  const after = holdsOurText(sight.proved.agent, sight.screen, text) ? await withdraw(sight, text) : sight;
  throw new Rejected(Exit.failed, reason, `${targetLabel(sight.target)} ${why}`, { composer: after.screen.draft });
}

export function rejectForMenu(sight: Sight, text: string): Promise<never> {
  return reject(
    sight,
    text,
    "menu_open",
    "opened a completion menu, whose choice Enter would send in place of the text",
  );
}

class Watch {
  private readonly transcripts: Transcripts;
  private readonly started = performance.now();
  private enters = 0;
  private lyingSince: number | null = null;
  sight: Sight;
  /** Why the last look failed. */
  blind: Failure | null = null;

  constructor(private readonly attempt: Attempt) {
    this.transcripts = new Transcripts(attempt.entry, attempt.text);
    this.sight = attempt.before;
  }

  get ours(): boolean {
    return !this.blind && holdsOurText(this.sight.proved.agent, this.sight.screen, this.attempt.text);
  }

  async step(): Promise<Proof | "stuck" | null> {
    await this.look();
    const { entry, text, before, isCommand } = this.attempt;
    const { screen } = this.sight;
    const changed = conversationDigest(screen) !== entry.screen;
    if (screen.notice && changed && !screen.working)
      await reject(this.sight, text, "rejected_by_agent", `turned the text down: ${screen.notice}`);
    if (this.ours) return this.pressAgain();
    this.lyingSince = null;

    const proof = this.transcripts.proof(this.sight) ?? proofOnScreen(screen, text, entry);
    if (proof) return proof;
    const result = before.activity === "working" ? "queued" : "sent";
    if (isCommand && this.hasLeft()) return { result, evidence: "left_composer" };
    if (this.blind?.status === Exit.gone) return "stuck";
    const turnBegan = before.activity === "idle" && screen.composer === "empty" && screen.working;
    const longEnough = performance.now() - this.started > TURN_AFTER;
    return turnBegan && longEnough && !this.transcripts.known ? { result, evidence: "turn_started" } : null;
  }

  /** A command such as /exit takes the agent with it. */
  private hasLeft(): boolean {
    if (this.blind) return this.blind.reason === "no_agent";
    const { composer } = this.sight.screen;
    // A complaint about the command is drawn a moment after the composer empties.
    return composer !== "draft" && performance.now() - this.started > 250;
  }

  private async look(): Promise<void> {
    try {
      this.sight = await observeAgain(this.sight);
      this.blind = null;
    } catch (error) {
      this.blind = toFailure(error);
    }
  }

  private async pressAgain(): Promise<"stuck" | null> {
    this.lyingSince ??= performance.now();
    if (performance.now() - this.lyingSince < EATEN_AFTER) return null;
    if (this.sight.activity === "blocked" || this.enters === MORE_ENTERS) return "stuck";
    if (this.sight.screen.menu) await rejectForMenu(this.sight, this.attempt.text);
    this.enters++;
    this.lyingSince = null;
    this.attempt.actions.push("submit_again");
    await press(this.sight, [submitKey(this.sight)]).catch((error: unknown) => {
      this.blind = toFailure(error);
    });
    return null;
  }
}

export async function confirm(attempt: Attempt, timeout: number): Promise<[Proof, Sight]> {
  const watch = new Watch(attempt);
  const proof = await pollUntil(() => watch.step(), { timeout, interval: 8, maxInterval: 40 });
  const { sight, blind } = watch;
  if (proof && proof !== "stuck") return [proof, sight];
  const label = targetLabel(sight.target);
  const composer = sight.screen.draft;
  if (watch.ours) {
    const gate = sight.activity === "blocked";
    const why = gate ? "a dialog has opened, which Enter would answer" : "Enter does not submit it";
    throw failure("submit_not_accepted", `The text is in the composer of ${label}, but ${why}`, {
      composer,
      hint: gate ? readHint(sight.target) : commandLine("pm-dispatch", ...targetWords(sight.target), "--keys", "enter"),
    });
  }
  const message = `The text was typed, but nothing shows that ${label} took it${blind ? `. ${blind.message}` : ""}. Look before you retry`;
  throw new Failure(Exit.unknown, "submit_unconfirmed", message, { composer, hint: readHint(sight.target) });
}
