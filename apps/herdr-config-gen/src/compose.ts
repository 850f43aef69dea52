// Decides what the generated file holds: the user's settings where they pass, else the key alone.
import { errorMessage } from "@drover/core/cli/failure";
import type { Objection } from "./check";
import { ConfigFault, KEY_ALONE, turnRestoreOff } from "./merge";
import { stamp } from "./stamp";

export interface Composed {
  text: string;
  /** Whether it holds the source's settings. */
  merged: boolean;
  warnings: string[];
}

export type Check = (text: string) => Promise<Objection | null>;

async function attemptMerge(
  source: string,
  read: () => string | null,
  check: Check,
): Promise<string | null | Objection> {
  let merged: ReturnType<typeof turnRestoreOff>;
  try {
    const original = read();
    if (original === null) return null;
    merged = turnRestoreOff(original);
  } catch (error) {
    return { cause: errorMessage(error), line: error instanceof ConfigFault ? error.line : null };
  }
  const text = stamp(merged.text, source);
  const objection = await check(text);
  // herdr counts the stamp and the inserted lines, which the user's file lacks.
  return objection
    ? { ...objection, line: objection.line && merged.sourceLine(Math.max(1, objection.line - 1)) }
    : text;
}

/** `read` gives the source's text, or null if there is none. */
export async function compose(source: string, read: () => string | null, check: Check): Promise<Composed> {
  const attempt = await attemptMerge(source, read, check);
  if (typeof attempt === "string") return { text: attempt, merged: true, warnings: [] };

  const warnings: string[] = [];
  if (attempt) {
    const where = attempt.line === null ? source : `${source}, line ${attempt.line}`;
    warnings.push(`${where}: ${attempt.cause}. The server gets none of your settings, only restore turned off`);
  }
  const text = stamp(KEY_ALONE, source);
  const objection = await check(text);
  if (objection) warnings.push(`The config with the key alone is not checked (${objection.cause}). It is used anyway`);
  return { text, merged: false, warnings };
}
