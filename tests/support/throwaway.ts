// What the scenarios of herdr-throwaway share.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Env, type PaneHandle, type World, type WorldOptions, world } from "./world";

/** A world with no server and no agents, unless it asks for them. */
export function bareWorld(options: WorldOptions = {}): Promise<World> {
  return world({ server: false, agents: () => {}, ...options });
}

/** A command line of `run` or `start`, with the evidence kept in the world. */
export function throwaway(w: World, verb: "run" | "start", ...args: string[]): string[] {
  return ["herdr-throwaway", verb, "--evidence", w.path("evidence"), "--json", ...args];
}

/** The variables that a process in this pane has. */
export function paneVariables(w: World, pane: PaneHandle): Env {
  return {
    HERDR_ENV: "1",
    HERDR_SESSION: w.session,
    HERDR_SOCKET_PATH: w.socket,
    HERDR_CLIENT_SOCKET_PATH: w.socket.replace(/\.sock$/, "-client.sock"),
    HERDR_WORKSPACE_ID: pane.workspace,
    HERDR_TAB_ID: pane.tab,
    HERDR_PANE_ID: pane.pane,
  };
}

/** Every file under the folder, by its relative path. */
export function filesIn(folder: string): Record<string, string> {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(paths.map((path) => [path.slice(folder.length + 1), readFileSync(path, "utf8")]));
}

/** All that a throwaway could leave behind. It should be the same before and after. */
export async function traces(w: World): Promise<Record<string, unknown>> {
  const { record } = await w.run(["herdr", "session", "list", "--json"]);
  const setups = [...new Bun.Glob("evidence/*/setup.json").scanSync(w.home)].map((file) => JSON.parse(w.read(file)));
  return {
    sessions: record.sessions.map(({ name, running }: any) => [name, running]),
    records: (await w.run(["herdr-throwaway", "list"])).records,
    folders: setups.map(({ environment }) => environment.PATH.split(":")[0]).filter(existsSync),
    processes: w.processes(),
  };
}
