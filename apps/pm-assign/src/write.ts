// Works out the assignment that a `write` asks for, and refuses one that would take another PM's place.
import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { failure, refusal, usageError } from "@drover/core/cli/failure";
import { commandLine } from "@drover/core/cli/quote";
import type { Proved } from "@drover/core/fleet/prove";
import { sameProcess } from "@drover/core/proc/identity";
import { statePath } from "@drover/core/store/paths";
import { BLANK, type Values, withValues } from "./format";
import { answersTo, assignmentWith, type Roll, valuesFor, witnessesOf } from "./parties";
import { type Assignment, assignmentOf, freshSlug, load, loadAll, pathOf } from "./store";

const DEFAULTS = { mode: "light", autopilot: "3", language: "English" };

export interface Request {
  slug?: string;
  /** Null where the slug alone names the assignment. */
  managed: Proved | null;
  pm: Proved | null;
  /** The fields that flags gave. */
  given: Partial<Values>;
}

export interface Plan {
  before: Assignment | null;
  after: Assignment;
}

export function checkFolder(folder: string): string {
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return folder;
  throw failure("folder_missing", `There is no folder ${folder}`);
}

/** The top of the checkout that holds the folder, or the folder itself outside git. */
function checkoutOf(folder: string): string {
  checkFolder(folder);
  for (let top = folder; top !== dirname(top); top = dirname(top)) if (existsSync(join(top, ".git"))) return top;
  return folder;
}

/** A path with its links resolved, as far as it exists. */
function realPath(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realPath(dirname(path)), basename(path));
}

/** The assignment to change, or null if a new one is due. */
async function existing({ slug, managed }: Request, all: Assignment[], roll: Roll): Promise<Assignment | null> {
  if (!managed) return load(slug ?? "");
  const label = managed.named?.name ?? managed.pane.terminal_id;
  const asPm = all.find(({ values }) => answersTo(managed, witnessesOf(values, "pm")));
  if (asPm) throw refusal("agent_is_pm", `${label} is itself the PM of ${asPm.slug}`, { found: asPm.slug });

  const own = await assignmentWith(all, managed, "managed", roll);
  if (slug === undefined || own?.slug === slug) return own;
  if (own) {
    const hint = commandLine("pm-assign", "read", "--slug", own.slug);
    throw refusal("already_assigned", `${label} has the assignment ${own.slug} already`, { found: own.slug, hint });
  }
  if (!existsSync(pathOf(slug))) return null;
  const other = load(slug);
  const { state } = await roll.find(other.values, "managed");
  if (state === "gone" || state === "none") return other;
  throw refusal("slug_taken", `${slug} belongs to another agent, which has not ended`, { hint: "pm-assign list" });
}

async function checkPm(pm: Proved, managed: Proved | null, before: Assignment | null, roll: Roll): Promise<void> {
  if (sameProcess(pm.process, managed?.process)) throw usageError("An agent cannot be its own PM");
  const seated = before && (await roll.find(before.values, "pm")).agent;
  if (!seated || sameProcess(seated.process, pm.process)) return;
  const found = seated.pane.terminal_id;
  throw refusal("has_pm", `${before.slug} has a live PM in ${found}. Close that one first`, { found });
}

/** A notebook passes to a new PM only once both agents of its last assignment have gone. */
async function holderOf(world: string, others: Assignment[], roll: Roll): Promise<Assignment | undefined> {
  for (const other of others) {
    const theirs = worldOf(other.values);
    if (theirs === null || realPath(theirs) !== realPath(world)) continue;
    const parties = await Promise.all([roll.find(other.values, "managed"), roll.find(other.values, "pm")]);
    if (parties.some(({ state }) => state === "live" || state === "unknown")) return other;
  }
}

/** The notebook's folder. A light PM has none. */
export function worldOf({ mode, world, repo }: Values): string | null {
  return mode === "power" ? (world ?? (repo && join(repo, ".herdr-pm"))) : null;
}

async function chooseWorld({ slug, values }: Assignment, others: Assignment[], roll: Roll): Promise<string> {
  const usual = worldOf(values);
  if (usual === null) throw usageError("A power PM needs --repo or --world, for its notebook");
  const candidates = values.world ? [usual] : [usual, `${usual}-${slug}`];
  let holder: Assignment | undefined;
  for (const world of candidates) {
    holder = await holderOf(world, others, roll);
    if (!holder) return world;
  }
  const message = `${candidates.at(-1)} is the notebook of ${holder?.slug}. Give this PM another with --world`;
  throw refusal("world_taken", message, { found: holder?.slug });
}

export async function planWrite(request: Request, roll: Roll): Promise<Plan> {
  const all = loadAll();
  const before = await existing(request, all, roll);
  const managed = request.managed ?? (before && (await roll.find(before.values, "managed")).agent);
  if (request.pm) await checkPm(request.pm, managed, before, roll);
  const pm = request.pm ?? (before && (await roll.find(before.values, "pm")).agent);

  const repo = request.given.repo ?? before?.values.repo ?? (managed?.cwd ? checkoutOf(managed.cwd) : null);
  if (!before && repo === null) throw usageError("The agent's folder is not known. Give --repo");
  const slug = before?.slug ?? request.slug ?? freshSlug(repo ?? "", (one) => existsSync(statePath(one)));
  const sheet = withValues(before?.sheet ?? BLANK, {
    ...(!before && DEFAULTS),
    ...request.given,
    ...(repo !== null && { repo }),
    ...(managed && valuesFor(managed, "managed")),
    ...(pm && valuesFor(pm, "pm")),
  });
  const draft = assignmentOf(slug, sheet);
  if (draft.values.mode !== "power") {
    if (request.given.world) throw usageError("--world is the notebook of a power PM. Give --mode power too");
    return { before, after: draft };
  }
  const others = all.filter((other) => other.slug !== slug);
  return { before, after: assignmentOf(slug, withValues(sheet, { world: await chooseWorld(draft, others, roll) })) };
}
