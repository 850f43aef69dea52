// Live progress on a terminal: a row for each wait, redrawn in place on stderr.
import { formatDuration } from "@drover/core/cli/duration";
import { log } from "@drover/core/cli/log";
import { harmless, isTerminal, paint, STDERR, table, write } from "@drover/core/cli/terminal";

export interface Row {
  label: string;
  since: number;
  state(): string;
}

const MAX_ROWS = 10;
const REDRAW = 250;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
/** A row that wrapped would spoil the count of rows to go back over. */
const [NO_WRAP, WRAP] = ["\x1b[?7l", "\x1b[?7h"];

const rows = new Set<Row>();
const warned = new Set<string>();
let timer: Timer | undefined;
let drawn = 0;
let frame = 0;

function replace(lines: string[]): void {
  const erase = drawn > 0 ? `\r\x1b[${drawn}A\x1b[J` : "";
  drawn = lines.length;
  try {
    write(STDERR, lines.length > 0 ? `${erase}${NO_WRAP}${lines.join("\n")}\n${WRAP}` : erase);
  } catch {
    // The terminal has gone, and the result may still have somewhere to go.
  }
}

function draw(): void {
  const spinner = paint("cyan", SPINNER.charAt(frame++ % SPINNER.length), STDERR);
  const cells = [...rows].slice(0, MAX_ROWS).map(({ label, since, state }) => {
    const elapsed = formatDuration(Math.floor((performance.now() - since) / 1000) * 1000);
    return [`${spinner} ${label}`, paint("dim", elapsed, STDERR), state().replace(/\s+/g, " ")];
  });
  const more = rows.size > MAX_ROWS ? [`  and ${rows.size - MAX_ROWS} more`] : [];
  replace(cells.length > 0 ? [...harmless(table(cells)).split("\n"), ...more] : []);
}

/** Call before anything else is printed. The rows come back at the next redraw. */
export function clearProgress(): void {
  if (drawn > 0) replace([]);
}

/** Shows the row until the function that it returns is called. */
export function showProgress(row: Row): () => void {
  rows.add(row);
  if (!timer && isTerminal(STDERR) && process.env.TERM !== "dumb") timer = setInterval(draw, REDRAW);
  return () => {
    rows.delete(row);
    clearProgress();
  };
}

/** Warns once, however many waits meet the same trouble. */
export function warn(message: string): void {
  if (warned.has(message)) return;
  warned.add(message);
  clearProgress();
  log.warn(message);
}
