// What retire-run asks of a service manager. Nothing here can change a job: each call only reads.
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { Exit, errorMessage, Failure } from "@drover/core/cli/failure";
import { MIB } from "@drover/core/cli/text";
import type { ProcessId } from "@drover/core/proc/identity";
import { type Ran, run } from "@drover/core/proc/run";

export type Ending = { code: number } | { signal: number };

export interface Verdict {
  result: "stopped" | "restarting" | "replaced" | "still_running" | "unknown";
  /** The grounds, as the end of a sentence. */
  why: string;
  /** How our run ended, where the manager's record is proved to be its own. */
  ending?: Ending;
  /** The pid of the run that followed, where the manager gives one. */
  successor?: number;
  /** The manager is still at work: read again, and take this verdict only once the time is up. */
  provisional?: boolean;
}

export interface Run extends ProcessId {
  /** The manager's own name for the run: systemd's InvocationID, or launchd's count of runs. */
  invocation: string | null;
}

export interface Job {
  pid: number | null;
  invocation: string | null;
  state: string;
  known: boolean;
}

export interface Manager {
  /** The field that names the job in a record. */
  names: { unit: string } | { label: string };
  name: string;
  current(): Promise<Job>;
  /** Reads the job before the signal. Gives the function that judges it once the run has ended. */
  watch(run: Run): Promise<() => Promise<Verdict>>;
  /** What still ties the job to the manager. */
  hold(): Promise<"running" | "registered" | null>;
  /** The commands that act by name, for a person to run. */
  commands(): { status: string; stop: string; uninstall: string };
}

const TIMEOUT = 5000;

export function unreadable(message: string): Failure {
  return new Failure(Exit.unknown, "manager_unreadable", message);
}

/** Throws unless the tool answers with one of these statuses. */
export async function ask(argv: string[], statuses: number[] = [0]): Promise<Ran> {
  const ran = await run(argv, { timeout: TIMEOUT, maxBytes: MIB, env: { ...process.env, LC_ALL: "C" } }).catch(
    (error) => {
      throw unreadable(errorMessage(error));
    },
  );
  if (ran.status !== null && statuses.includes(ran.status)) return ran;
  const said = ran.stderr.trim().replace(/\s+/g, " ").slice(0, 300);
  throw unreadable(`${argv[0]} ${ran.timedOut ? `gave no answer in ${TIMEOUT / 1000}s` : `failed (${said})`}`);
}

/** Whether the file lies right in one of these folders, given from HOME. Elsewhere it is a package's or a project's. */
export function liesIn(file: string, ...folders: string[]): boolean {
  return folders.some((folder) => resolve(homedir(), folder) === dirname(file));
}

export function unknown(why: string): Verdict {
  return { result: "unknown", why };
}

export function replaced(successor: number | null): Verdict {
  const why = `another run has begun${successor ? `, as pid ${successor}` : ""}, and was left alone`;
  return { result: "replaced", why, successor: successor ?? undefined };
}
