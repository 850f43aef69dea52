import type { World } from "./world";

/** The record that agent-spawn keeps of the agent named `api`. */
export const stored = (w: World) => JSON.parse(w.read(`${w.state}/.drover/agents/api.json`));
