// Gathers all that is known of every lane. git's history, git's worktrees and herdr are asked side by side.
import { join } from "node:path";
import { Failure, usageError } from "@drover/core/cli/failure";
import { log } from "@drover/core/cli/log";
import type { Herdr } from "@drover/core/herdr/client";
import { type Checkout, readCheckout } from "./git/checkout";
import { mapPooled } from "./git/git";
import { History } from "./git/history";
import { cutFrom, findBranch, lastBranch, leftBehind, trunkOf, workOn } from "./git/origin";
import { HEADS, headRef, type LogEntry, type Repository, readReflogs, rebasing, type Worktree } from "./git/repository";
import { type Branch, NO_STANDING, type Standing, standingsOf } from "./git/standing";
import { type LaneMission, laneMission, missionsByFolder } from "./missions";
import { isWithin } from "./paths";
import { type Layout, type Presence, presencesIn } from "./presence";
import { type Program, programsIn, type Running, settledTable, tenantsOf } from "./programs";
import { gitSites, type Site, withOrphans } from "./sites";

export interface Lane extends Site {
  repo: string;
  /** The server's socket, where a suggested command would not find it unaided. */
  server: string | null;
  standing: Standing;
  /** Null where there is no worktree to read, and for a foreign one. */
  checkout: Checkout | null;
  /** Null if herdr cannot be asked. */
  presence: Presence | null;
  mission: LaneMission | null;
  /** Looked for only once the lane has landed. Null if they cannot be listed. */
  programs: Program[] | null;
  /** Another worktree that lies inside this one. */
  nested: string | null;
}

export interface Scope {
  repository: Repository;
  herdr: Herdr;
  /** As in a lane. */
  server: string | null;
  prefix: string;
  /** The one base of all lanes, in place of each one's own. */
  base: string | undefined;
  /** A folder for scratch files. */
  scratch: string;
}

export const NOBODY: Presence = { workspaces: [], seats: [], agents: [], parent: null };

type Reflogs = Map<string, LogEntry[]>;

/** Null, with a warning, if herdr gives no answer. */
export async function unlessUnreachable<T>(asking: Promise<T>): Promise<T | null> {
  try {
    return await asking;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    log.warn(`${error.message}. The agents are unknown`);
    return null;
  }
}

function branchesOf({ repository, prefix, base }: Scope, sites: Site[], reflogs: Reflogs): Branch[] {
  const { refs, worktrees } = repository;
  const chosen = base === undefined ? null : findBranch(base, refs);
  if (base !== undefined && !chosen) throw usageError(`--base takes a branch, and there is none named ${base}`);
  const trunk = trunkOf(worktrees[0]?.branch ?? null, prefix, refs);
  const main = reflogs.get("main-worktree/HEAD") ?? [];
  return sites.flatMap(({ branch: name, tip, worktree, foreign }) => {
    if (foreign || !name || !tip) return [];
    const recorded = repository.recorded.get(name) ?? {};
    const head = (worktree && reflogs.get(headRef(worktree))) ?? [];
    const logs = { branch: reflogs.get(HEADS + name) ?? [], head, main };
    const work = workOn(name, tip, logs, recorded);
    return { name, tip, work, base: chosen ?? cutFrom(name, logs, recorded, refs) ?? trunk };
  });
}

/** `reflogs` must hold those of the branch and of the worktree's HEAD. */
export function checkoutOf(
  { repository, scratch }: Scope,
  worktree: Worktree,
  branch: string | null,
  reflogs: Reflogs,
): Promise<Checkout> {
  const logs = { head: reflogs.get(headRef(worktree)) ?? [], branch: reflogs.get(HEADS + branch) ?? [] };
  return readCheckout({ repository, worktree, scratch }, leftBehind(logs));
}

export function nestedIn(path: string | null, worktrees: Worktree[]): string | null {
  const isInside = (other: Worktree): boolean => other.path !== path && isWithin(other.path, path ?? "\0");
  return worktrees.find((other) => isInside(other) && !other.missing)?.path ?? null;
}

export function programsOf(
  site: Site,
  presence: Presence | null,
  table: Map<number, Running> | null,
): Program[] | null {
  if (site.path === null) return [];
  return table && programsIn(site.path, presence?.seats.map(tenantsOf) ?? [], table);
}

async function herdrSide(
  { repository, prefix }: Scope,
  known: Site[],
  layout: Layout | null,
): Promise<{ sites: Site[]; folders: Set<string>; presences: Map<string, Presence> | null }> {
  const sites = withOrphans(known, layout?.workspaces ?? [], repository.common, prefix);
  const paths = sites.flatMap(({ path }) => path ?? []);
  const folders = new Set([repository.root, ...paths]);
  return { sites, folders, presences: layout && (await unlessUnreachable(presencesIn(layout, folders, paths))) };
}

function inOrder(a: Site, b: Site): number {
  const key = ({ foreign, branch, path }: Site): string => `${Number(foreign)}${branch ?? `~${path}`}`;
  return key(a) < key(b) ? -1 : 1;
}

export async function observe(scope: Scope, layout: Promise<Layout | null>): Promise<Lane[]> {
  const { repository, prefix, scratch } = scope;
  const { refs, worktrees } = repository;
  const ours = [...refs.keys()].filter((ref) => ref.startsWith(HEADS + prefix));
  const heads = worktrees.filter(({ branch, admin }) => !admin || (branch?.startsWith(prefix) ?? true)).map(headRef);
  const reflogs: Reflogs = ours.length > 0 ? await readReflogs(repository, [...ours, ...heads]) : new Map();
  const headLog = (worktree: Worktree): LogEntry[] => reflogs.get(headRef(worktree)) ?? [];
  const known = gitSites(repository, prefix, (worktree) => rebasing(worktree) ?? lastBranch(headLog(worktree), refs));

  const branches = branchesOf(scope, known, reflogs);
  const checkedOut = known.flatMap(({ worktree, branch, foreign }) =>
    worktree && !foreign ? { worktree, branch } : [],
  );
  const read = async ({ worktree, branch }: (typeof checkedOut)[number]): Promise<[Worktree | null, Checkout]> => [
    worktree,
    await checkoutOf(scope, worktree, branch, reflogs),
  ];
  const [standings, checkouts, { sites, folders, presences }] = await Promise.all([
    standingsOf(new History(repository, join(scratch, "history")), branches, refs),
    mapPooled(checkedOut, read).then((pairs) => new Map(pairs)),
    layout.then((seen) => herdrSide(scope, known, seen)),
  ]);

  const missions = missionsByFolder(folders);
  const finished = sites.flatMap(({ branch, path }) => (path && standings.get(branch ?? "")?.landed ? path : []));
  const table = finished.length > 0 ? await settledTable(finished) : null;
  return sites.sort(inOrder).map((site) => {
    const { branch, path, foreign } = site;
    const standing = (!foreign && standings.get(branch ?? "")) || NO_STANDING;
    const presence = presences && (presences.get(path ?? "") ?? NOBODY);
    const first = reflogs.get(HEADS + branch)?.at(-1);
    const since = first?.message.startsWith("branch: Created") ? first.time * 1000 : 0;
    return {
      ...site,
      repo: repository.root,
      server: scope.server,
      standing,
      checkout: checkouts.get(site.worktree) ?? null,
      presence,
      mission: foreign || !path ? null : laneMission(presence, missions.get(path), since),
      programs: standing.landed ? programsOf(site, presence, table) : null,
      nested: standing.landed ? nestedIn(path, worktrees) : null,
    };
  });
}
