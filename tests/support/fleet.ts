// A world whose server is left to the bootstrap in lib.sh.
import { join } from "node:path";
import { BIN } from "../../scripts/dev/tools";
import { quote, type Result, type RunOptions, type World, type WorldOptions, world } from "./world";

export function fleetWorld(options: WorldOptions = {}): Promise<World> {
  return world({ server: false, session: "fleet", ...options });
}

/** Runs shell text in a strict bash that has sourced lib.sh. */
export function withLib(w: World, script: string, options?: RunOptions): Promise<Result> {
  return w.sh(`set -eu; . ${quote(join(BIN, "lib.sh"))}; ${script}`, options);
}

export async function bootstrap(w: World, options?: RunOptions): Promise<Result> {
  const result = await withLib(w, "drover_bootstrap", options);
  if (result.status !== 0) throw new Error(`The bootstrap exited ${result.status}\n${result.stderr}`);
  return result;
}

/** Gives a pane an agent session, as herdr's integration would. A restored shell looks just so. */
export async function holdSession(w: World, paneId: string, session: string, socket = w.socket): Promise<void> {
  const report = { pane_id: paneId, source: "herdr:claude", agent: "claude", agent_session_id: session };
  await w.callAt(socket, "pane.report_agent_session", report);
}

/** kill -9 of the server and of these agents, which may have died with their terminals by then. */
export async function crash(w: World, ...agents: { process: { pid: number } }[]): Promise<void> {
  await w.killServer();
  const alive = (): number[] => w.processes().filter((pid) => agents.some(({ process }) => process.pid === pid));
  await w.until(() => alive().filter((pid) => process.kill(pid, "SIGKILL")).length === 0, "the agents to die");
}
