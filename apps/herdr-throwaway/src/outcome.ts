// The records that the verbs print.
import { join } from "node:path";
import { Exit, Failure, failure } from "@drover/core/cli/failure";
import { log } from "@drover/core/cli/log";
import type { Output } from "@drover/core/cli/output";
import { commandLine } from "@drover/core/cli/quote";
import type { Fields } from "@drover/core/cli/record";
import { maskSecrets } from "@drover/core/cli/secrets";
import { table } from "@drover/core/cli/terminal";
import { herdrAt } from "@drover/core/herdr/client";
import { ServerFault } from "@drover/core/herdr/transport";
import { liveness } from "@drover/core/proc/identity";
import type { Cleanup } from "./cleanup";
import { signalStatus } from "./interrupt";
import type { Throwaway } from "./registry";
import { describeCleanup, REPORT } from "./report";
import type { Step } from "./step";

export type Outcome = { ok: boolean } & Fields;

export const stopHint = ({ name }: Throwaway): string => commandLine("herdr-throwaway", "stop", name);

export function sessionFields({ name, socket, dir, pane, herdr, started, evidence }: Throwaway): Fields {
  return { name, socket, dir, pane, herdr, started, evidence, report: join(evidence, REPORT) };
}

export function interrupted(signal: AbortSignal): Failure {
  return new Failure(signalStatus(signal.reason), "interrupted", `Interrupted by ${signal.reason}`);
}

export function commandFailure({ status, ended_by }: Step & { status: number }): Failure | undefined {
  if (ended_by === "timeout") return new Failure(Exit.timeout, "timeout", "The command ran past its --timeout");
  if (ended_by) return new Failure(status, "interrupted", `Interrupted by ${ended_by}`);
  return status === 0 ? undefined : new Failure(status, "command_failed", `The command exited with ${status}`);
}

/** The record of a session that has been cleaned up. What went wrong before the cleanup decides the status. */
export function ended(session: Throwaway, cleanup: Cleanup, earlier?: Failure): Outcome {
  const fault =
    earlier ?? (cleanup.complete ? undefined : failure("cleanup_failed", `Cannot clean up ${session.name}`));
  const told = `${describeCleanup(cleanup)}\nReport: ${join(session.evidence, REPORT)}`;
  const fields = { ...sessionFields(session), result: cleanup.complete ? "removed" : "left", cleanup };
  if (!fault) return { ok: true, ...fields, message: told };
  const hint = cleanup.complete ? fault.evidence.hint : stopHint(session);
  return { ...fields, ...fault.fields(), message: `${fault.message}.\n${told}`, hint };
}

/** Stdout belongs to the command, so the record follows it only when it is asked for. */
export function afterCommand(out: Output, given: Set<string>, record: Outcome): number {
  if (given.has("json") || given.has("print")) out.emit(record);
  else if (record.message)
    log.info(maskSecrets([record.message, record.hint && `Next: ${record.hint}`].filter(Boolean).join("\n")));
  return record.ok ? Exit.done : Number(record.exit);
}

/** `orphan`: the run that should have cleaned it up is dead. */
export async function stateOf({ owner, socket }: Throwaway): Promise<string> {
  if (owner && liveness(owner) === "ended") return "orphan";
  if (!socket) return "starting";
  try {
    await herdrAt(socket).ask("pane.list");
    return "running";
  } catch (error) {
    return error instanceof ServerFault && error.reason === "server_down" ? "stopped" : "unknown";
  }
}

export function drawList(records: Outcome[]): string {
  if (records.length === 0) return "No throwaway sessions";
  const rows = records.map(({ name, state, evidence, message }) =>
    [name, state ?? "unreadable", evidence ?? message].map(String),
  );
  const hints = records.flatMap(({ hint }) => (hint ? `Next: ${hint}` : []));
  return [table([["NAME", "STATE", "EVIDENCE"], ...rows]), ...hints].join("\n");
}
