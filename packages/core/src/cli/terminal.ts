// Bytes to stdout and stderr, and how they look on a terminal.
import { writeSync } from "node:fs";
import { isatty } from "node:tty";
import { errorCode } from "./failure";

export const STDOUT = 1;
export const STDERR = 2;

export function isTerminal(fd: number): boolean {
  return isatty(fd);
}

/** Writes all of it before returning, so an exit cuts nothing. `process.stdout` would cut, `console.log` hides EPIPE. */
export function write(fd: number, text: string | Uint8Array): void {
  const bytes = typeof text === "string" ? Buffer.from(text) : text;
  for (let done = 0; done < bytes.length; ) {
    try {
      done += writeSync(fd, bytes, done);
    } catch (error) {
      if (errorCode(error) !== "EAGAIN") throw error;
      Bun.sleepSync(2);
    }
  }
}

const COLOURS = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;
export type Colour = keyof typeof COLOURS;

export function hasColour(fd: number = STDOUT): boolean {
  return isTerminal(fd) && !process.env.NO_COLOR && process.env.TERM !== "dumb";
}

export function paint(colour: Colour, text: string, fd: number = STDOUT): string {
  return hasColour(fd) ? `\x1b[${COLOURS[colour]}m${text}\x1b[0m` : text;
}

/** Agents' words reach the user's terminal as text: of all control sequences only our own colours pass. */
export function harmless(text: string): string {
  return text.replace(/\x1b\[(?:[012]|3[1-6])m|\r\n|[\x00-\x08\x0b-\x1f\x7f-\x9f]/g, (found) =>
    found.length > 1 ? found : "\ufffd",
  );
}

/** Rows with their columns aligned. Cells may be painted, and may hold wide characters. */
export function table(rows: string[][]): string {
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach((cell, column) => {
      widths[column] = Math.max(widths[column] ?? 0, Bun.stringWidth(cell));
    });
  }
  const pad = (cell: string, column: number): string =>
    cell + " ".repeat((widths[column] ?? 0) - Bun.stringWidth(cell));
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

export function indent(text: string): string {
  return text.replace(/^(?=.)/gm, "  ");
}
