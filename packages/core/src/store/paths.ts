import { isAbsolute, join } from "node:path";
import { home } from "../cli/text";

/** A path in the state folder. As the XDG rules ask, an empty or relative XDG_STATE_HOME is ignored. */
export function statePath(...parts: string[]): string {
  const base = process.env.XDG_STATE_HOME;
  return join(base && isAbsolute(base) ? base : join(home(), ".local/state"), "herdr-pm", ...parts);
}

/**
 * A path among Drover's own files. They lie in one dotted folder, because every other name in the state folder may
 * be a PM's slug.
 */
export function ownPath(...parts: string[]): string {
  return statePath(".drover", ...parts);
}
