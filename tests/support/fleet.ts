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

let saves = 0;

/** Waits until herdr has saved the agent's pane with its session, and all that came before. Gives the pane's new label. */
export async function whenSaved(w: World, agent: { term: string }): Promise<string> {
  const pane = w.pane(agent);
  await w.until(() => pane.session(), "herdr to know the agent's session");
  const label = `saved-${++saves}.`;
  await w.call("pane.rename", { pane_id: await pane.id(), label });
  await w.saved(label);
  return label;
}

/** The arguments of what runs in a pane now, as herdr reads them from the process. */
export async function liveArguments(w: World, paneId: string): Promise<string[]> {
  const { process_info: info } = await w.call("pane.process_info", { pane_id: paneId });
  return info.foreground_processes.find(({ pid }: { pid: number }) => pid === info.foreground_process_group_id).argv;
}

/** Starts a pm-await, and returns once its progress shows that it has found the agent at work. */
export async function beginWait(w: World, name: string): Promise<{ ended(): Promise<object> }> {
  const wait = w.terminal(["bash", "-c", 'pm-await --name "$0" >"$0.ended"', name]);
  await w.until(() => /working|running/.test(wait.output), `pm-await to see ${name} at work`);
  return { ended: async () => ({ status: (await wait.done).status, record: JSON.parse(w.read(`${name}.ended`)) }) };
}
