// Prints records as JSON Lines, as text for a terminal, or as one bare field, and keeps the exit status.
import { errorMessage, type Failure, failure, toFailure } from "./failure";
import { log } from "./log";
import { type Fields, isFields, type ResultRecord, statusOf, textOrNull } from "./record";
import { maskFields, maskSecrets } from "./secrets";
import { harmless, indent, isTerminal, paint, STDERR, STDOUT, write } from "./terminal";

export interface OutputStyle {
  /** The `kind` of a record that gives none. */
  kind: string;
  /** A record's text for people. Without it, or where it gives nothing, the record's `message` is shown. */
  render?(record: ResultRecord): string | undefined;
  /** Print text into a pipe too, unless `--json` is given. */
  plain?: boolean;
  /** Mask secrets in all that is printed. */
  masked?: boolean;
}

function pick(record: Fields, path: string): unknown {
  const step = (value: unknown, key: string): unknown =>
    (isFields(value) || Array.isArray(value)) && Object.hasOwn(value, key) ? (value as Fields)[key] : undefined;
  return path.split(".").reduce(step, record);
}

function optionLine(option: unknown): string {
  return isFields(option) ? `${option.number}. ${option.label}` : String(option);
}

/** What could not be done and why, the evidence, and the way out. */
export function describeFailure(record: Fields): string {
  const options = Array.isArray(record.options) ? record.options.map(optionLine) : [];
  const question = textOrNull(record.question);
  const shown = question ? [question, ...options].join("\n") : textOrNull(record.composer ?? record.screen);
  return [
    paint("red", String(record.message ?? record.reason ?? "Failed"), STDERR),
    shown && indent(shown),
    record.hint && `Next: ${record.hint}`,
    record.stack,
  ]
    .filter(Boolean)
    .join("\n");
}

export class Output {
  /** The first status that is not 0. */
  status = 0;
  /** Whether text for people is printed, rather than JSON or one field. */
  readonly human: boolean;
  readonly jsonLines: boolean;
  private readonly field: string | undefined;
  private broken: Failure | undefined;

  constructor(
    private readonly style: OutputStyle,
    flags: { json?: boolean; print?: string },
  ) {
    this.field = flags.print;
    this.human = !flags.json && flags.print === undefined && (style.plain === true || isTerminal(STDOUT));
    this.jsonLines = !this.human && flags.print === undefined;
  }

  /** Prints one record. A failed one carries its status in `exit`. */
  emit(fields: { ok: boolean } & Fields): void {
    const { ok, kind = this.style.kind, ...others } = fields;
    this.pass({ ok, kind, ...others });
  }

  /** Prints a failure, on top of the fields that name its target. */
  fail(error: unknown, target: Fields = {}): void {
    if (error === this.broken) throw error;
    this.emit({ ...target, ...toFailure(error).fields() });
  }

  /** Prints a record exactly as it is. */
  pass(given: Fields): void {
    const record = (this.style.masked ? maskFields(given) : given) as ResultRecord;
    this.status ||= statusOf(record);
    if (this.field !== undefined) this.printField(record, this.field);
    else if (this.jsonLines) this.line(JSON.stringify(record));
    else this.printText(record);
  }

  /** Prints the records of a listing, or on a terminal the table drawn from them. */
  list<R extends { ok: boolean }>(records: R[], draw: (records: R[]) => string): void {
    for (const record of records as (R & Fields)[]) {
      if (this.human) this.status ||= statusOf(record);
      else this.emit(record);
    }
    if (this.human) this.text(draw(records));
  }

  /** Prints a line of text for people. */
  text(text: string): void {
    const shown = this.style.masked ? maskSecrets(text) : text;
    this.line(isTerminal(STDOUT) ? harmless(shown) : shown);
  }

  private printText(record: ResultRecord): void {
    const text = this.style.render?.(record);
    if (text !== undefined) this.text(text);
    else if (record.ok === false) log.info(describeFailure(record));
    else this.text(String(record.message ?? JSON.stringify(record)));
  }

  private printField(record: ResultRecord, field: string): void {
    if (record.ok === false) log.info(describeFailure(record));
    const value = pick(record, field);
    if (value === undefined && record.ok === false) return;
    if (value === undefined) log.warn(`The record has no field ${field}. It has: ${Object.keys(record).join(", ")}`);
    const bare = value ?? "";
    this.text(typeof bare === "string" ? bare : JSON.stringify(bare));
  }

  private line(text: string): void {
    try {
      write(STDOUT, `${text}\n`);
    } catch (error) {
      // What was done must not go untold, so the result goes to stderr before the run ends.
      this.broken ??= failure("output_failed", `Cannot write to stdout (${errorMessage(error)})`);
      log.info(`${this.broken.message}. The result was:\n${text.slice(0, 4000)}`);
      this.status ||= this.broken.status;
      throw this.broken;
    }
  }
}
