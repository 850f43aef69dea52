// Asks herdr whether a server would use a config. One that it cannot parse is dropped whole, which turns restore on.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { formatDuration } from "@drover/core/cli/duration";
import { errorMessage } from "@drover/core/cli/failure";
import { MIB } from "@drover/core/cli/text";
import { type Ran, run } from "@drover/core/proc/run";
import { randomHex } from "@drover/core/store/files";

export interface Checker {
  program: string;
  timeout: number;
}

/** Why a text did not pass. `line` counts in that text. */
export interface Objection {
  cause: string;
  line: number | null;
}

const DROPPED = /^config (?:parse|read) error:|; using defaults$/;
const USED = /^config: (?:ok|issues found)$|; (?:ignoring (?:key|section)|using (?:default sound|fallback))$/;
/** The frame in which a parse error quotes the user's line. */
const QUOTATION = /^\s*\d*\s*\|/;

/** Null if the server would use the file, whatever notices the check has, and whatever its exit status. */
export function objectionIn(ran: Ran, timeout: number): Objection | null {
  const lines = `${ran.stdout}\n${ran.stderr}`.split(/\r?\n/).filter((line) => line.trim() !== "");
  if (lines.some((line) => DROPPED.test(line))) {
    const finding = lines.filter((line) => !USED.test(line) && !QUOTATION.test(line)).join(" ");
    const line = /\bat line (\d+)/.exec(finding)?.[1];
    const cause = finding.replace(
      /^config \w+ error: (?:TOML parse error at line \d+, column \d+)?|; using defaults/g,
      "",
    );
    return { cause: `herdr rejects it: ${cause.trim().slice(0, 300)}`, line: line ? Number(line) : null };
  }
  const unchecked = (why: string): Objection => ({ cause: `herdr config check ${why}`, line: null });
  if (ran.timedOut) return unchecked(`gave no answer in ${formatDuration(timeout)}`);
  if (ran.status === null) return unchecked(ran.overflowed ? "printed without end" : "was killed");
  if (ran.status === 0 || lines.some((line) => USED.test(line))) return null;
  return unchecked(`failed with status ${ran.status}${lines[0] ? ` (${lines[0].slice(0, 200)})` : ""}`);
}

/** Checks a scratch copy in `folder`, so that no server ever finds an unchecked file. Throws if none can be written. */
export async function check(text: string, folder: string, { program, timeout }: Checker): Promise<Objection | null> {
  const scratch = join(folder, `.herdr-server-config.${randomHex(6)}.tmp`);
  try {
    writeFileSync(scratch, text, { flag: "wx", mode: 0o600 });
    const env = { ...process.env, HERDR_CONFIG_PATH: scratch };
    return await run([program, "config", "check"], { env, timeout, maxBytes: 16 * MIB, group: true }).then(
      (ran) => objectionIn(ran, timeout),
      (error: unknown) => ({ cause: `herdr config check cannot run: ${errorMessage(error)}`, line: null }),
    );
  } finally {
    rmSync(scratch, { force: true });
  }
}
