// Makes a session: records it, starts its server, opens its first pane and attaches its client.
import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { failure } from "@drover/core/cli/failure";
import { herdrAt, isPane } from "@drover/core/herdr/client";
import { ServerFault } from "@drover/core/herdr/transport";
import { identify } from "@drover/core/proc/identity";
import { pollUntil } from "@drover/core/proc/wait";
import { randomHex } from "@drover/core/store/files";
import { attach, type Client } from "./client";
import { type Env, makeScratch, serverEnv, settings } from "./environment";
import { Evidence, SERVER_OUTPUT } from "./evidence";
import { stamp } from "./ownership";
import { listSessions, lookUp } from "./program";
import { reserve, scratchOf, sessionName, type Throwaway, update } from "./registry";
import { recordSetup } from "./setup";

export interface Plan {
  topic: string;
  herdr: string;
  env: Env;
  cleanConfig: boolean;
  /** The folder that gets a folder of evidence for the session. */
  evidence: string;
  client: Client;
}

const START_TIMEOUT = 30_000;

/** The record of the session that this plan would make at that time. */
export function draft(plan: Plan, time: number): Throwaway {
  const name = sessionName(plan.topic, time);
  const session: Throwaway = {
    name,
    id: randomHex(6),
    started: new Date(time).toISOString(),
    herdr: plan.herdr,
    evidence: join(plan.evidence, name),
    env: {},
    owner: identify(process.pid),
  };
  return { ...session, env: settings(plan.env, plan.cleanConfig, scratchOf(session)) };
}

/** Takes a name that neither herdr nor another run has. From here on, `stop` can clean up after a kill. */
export async function claim(plan: Plan): Promise<Throwaway> {
  const taken = (await listSessions(draft(plan, Date.now()))).map(({ name }) => name);
  for (let time = Date.now(); ; time++) {
    const session = draft(plan, time);
    if (!taken.includes(session.name) && reserve(session)) return session;
  }
}

function spawnServer(session: Throwaway): Bun.Subprocess {
  const output = openSync(join(scratchOf(session), SERVER_OUTPUT), "a", 0o600);
  try {
    const argv = [session.herdr, "--session", session.name, "server"];
    return Bun.spawn(argv, { env: serverEnv(session), stdio: ["ignore", output, output], detached: true });
  } finally {
    closeSync(output);
  }
}

/** Gives the server's socket once its panes can be listed, or null if `signal` was aborted first. */
async function startServer(session: Throwaway, signal: AbortSignal): Promise<string | null> {
  const server = spawnServer(session);
  update(session, { server: identify(server.pid) });
  const failed = (what: string): Error => {
    const said = readFileSync(join(scratchOf(session), SERVER_OUTPUT), "utf8")
      .trim()
      .slice(-2000);
    const advice = said.includes("sun_path") ? " (its socket's path is too long: give a shorter --topic)" : "";
    return failure("server_failed", `The server of ${session.name} ${what}${advice}${said && `: ${said}`}`);
  };
  const ready = async (): Promise<boolean> => {
    if (signal.aborted) return true;
    if (server.exitCode !== null || server.signalCode !== null) throw failed("ended at its start");
    const listed = session.socket === undefined && (await lookUp(session));
    if (listed) {
      stamp(listed.session_dir, session);
      update(session, { dir: listed.session_dir, socket: listed.socket_path });
    }
    if (session.socket === undefined) return false;
    try {
      return Boolean(await herdrAt(session.socket).ask("pane.list"));
    } catch (error) {
      if (error instanceof ServerFault && error.reason !== "socket_denied") return false;
      throw error;
    }
  };
  if (!(await pollUntil(ready, { timeout: START_TIMEOUT, interval: 20 })))
    throw failed(`listed no panes within ${START_TIMEOUT / 1000} s`);
  return signal.aborted ? null : (session.socket ?? null);
}

/** Returns early if `signal` is aborted. After that, or after a failure, the caller must clean up. */
export async function launch(session: Throwaway, plan: Plan, signal: AbortSignal): Promise<void> {
  const evidence = new Evidence(session);
  evidence.create();
  makeScratch(session);
  update(session, { config: await recordSetup(evidence, plan) });
  const socket = await startServer(session, signal);
  if (socket === null || plan.client.on === "none") return;
  const { root_pane } = await herdrAt(socket).call("workspace.create", { cwd: process.cwd() });
  if (!isPane(root_pane)) throw herdrAt(socket).garbled("workspace.create");
  update(session, { pane: root_pane.pane_id });
  await attach(session, socket, plan.client, signal);
}
