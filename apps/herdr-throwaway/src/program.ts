// The `herdr` program, for what the socket has no verb for.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { failure } from "@drover/core/cli/failure";
import { isFields } from "@drover/core/cli/record";
import { absolutePath } from "@drover/core/cli/text";
import { type Ran, run } from "@drover/core/proc/run";
import { parseObject } from "@drover/core/store/files";
import { plainEnv } from "./environment";
import type { Throwaway } from "./registry";

export interface Listed {
  name: string;
  running: boolean;
  session_dir: string;
  socket_path: string;
}

export function findHerdr(wanted = "herdr"): string {
  const found = Bun.which(wanted.includes("/") ? absolutePath(wanted) : wanted);
  if (found) return resolve(found);
  throw failure("herdr_not_found", `Cannot find the program ${wanted}. Install herdr, or name a build with --herdr`);
}

const TRIES = 10;

/** A signal to us ends the child too. It is then run again, so that a second Ctrl-C does not cut a cleanup short. */
export async function herdr(session: Throwaway, args: string[], timeout = 30_000): Promise<Ran> {
  // A build under test may be gone by the time that its session is stopped.
  const program = existsSync(session.herdr) ? session.herdr : findHerdr();
  for (let tries = 1; ; tries++) {
    const ran = await run([program, ...args], { env: plainEnv(session), cwd: "/", group: true, timeout });
    if (ran.status !== null || ran.timedOut || ran.overflowed || tries === TRIES) return ran;
  }
}

export function complaint({ stderr, status, timedOut }: Ran): string {
  const { error } = parseObject(stderr) ?? {};
  if (timedOut) return "it gave no answer in time";
  return isFields(error)
    ? String(error.message)
    : stderr.trim() || (status === null ? "a signal ended it" : `it exited with ${status}`);
}

function isListed(value: unknown): value is Listed {
  return (
    isFields(value) && [value.name, value.session_dir, value.socket_path].every((text) => typeof text === "string")
  );
}

export async function listSessions(session: Throwaway): Promise<Listed[]> {
  const ran = await herdr(session, ["session", "list", "--json"]);
  const sessions = parseObject(ran.stdout)?.sessions;
  if (ran.status === 0 && Array.isArray(sessions) && sessions.every(isListed)) return sessions;
  const cause = ran.status === 0 ? "its answer is not a list of sessions" : complaint(ran);
  throw failure("herdr_failed", `${session.herdr} cannot list its sessions: ${cause}`);
}

/** herdr's entry for this session, if it has one. */
export async function lookUp(session: Throwaway): Promise<Listed | undefined> {
  return (await listSessions(session)).find(({ name }) => name === session.name);
}
