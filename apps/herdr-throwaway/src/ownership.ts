// Proof that a session, or a process, is the one that we made.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Exit, Failure, refusal } from "@drover/core/cli/failure";
import { commandLine } from "@drover/core/cli/quote";
import { identify, liveness, type ProcessId, systemTool } from "@drover/core/proc/identity";
import { environmentOf } from "@drover/core/proc/inspect";
import { listFolder, unlessMissing } from "@drover/core/store/files";
import { ID_VARIABLE } from "./environment";
import { type Listed, lookUp } from "./program";
import type { Throwaway } from "./registry";

const STAMP = "throwaway-id";

export function stamp(dir: string, { id }: Throwaway): void {
  writeFileSync(join(dir, STAMP), id, { flag: "wx" });
}

/**
 * A name can be used again after its session is deleted, so the stamp decides. A start that was cut short has left
 * none: its name was free when it was recorded, and holds the time to the millisecond.
 */
export function isOurs(session: Throwaway, { session_dir }: Listed): boolean {
  const found = unlessMissing(() => readFileSync(join(session_dir, STAMP), "utf8"));
  return found === null ? session.dir === undefined : found === session.id;
}

export function replaced({ name }: Throwaway): Failure {
  const message = `The session now called ${name} is not the one that herdr-throwaway made, and is left alone`;
  return refusal("session_replaced", message, { name });
}

/** The session as herdr lists it now. Throws unless it is ours. */
export async function prove(session: Throwaway): Promise<Listed> {
  const { name } = session;
  const listed = await lookUp(session);
  if (!listed) {
    const hint = commandLine("herdr-throwaway", "stop", name);
    throw new Failure(Exit.gone, "session_gone", `herdr no longer has the session ${name}`, { name, hint });
  }
  if (!isOurs(session, listed)) throw replaced(session);
  return listed;
}

function pidsCarrying(id: string): number[] {
  if (process.platform === "linux") {
    const pids = listFolder("/proc").map(Number).filter(Number.isInteger);
    return pids.filter((pid) => environmentOf(pid)?.[ID_VARIABLE] === id);
  }
  const lines = systemTool("/bin/ps", "-xEww", "-o", "pid=,command=").split("\n");
  return lines
    .filter((line) => line.split(" ").includes(`${ID_VARIABLE}=${id}`))
    .map((line) => Number.parseInt(line, 10));
}

/** The server that we started, and whatever has inherited the session's id from it or from a command. */
export function processesOf({ id, server }: Throwaway): ProcessId[] {
  const found = pidsCarrying(id).flatMap((pid) => (pid === server?.pid ? [] : (identify(pid) ?? [])));
  return server && liveness(server) === "alive" ? [server, ...found] : found;
}
