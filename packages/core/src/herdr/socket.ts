// Finds a server's socket as herdr's own command line does.
import { join, resolve } from "node:path";
import { usageError } from "../cli/failure";
import type { Flags, Values } from "../cli/flags";
import { absolutePath, home } from "../cli/text";

export const SERVER_FLAGS = {
  socket: { type: "string", value: "PATH", description: "The herdr server's socket" },
  "herdr-session": { type: "string", value: "NAME", description: "The herdr session, by name" },
} as const satisfies Flags;

export type ServerChoice = Partial<Values<typeof SERVER_FLAGS>>;
type Environment = Record<string, string | undefined>;

/** What a pane hands down that would send a command to that pane's server. */
export const PANE_VARIABLES: string[] = [
  "HERDR_SOCKET_PATH",
  "HERDR_CLIENT_SOCKET_PATH",
  "HERDR_SESSION",
  "HERDR_WORKSPACE_ID",
  "HERDR_TAB_ID",
  "HERDR_PANE_ID",
];

/** herdr takes an empty variable as set, and so do we, to end up at the same place. */
export function configFolder(env: Environment = process.env): string {
  return resolve(env.XDG_CONFIG_HOME ?? join(env.HOME || home(), ".config"), "herdr");
}

export function isSessionName(name: string): boolean {
  return /^[A-Za-z0-9._-]{1,64}$/.test(name) && name !== "." && name !== "..";
}

export function sessionSocket(name: string, env: Environment = process.env): string {
  if (!isSessionName(name)) {
    throw usageError(`"${name}" is no herdr session name: those have up to 64 letters, digits and ._-`);
  }
  return join(configFolder(env), name === "default" ? "" : `sessions/${name}`, "herdr.sock");
}

/** The socket that the flags name, or null if they name none. */
export function chosenSocket(flags: ServerChoice, env: Environment = process.env): string | null {
  const { socket, "herdr-session": session } = flags;
  if (socket !== undefined && session !== undefined) {
    throw usageError("--socket and --herdr-session cannot be given together");
  }
  if (socket !== undefined) return absolutePath(socket);
  return session === undefined ? null : sessionSocket(session, env);
}

export function findSocket(flags: ServerChoice = {}, env: Environment = process.env): string {
  const chosen = chosenSocket(flags, env);
  if (chosen) return chosen;
  if (env.HERDR_SOCKET_PATH === "") throw usageError("HERDR_SOCKET_PATH is set but empty. Unset it, or give --socket");
  if (env.HERDR_SOCKET_PATH !== undefined) return resolve(env.HERDR_SOCKET_PATH);
  return sessionSocket(env.HERDR_SESSION ?? "default", env);
}
