// The record of each session that we made. Without one, a session is never touched.
import { rmSync } from "node:fs";
import { refusal } from "@drover/core/cli/failure";
import { type Fields, isFields } from "@drover/core/cli/record";
import { isSessionName } from "@drover/core/herdr/socket";
import type { ProcessId } from "@drover/core/proc/identity";
import { FORMAT_VERSION, listFolder, readStored, writeNew, writeStored } from "@drover/core/store/files";
import { ownPath } from "@drover/core/store/paths";

export interface Throwaway {
  name: string;
  /** Random. It is in the session's folder, and in the environment of each process that belongs to the session. */
  id: string;
  started: string;
  /** The herdr program, as an absolute path. */
  herdr: string;
  evidence: string;
  /** What is set, or with null unset, for the server and for each command. */
  env: Record<string, string | null>;
  /** The process that will clean up. Null once `start` has handed the session over. */
  owner: ProcessId | null;
  /** These appear as the start proceeds. */
  server?: ProcessId | null;
  dir?: string;
  socket?: string;
  pane?: string;
  outer?: { socket: string; term: string };
  /** The SHA-256 of each config file in use, by path. */
  config?: Record<string, string>;
}

export const REGISTRY = "throwaway";

const pathOf = (name: string): string => ownPath(REGISTRY, `${name}.json`);

/** Short, because with `--clean-config` the socket lies in it. */
export const scratchOf = ({ id }: Throwaway): string => `/tmp/repro-${id}`;

export function slug(topic: string): string {
  const words = topic.toLowerCase().replace(/[^a-z0-9]+/g, "-");
  return words.replace(/^-/, "").slice(0, 20).replace(/-$/, "");
}

export function sessionName(topic: string, time: number): string {
  return `repro-${slug(topic)}-${new Date(time)
    .toISOString()
    .slice(2)
    .replace(/[-:.Z]/g, "")}`;
}

/** Stores the record of a session about to be made. False if another run has just taken that name. */
export function reserve(session: Throwaway): boolean {
  return writeNew(pathOf(session.name), `${JSON.stringify({ v: FORMAT_VERSION, ...session }, null, 2)}\n`);
}

export function update(session: Throwaway, change: Partial<Throwaway>): void {
  writeStored(pathOf(session.name), Object.assign(session, change));
}

export function forget({ name }: Throwaway): void {
  rmSync(pathOf(name), { force: true });
}

export function recordedNames(): string[] {
  return listFolder(ownPath(REGISTRY)).flatMap((file) => /^(repro-.*)\.json$/.exec(file)?.[1] ?? []);
}

export function find(name: string): Throwaway | null {
  const isValid = (record: Fields): boolean =>
    record.name === name &&
    /^[0-9a-f]{12}$/.test(String(record.id)) &&
    [record.herdr, record.evidence].every((path) => typeof path === "string" && path.startsWith("/")) &&
    isFields(record.env);
  return isSessionName(name) ? readStored<Throwaway>(pathOf(name), isValid) : null;
}

export function load(name: string): Throwaway {
  const hint = "herdr-throwaway list";
  if (name === "default") throw refusal("default_session", "The default session is never a throwaway", { name, hint });
  const session = find(name);
  if (!session)
    throw refusal("not_ours", `herdr-throwaway has no record of making the session ${name}`, { name, hint });
  return session;
}
