// Evidence of one moment: the panes and agents, each screen, and why herdr gave each agent its status.
import { join } from "node:path";
import { errorMessage } from "@drover/core/cli/failure";
import { type Fields, isFields } from "@drover/core/cli/record";
import { type Herdr, herdrAt, isHerdrError, isPane } from "@drover/core/herdr/client";
import type { Pane } from "@drover/core/herdr/types";
import type { Evidence } from "./evidence";

export interface Snapshot {
  at: string;
  /** What it was taken for, such as "before commands/001". */
  occasion: string;
  panes?: Pane[];
  /** What could not be read. A broken server is often the very thing under study. */
  errors: string[];
}

/** A text read of `recent` would scroll an agent. This wait reads the same text and sends nothing. */
async function history(herdr: Herdr, pane_id: string): Promise<string> {
  const params = { pane_id, source: "recent", lines: 1000, match: { type: "regex", value: "." }, timeout_ms: 0 };
  try {
    const { read } = await herdr.ask("pane.wait_for_output", params);
    return isFields(read) ? `${read.text}\n` : "";
  } catch (error) {
    if (isHerdrError(error, "timeout")) return "";
    throw error;
  }
}

export async function takeSnapshot(evidence: Evidence, socket: string, occasion: string): Promise<string> {
  const herdr = herdrAt(socket);
  const folder = evidence.next("snapshots");
  const taken: Snapshot = { at: new Date().toISOString(), occasion, errors: [] };
  const attempt = async <T>(what: string, read: Promise<T>): Promise<T | undefined> => {
    try {
      return await read;
    } catch (error) {
      taken.errors.push(`${what}: ${errorMessage(error)}`);
      return undefined;
    }
  };

  const recordPane = async ({ pane_id, agent }: Pane): Promise<void> => {
    const file = join(folder, pane_id.replace(/\W/g, "-"));
    const [screen, earlier, processes, explained] = await Promise.all([
      attempt(`the screen of ${pane_id}`, herdr.screen(pane_id, "text")),
      attempt(`the history of ${pane_id}`, history(herdr, pane_id)),
      attempt(`the processes of ${pane_id}`, herdr.processInfo(pane_id)),
      agent ? attempt(`the detection of ${pane_id}`, herdr.ask("agent.explain", { target: pane_id })) : undefined,
    ]);
    if (screen !== undefined) evidence.text(`${file}.screen.txt`, screen);
    if (earlier !== undefined) evidence.text(`${file}.history.txt`, earlier);
    if (processes) evidence.data(`${file}.processes.json`, processes);
    if (isFields(explained?.explain)) evidence.data(`${file}.explain.json`, explained.explain);
  };

  const reply = await attempt("the session", herdr.ask("session.snapshot"));
  const state: Fields = isFields(reply?.snapshot) ? reply.snapshot : {};
  const panes = Array.isArray(state.panes) ? state.panes.filter(isPane) : [];
  // In batches: the server gives each connection a thread.
  for (let from = 0; from < panes.length; from += 16) await Promise.all(panes.slice(from, from + 16).map(recordPane));
  evidence.data(join(folder, "session.json"), { ...taken, ...state });
  return folder;
}
