// Reads one pane afresh, and closes it if nothing speaks for keeping it.
import { Exit, Failure, toFailure } from "@drover/core/cli/failure";
import { commandLine } from "@drover/core/cli/quote";
import { type Herdr, isHerdrError } from "@drover/core/herdr/client";
import { ServerFault } from "@drover/core/herdr/transport";
import type { Pane } from "@drover/core/herdr/types";
import { pollUntil } from "@drover/core/proc/wait";
import { type Keep, reasonToKeep, type Seen } from "./decide";
import { objectionTo, observeServer } from "./server";

export type Outcome =
  { result: "closed" | "would_close" | "gone"; pane: Pane } | ({ result: "kept"; pane: Pane } & Keep);

/** How long a restored shell gets to finish its start-up files, which run programs in its foreground. */
const SETTLE = 3000;

/** Null once the terminal is gone. Its pane id is looked up every time, since that is only an address. */
async function observe(herdr: Herdr, term: string): Promise<Seen | null> {
  const [before, workspaces] = await Promise.all([herdr.panes(), herdr.workspaces()]);
  const address = before.find(({ terminal_id }) => terminal_id === term)?.pane_id;
  if (address === undefined) return null;
  const info = await herdr.processInfo(address);
  const panes = await herdr.panes();
  const pane = panes.find(({ terminal_id }) => terminal_id === term);
  if (pane && pane.pane_id !== address) throw new Error("it moved while it was read");
  return pane ? { pane, info, panes, workspaces } : null;
}

async function judge(herdr: Herdr, listed: Pane, sessions: string[]): Promise<Outcome> {
  try {
    const seen = await observe(herdr, listed.terminal_id);
    if (!seen) return { result: "gone", pane: listed };
    // The server goes last: pane ids outlive a server, and its successor would take the close.
    const stranger = objectionTo(await observeServer(herdr.socket));
    const keep = stranger ? { reason: stranger.reason, message: stranger.message } : reasonToKeep(seen, sessions);
    return keep ? { result: "kept", pane: seen.pane, ...keep } : { result: "would_close", pane: seen.pane };
  } catch (error) {
    return { result: "kept", pane: listed, reason: "unreadable", message: toFailure(error).message };
  }
}

async function close(herdr: Herdr, pane: Pane): Promise<Outcome> {
  try {
    await herdr.call("pane.close", { pane_id: pane.pane_id });
    return { result: "closed", pane };
  } catch (error) {
    if (isHerdrError(error, "pane_not_found")) return { result: "gone", pane };
    if (isHerdrError(error, "confirmation_required", "workspace_group_close_required")) {
      return { result: "kept", pane, reason: "would_close_group", message: error.message };
    }
    if (!(error instanceof ServerFault && error.sent)) throw error;
    const message = `Cannot tell whether ${pane.pane_id} closed: ${error.message}`;
    const hint = commandLine("pm-inspect", "list", "--socket", herdr.socket);
    throw new Failure(Exit.unknown, "close_unconfirmed", message, { hint });
  }
}

/** Gives a shell that has only just been restored the time to reach its prompt. */
export async function settle(herdr: Herdr, pane: Pane, sessions: string[], startedAt: number): Promise<void> {
  const isSettled = async (): Promise<boolean> => {
    const outcome = await judge(herdr, pane, sessions);
    return outcome.result !== "kept" || outcome.reason !== "busy";
  };
  const timeout = Math.min(SETTLE, startedAt + SETTLE - Date.now());
  if (timeout > 0) await pollUntil(isSettled, { timeout, interval: 50 });
}

export async function clean(herdr: Herdr, pane: Pane, sessions: string[], dryRun: boolean): Promise<Outcome> {
  const outcome = await judge(herdr, pane, sessions);
  return outcome.result === "would_close" && !dryRun ? close(herdr, outcome.pane) : outcome;
}
