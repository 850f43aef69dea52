// Where a new agent is to work: in a folder, or in a lane.
import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Fields } from "@drover/core/cli/record";
import { absolutePath } from "@drover/core/cli/text";
import type { NamedAgent } from "@drover/core/fleet/names";
import type { Herdr } from "@drover/core/herdr/client";
import type { Pane } from "@drover/core/herdr/types";
import type { Options } from "./flags";
import { makeLane } from "./lane/lane";
import { type LanePlan, planLane } from "./lane/plan";
import { chosenPlace, openPane, requireFolder } from "./place";
import type { Attempt } from "./undo";

export interface Opened {
  pane: Pane;
  cwd: string;
  lane: NamedAgent["lane"];
  /** What the agent's record says of the site. */
  fields: Fields;
  warnings: string[];
}

export interface Site {
  /** For a lane that is yet to be made, the folder that it is made from. */
  cwd: string;
  /** What a dry run says of it. */
  fields: Fields;
  isWorktree: boolean;
  open(attempt: Attempt): Promise<Opened>;
}

/** A linked worktree has a file where a main checkout has its git folder. */
function isInWorktree(folder: string): boolean {
  const stat = statSync(join(folder, ".git"), { throwIfNoEntry: false });
  return stat ? stat.isFile() : folder !== dirname(folder) && isInWorktree(dirname(folder));
}

function baseOf({ start }: LanePlan): string | null {
  return start && (start.ref?.replace(/^refs\/(heads|remotes)\//, "") ?? start.commit);
}

async function laneSite(herdr: Herdr, flags: Options, branch: string, env: Record<string, string>): Promise<Site> {
  const cwd = requireFolder(absolutePath(flags.cwd ?? "."));
  const { base, reuse, setup, "setup-timeout": timeout } = flags;
  const order = { cwd, branch, base, reuse, setup, timeout, env, title: flags.name ?? branch };
  const draft = await planLane(cwd, order);
  return {
    cwd: draft.path ?? cwd,
    fields: { cwd: draft.path, branch, path: draft.path, base: baseOf(draft) },
    isWorktree: true,
    async open(attempt) {
      const { plan, path, pane, copied, warnings } = await makeLane(herdr, attempt, draft, order);
      const fields = { branch, path, base: baseOf(plan), copied };
      return { pane, cwd: path, lane: { branch, path, repo: plan.repo }, fields, warnings };
    },
  };
}

export async function siteOf(herdr: Herdr, panes: Pane[], flags: Options, env: Record<string, string>): Promise<Site> {
  if (flags.branch !== undefined) return laneSite(herdr, flags, flags.branch, env);
  const chosen = await chosenPlace(herdr, panes, flags);
  const cwd = requireFolder(absolutePath(flags.cwd ?? chosen?.cwd ?? "."));
  return {
    cwd,
    fields: { cwd },
    isWorktree: isInWorktree(cwd),
    async open(attempt) {
      const pane = await openPane(herdr, attempt, chosen?.place ?? { at: "workspace" }, cwd, flags.name ?? flags.label);
      return { pane, cwd, lane: null, fields: {}, warnings: [] };
    },
  };
}
