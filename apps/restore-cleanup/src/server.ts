// The record of the server that a bootstrap started on a socket, and whether the live server is that process.
import { realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Exit, Failure, refusal, toFailure } from "@drover/core/cli/failure";
import { log } from "@drover/core/cli/log";
import { identify, isProcessId, type ProcessId, sameProcess, statProcess } from "@drover/core/proc/identity";
import { readStored, sha256, writeStored } from "@drover/core/store/files";
import { ownPath } from "@drover/core/store/paths";
import { listenerOf } from "./peer";

export interface ServerRecord {
  socket: string;
  process: ProcessId;
  /** The config file that it was started with. */
  config: string | null;
}

export interface SeenServer {
  socket: string;
  isDefault: boolean;
  live: ProcessId | null;
  recorded: ServerRecord | null;
}

/** Links followed as far as the path exists, so that a socket has one name before and after its server makes it. */
function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}

export function serverKey(socket: string): string {
  return sha256(realPath(socket)).slice(0, 16);
}

function recordPath(socket: string): string {
  return ownPath("servers", `${serverKey(socket)}.json`);
}

/** By its shape, because the caller's XDG_CONFIG_HOME need not be the server's. */
export function isDefaultSocket(socket: string): boolean {
  return [socket, realPath(socket)].every((path) => !/\/sessions\/[^/]+\/herdr\.sock$/.test(path));
}

function readRecord(socket: string): ServerRecord | null {
  try {
    return readStored<ServerRecord>(recordPath(socket), (record) => isProcessId(record.process));
  } catch (error) {
    log.warn(toFailure(error).message);
    return null;
  }
}

export async function observeServer(socket: string): Promise<SeenServer> {
  const pid = await listenerOf(socket);
  const live = pid === null ? null : identify(pid);
  return { socket, isDefault: isDefaultSocket(socket), live, recorded: readRecord(socket) };
}

function defaultServer(socket: string): Failure {
  return refusal(
    "default_server",
    `${socket} is not a named session's socket, so its server is yours and not Drover's`,
  );
}

/** Why this server is not ours to clean up. Null if it is. */
export function objectionTo({ socket, isDefault, live, recorded }: SeenServer): Failure | null {
  if (isDefault) return defaultServer(socket);
  if (!recorded) return refusal("server_not_ours", `No bootstrap has recorded a server at ${socket}`);
  if (sameProcess(live, recorded.process)) return null;
  const message = `The server at ${socket} (pid ${live?.pid ?? "unknown"}) is not the one that the bootstrap started`;
  return refusal("server_not_ours", message, { expected: recorded.process, found: live });
}

const MAX_WRAPPERS = 8;

function isOrDescendsFrom(pid: number, ancestor: number): boolean {
  let current: number | undefined = pid;
  for (let step = 0; step <= MAX_WRAPPERS && current; step++) {
    if (current === ancestor) return true;
    current = statProcess(current)?.parent;
  }
  return false;
}

/** The process to record for a server just started as `pid`: itself or, where that is a wrapper, its listening child. */
export async function serverStartedAs(pid: number, socket: string): Promise<ProcessId> {
  if (isDefaultSocket(socket)) throw defaultServer(socket);
  const listener = (await listenerOf(socket)) ?? pid;
  if (!isOrDescendsFrom(listener, pid)) {
    throw refusal("server_not_ours", `Process ${listener} listens on ${socket}, and ${pid} did not start it`);
  }
  const process = identify(listener);
  if (!process) throw new Failure(Exit.gone, "process_gone", `Process ${listener} has ended`);
  return process;
}

export function writeRecord(record: ServerRecord): void {
  writeStored(recordPath(record.socket), record);
}
