// What one call has made, so that a failure can take back that and nothing else.
import { errorMessage, Failure, toFailure } from "@drover/core/cli/failure";

/** Takes one thing back. Gives the reason if it has to stay. */
// biome-ignore lint/suspicious/noConfusingVoidType: most steps give nothing
type Step = () => Promise<string | void>;

const SIGNALS = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 };

export class Attempt {
  private readonly made: [what: string, undo: Step][] = [];
  private interruption: Failure | undefined;

  /** Runs `work`. If it fails or is interrupted, what it made is undone, newest first, and the failure says so. */
  static async run<T>(work: (attempt: Attempt) => Promise<T>): Promise<T> {
    const attempt = new Attempt();
    for (const [signal, status] of Object.entries(SIGNALS)) {
      // A second signal ends the program at once.
      process.once(signal, () => {
        attempt.interruption = new Failure(status, "interrupted", `The start was interrupted by ${signal}`);
      });
    }
    try {
      return await work(attempt);
    } catch (error) {
      throw await attempt.undo(toFailure(error));
    }
  }

  onFailure(what: string, undo: Step): void {
    this.made.push([what, undo]);
  }

  /** Every wait calls this, so that a signal ends the start between two steps and never inside one. */
  checkInterruption(): void {
    if (this.interruption) throw this.interruption;
  }

  private async undo({ status, reason, message, evidence }: Failure): Promise<Failure> {
    const undone: string[] = [];
    const kept: string[] = [];
    for (const [what, step] of this.made.reverse()) {
      const why = await step().catch(errorMessage);
      if (why) kept.push(`${what}: ${why}`);
      else undone.push(what);
    }
    const told = [message, ...kept.map((line) => `Kept ${line}`)].join(". ");
    return new Failure(status, reason, told, { ...evidence, undone, kept });
  }
}
