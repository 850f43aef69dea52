// One operation of the older command line, and the pieces that all their replies share.
import type { Flags, Values } from "@drover/core/cli/flags";
import type { Fields } from "@drover/core/cli/record";
import { pauseFile } from "@drover/core/fleet/pause";
import { record, toFlags } from "./tool";

/** One JSON object, or the plain text of a `read`. */
export type Reply = Fields | string;

export interface Operation<F extends Flags = Flags> {
  summary: string;
  example: string;
  flags: F;
  required: (keyof F & string)[];
  takesOperands?: boolean;
  /** The PAUSE file stops it before anything else is checked. */
  pauses?: boolean;
  run(flags: Values<F>, operands: string[]): Promise<Reply>;
}

export function defineOperation<const F extends Flags>(operation: Operation<F>): Operation {
  return operation as unknown as Operation;
}

export const TARGET = {
  term: { type: "string", value: "TERM", description: "The terminal id" },
  session: { type: "string", value: "ID", description: "The agent session that it must hold" },
} as const satisfies Flags;

export type TargetFlags = Values<typeof TARGET>;

/** With no `--term` the binaries take the caller's own pane, and `--session` does not count. */
export function targetFlags({ term, session }: TargetFlags): string[] {
  return term ? toFlags({ term, session }) : [];
}

/** The named fields, null where they have no value. `to=from` renames one. */
export function pick(from: Fields, names: string): Fields {
  const pairs = names.split(" ").map((name) => name.split("="));
  return Object.fromEntries(pairs.map(([to = "", source = to]) => [to, from[source] ?? null]));
}

export function invalid(error: string): Fields {
  return { ok: false, error, reason: "usage" };
}

export function paused(): Fields {
  return { ok: false, reason: "paused", error: "paused", file: pauseFile(), hint: "pm-status unpause" };
}

/** A binary's failure, with its cause in both `error` and `reason`. */
export function failed(from: Fields, extra: Fields = {}): Fields {
  const { reason, message, hint } = from;
  if (reason === "paused") return paused();
  const base = { ok: false, error: message, reason, hint };
  if (reason === "target_gone" && from.term) return { ...base, error: `no pane with terminal_id ${from.term}` };
  if (reason === "session_mismatch") return { ...base, error: reason, ...pick(from, "expected found") };
  return { ...base, ...extra };
}

/** Whether a failure is about the target, the server or the call, rather than the operation's own. */
export function isShared({ reason }: Fields): boolean {
  return /^(usage|paused|target_gone|session_mismatch|ambiguous_session|not_in_pane|secret_found|herdr_too_old|socket_denied|server_\w+)$/.test(
    String(reason),
  );
}

/** A failed herdr reply, as the older script passed it on. */
export function rawFailure(command: string, error: { code?: unknown; message?: unknown }): Fields {
  const _error = { code: error.code, message: error.message };
  return { _ok: false, _cmd: command, _returncode: 1, _stderr: String(error.message), _stdout: "", _error };
}

/** Any pane, with an agent or not. `ok` says whether it was found. */
export async function findPane(flags: TargetFlags): Promise<Fields> {
  const found = await record("pm-inspect resolve", targetFlags(flags));
  if (found.reason !== "no_agent") return found;
  if (!flags.session || found.listed_session === flags.session) return { ...found, ok: true };
  return { ...found, reason: "session_mismatch", expected: flags.session, found: found.listed_session };
}
