// Makes the new pane, and closes it again after a failure. Nothing here takes the focus.
import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { Exit, Failure, failure, usageError } from "@drover/core/cli/failure";
import { commandLine } from "@drover/core/cli/quote";
import type { Fields } from "@drover/core/cli/record";
import { ownTerm } from "@drover/core/fleet/place";
import { type Herdr, isHerdrError, isPane } from "@drover/core/herdr/client";
import { takenAlong } from "@drover/core/herdr/group";
import { ServerFault } from "@drover/core/herdr/transport";
import type { Pane } from "@drover/core/herdr/types";
import type { Attempt } from "./undo";

export type Place =
  { at: "workspace" } | { at: "tab"; workspace: string } | { at: "split"; pane: Pane; direction?: "down" };

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** herdr would quietly start in HOME instead of a folder that is not there. */
export function requireFolder(path: string): string {
  if (!isFolder(path)) throw failure("folder_missing", `There is no folder ${path}`);
  accessSync(path, constants.X_OK);
  return realpathSync(path);
}

async function findPane(herdr: Herdr, panes: Pane[], given: string): Promise<Pane> {
  const term = given === "." ? await ownTerm({ socket: herdr.socket }) : given;
  const hint = commandLine("pm-inspect", "list", "--socket", herdr.socket);
  if (/^w\w+:p\w+$/.test(term)) throw usageError(`${term} is a pane id. Give a terminal id, or . for your own`, hint);
  const pane = panes.find(({ terminal_id }) => terminal_id === term);
  if (!pane) throw new Failure(Exit.gone, "target_gone", `${herdr.socket} has no terminal ${term}`, { hint });
  return pane;
}

/** The place that `--tab` or `--beside` names, with the folder of that terminal. */
export async function chosenPlace(
  herdr: Herdr,
  panes: Pane[],
  { tab, beside }: { tab?: string; beside?: string },
): Promise<{ place: Place; cwd?: string } | null> {
  const term = tab ?? beside;
  if (term === undefined) return null;
  const pane = await findPane(herdr, panes, term);
  const place: Place = tab ? { at: "tab", workspace: pane.workspace_id } : { at: "split", pane };
  return { place, cwd: pane.foreground_cwd ?? pane.cwd };
}

/** Closes a pane that this call made. Gives the reason if it has to stay. */
export async function closeOwnPane(herdr: Herdr, made: Pane): Promise<string | undefined> {
  const [panes, workspaces] = await Promise.all([herdr.panes(), herdr.workspaces()]);
  const pane = panes.find(({ terminal_id }) => terminal_id === made.terminal_id);
  if (!pane) {
    const isListed = panes.some(({ pane_id }) => pane_id === made.pane_id);
    return isListed ? `the server was replaced, so ${made.pane_id} is not proved to be that pane` : undefined;
  }
  const others = takenAlong(pane, panes, workspaces);
  if (!others) return "herdr does not list its workspace, so its close could take others along";
  if (others.length > 0) return `closing it would close the worktree workspaces ${others.join(", ")} too`;
  try {
    await herdr.call("pane.close", { pane_id: pane.pane_id });
  } catch (error) {
    if (!isHerdrError(error, "pane_not_found")) throw error;
  }
}

/** Takes the pane in herdr's reply as one that this call made. */
export function ownPaneIn(reply: Fields, method: string, herdr: Herdr, attempt: Attempt): Pane {
  const pane = reply.root_pane ?? reply.pane;
  if (!isPane(pane)) throw herdr.garbled(method);
  attempt.onFailure(`pane ${pane.terminal_id}`, () => closeOwnPane(herdr, pane));
  return pane;
}

function requestFor(place: Place, label: string | undefined): [method: string, params: object] {
  if (place.at === "workspace") return ["workspace.create", { label }];
  if (place.at === "tab") return ["tab.create", { workspace_id: place.workspace, label }];
  return ["pane.split", { target_pane_id: place.pane.pane_id, direction: place.direction ?? "right" }];
}

/** `title` labels a new workspace or tab. */
export async function openPane(
  herdr: Herdr,
  attempt: Attempt,
  place: Place,
  cwd: string,
  title: string | undefined,
): Promise<Pane> {
  const [method, params] = requestFor(place, title);
  try {
    return ownPaneIn(await herdr.call(method, { ...params, cwd, focus: false }), method, herdr, attempt);
  } catch (error) {
    if (error instanceof ServerFault && error.sent) {
      attempt.onFailure("an empty pane, if herdr made one", async () => "its id is not known");
    }
    throw error;
  }
}
