// The client that gives the session its size: on a PTY of its own, or in a pane beside the caller's.
import { resolve } from "node:path";
import { failure, usageError } from "@drover/core/cli/failure";
import { commandLine } from "@drover/core/cli/quote";
import { herdrAt, isPane } from "@drover/core/herdr/client";
import { ServerFault } from "@drover/core/herdr/transport";
import type { Pane } from "@drover/core/herdr/types";
import { pollUntil } from "@drover/core/proc/wait";
import { ID_VARIABLE, INHERITED, PLACES, serverEnv } from "./environment";
import { type Throwaway, update } from "./registry";

export interface Size {
  cols: number;
  rows: number;
}

export type Client = { on: "none" } | { on: "pty"; size: Size } | { on: "pane"; socket: string; beside: string };

/** The first argument of the copy of this program that holds the PTY. */
export const HOLD_TERMINAL = "--hold-terminal";

const ATTACH_TIMEOUT = 30_000;

export function parseSize(text: string): Size {
  const [cols = 0, rows = 0] = /^(\d+)x(\d+)$/.exec(text)?.slice(1).map(Number) ?? [];
  if (cols >= 20 && cols <= 1000 && rows >= 5 && rows <= 500) return { cols, rows };
  throw usageError(`--size takes COLUMNSxROWS, from 20x5 to 1000x500, not "${text}"`);
}

export async function callersPane(): Promise<Client> {
  const { HERDR_SOCKET_PATH: path, HERDR_PANE_ID: id } = process.env;
  if (!path || !id) throw usageError("--visible works only in a herdr pane. Give --size instead");
  const socket = resolve(path);
  return { on: "pane", socket, beside: (await herdrAt(socket).pane(id)).pane_id };
}

/** A PTY closes with the process that holds it, and `start` exits. So this runs on its own, until the client ends. */
export function holdTerminal([size = "", ...argv]: string[]): Promise<number> {
  const env = { ...process.env, TERM: "xterm-256color" };
  return Bun.spawn(argv, { env, terminal: { ...parseSize(size), data: () => {} } }).exited;
}

function attachOnPty(session: Throwaway, { cols, rows }: Size): () => boolean {
  const argv = [process.execPath, HOLD_TERMINAL, `${cols}x${rows}`, session.herdr, "--session", session.name];
  const holder = Bun.spawn(argv, {
    argv0: "herdr-throwaway",
    env: serverEnv(session),
    cwd: "/",
    stdio: ["ignore", "ignore", "ignore"],
    detached: true,
  });
  return () => holder.exitCode === null && holder.signalCode === null;
}

/** With `exec` the pane holds no shell that a person could go on to use, and closes when the client ends. */
export function attachLine(session: Throwaway): string {
  const unset = [...INHERITED, ...PLACES].flatMap((name) => ["-u", name]);
  const set = PLACES.flatMap((name) => (session.env[name] ? `${name}=${session.env[name]}` : []));
  return `exec ${commandLine("env", ...unset, ...set, session.herdr, "--session", session.name)}`;
}

async function attachInPane(session: Throwaway, socket: string, beside: string): Promise<() => Promise<boolean>> {
  const outer = herdrAt(socket);
  const env = { [ID_VARIABLE]: session.id };
  const { pane } = await outer.call("pane.split", { target_pane_id: beside, direction: "right", focus: false, env });
  if (!isPane(pane)) throw outer.garbled("pane.split");
  update(session, { outer: { socket, term: pane.terminal_id } });
  await outer.call("pane.send_input", { pane_id: pane.pane_id, text: attachLine(session), keys: ["enter"] });
  return async () => (await outer.panes()).some(({ terminal_id }) => terminal_id === pane.terminal_id);
}

/** Returns once the server has the client, or once `signal` is aborted. */
export async function attach(session: Throwaway, socket: string, client: Client, signal: AbortSignal): Promise<void> {
  if (client.on === "none") return;
  const lives =
    client.on === "pty" ? attachOnPty(session, client.size) : await attachInPane(session, client.socket, client.beside);
  const attached = async (): Promise<boolean> => {
    if (signal.aborted) return true;
    if (!(await lives())) throw failure("client_failed", `The client of ${session.name} ended before it attached`);
    // No method lists clients. This one says whether there is any, and clears a title that nobody has set.
    return (await herdrAt(socket).call("client.window_title.clear")).reason !== "no_foreground_client";
  };
  if (!(await pollUntil(attached, { timeout: ATTACH_TIMEOUT, interval: 20 })))
    throw failure("client_failed", `No client attached to ${session.name} within ${ATTACH_TIMEOUT / 1000} s`);
}

/** Sees our pane in the outer session closed. It is found by its terminal: a pane id may have passed to another. */
export async function closeOuterPane({ socket, term }: NonNullable<Throwaway["outer"]>): Promise<void> {
  const outer = herdrAt(socket);
  const ours = (panes: Pane[]): Pane | undefined => panes.find((pane) => pane.terminal_id === term);
  try {
    if (await pollUntil(async () => !ours(await outer.panes()), { timeout: 3000 })) return;
    const panes = await outer.panes();
    const pane = ours(panes);
    if (!pane) return;
    // Closing a workspace's last pane can take a whole group of worktrees along.
    if (!panes.some((other) => other !== pane && other.workspace_id === pane.workspace_id))
      throw failure("last_pane", `${pane.pane_id} is the last pane of its workspace: close it yourself`);
    await outer.call("pane.close", { pane_id: pane.pane_id });
  } catch (error) {
    // A server that is down has no panes.
    if (!(error instanceof ServerFault && error.reason === "server_down" && !error.sent)) throw error;
  }
}
