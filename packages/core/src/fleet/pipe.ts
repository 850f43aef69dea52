// Runs one step of a pipe: each target as it arrives, with the record's other fields carried through.
import type { Context } from "../cli/command";
import { Exit, Failure, toFailure, usageError } from "../cli/failure";
import { readRecords } from "../cli/input";
import { carried, type Fields } from "../cli/record";
import { hasWitness, namesTarget, type Target, type TargetChoice, targetFromFlags, targetFromRecord } from "./target";

export interface Job {
  target: Target;
  /** The piped record as it came, or `{}`. */
  record: Fields;
  /** The fields of the record to print. A step adds to them as it learns, so that a failure has them too. */
  fields: Fields;
}

export interface Step {
  /** Gives the outcome's fields, or throws a Failure. Null prints nothing. */
  act(job: Job): Promise<({ ok: boolean } & Fields) | null>;
  /** Whether to act on this failed record, instead of passing it on. */
  takesFailed?(record: Fields): boolean;
  /** Called after each record that is printed. True ends the step at once, whatever is still under way. */
  isLast?(record: Fields, passedOn: boolean): boolean;
  /** Work that must not be cut off when stdout closes. It is finished, and its results go to stderr. */
  finishes?: boolean;
}

export const MAX_TARGETS = 10_000;

type StepContext = Pick<Context, "operands" | "out"> & { flags: TargetChoice };

/** Acts on the target that the flags name or, with the operand `-`, on those from stdin, all at once. */
export async function forEachTarget({ flags, operands, out }: StepContext, step: Step): Promise<void> {
  const [operand] = operands;
  if (operand !== undefined && operand !== "-")
    throw usageError(`Unexpected operand "${operand}". Did you mean --name?`);
  if (operand === "-" && namesTarget(flags)) throw usageError("Name the agent by a flag or by -, not both");

  const over = Promise.withResolvers<void>();
  let ended = false;
  const printed = (record: Fields, passedOn: boolean): void => {
    ended ||= step.isLast?.(record, passedOn) ?? false;
    if (ended) over.resolve();
  };

  const handle = async (record: Fields, find: () => Target): Promise<void> => {
    const fields = carried(record);
    let outcome: ({ ok: boolean } & Fields) | null;
    try {
      const target = find();
      fields.socket = target.socket;
      for (const witness of ["term", "name"] as const) fields[witness] ??= target[witness] ?? undefined;
      outcome = await step.act({ target, record, fields });
    } catch (error) {
      outcome = toFailure(error).fields();
    }
    if (!outcome || ended) return;
    const result = { ...fields, ...outcome };
    out.emit(result);
    printed(result, false);
  };

  const running: Promise<void>[] = [];
  let outputClosed = false;
  const stop = async (error: unknown): Promise<void> => {
    outputClosed = true;
    if (step.finishes) await Promise.allSettled(running);
    over.reject(error);
  };

  const fromPipe = async (): Promise<void> => {
    let count = 0;
    try {
      for await (const record of readRecords()) {
        if (ended || outputClosed) break;
        if (record.kind === "lane" && record.ok !== false && !hasWitness(record)) continue;
        if (++count > MAX_TARGETS)
          throw new Failure(Exit.usage, "too_large", `Stdin holds over ${MAX_TARGETS} records`);
        if (record.ok === false && !step.takesFailed?.(record)) {
          out.pass(record);
          printed(record, true);
        } else {
          const handled = handle(record, () => pipedTarget(record, flags));
          running.push(handled);
          handled.catch(stop);
        }
      }
      if (count === 0) throw new Failure(Exit.usage, "no_target", "Stdin holds no record with an agent");
    } catch (error) {
      // Bad input ends the reading, but not the work on the records before it.
      out.fail(error);
    }
    await Promise.all(running);
  };

  if (operand === "-") {
    fromPipe().then(over.resolve, stop);
    return over.promise;
  }
  const target = targetFromFlags(flags);
  return handle({}, () => target);
}

function pipedTarget(record: Fields, flags: TargetChoice): Target {
  const { kind = "agent" } = record;
  if (kind === "agent" || kind === "lane") return targetFromRecord(record, flags);
  throw new Failure(Exit.usage, "wrong_kind", `A record of kind ${JSON.stringify(kind)} names no agent`);
}
