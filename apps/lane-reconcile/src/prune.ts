// Removes one lane. Every fact is read again under the locks, and each step leaves a state that a rerun can finish.
import { basename } from "node:path";
import { Exit, Failure, toFailure } from "@drover/core/cli/failure";
import type { Fields } from "@drover/core/cli/record";
import { withInputLock, withLanesLock } from "@drover/core/fleet/locks";
import { forgetName, listNames } from "@drover/core/fleet/names";
import { refuseIfPaused } from "@drover/core/fleet/pause";
import { isHerdrError } from "@drover/core/herdr/client";
import { emptiedParents } from "@drover/core/herdr/group";
import { liveness } from "@drover/core/proc/identity";
import { pollUntil } from "@drover/core/proc/wait";
import { randomHex } from "@drover/core/store/files";
import { ownPath } from "@drover/core/store/paths";
import { caseSetting } from "./git/checkout";
import { git } from "./git/git";
import { HEADS, headRef, readReflogs, readWorktrees } from "./git/repository";
import { onlyCopies, saveFiles } from "./ignored";
import { checkoutOf, type Lane, NOBODY, nestedIn, programsOf, type Scope } from "./observe";
import { count, gitAt, type Obstacle, obstacleTo, some } from "./obstacles";
import { folderName, isWithin, workingFolder } from "./paths";
import { presencesIn, readLayout } from "./presence";
import { processTable, settledTable } from "./programs";
import { landingWords } from "./state";
import { laneName } from "./table";

export type Outcome = { ok: boolean } & Fields;

/** What has been done so far, which a failure reports too. */
interface Progress {
  closed: string[];
  saved: string[];
  saved_to: string | null;
}

/** These say that a guard could not look, and not that the lane is still in use. */
const UNPROVED = new Set(["agents_unknown", "programs_unknown", "unreadable"]);

const EXIT_PATIENCE = 10_000;

function keep({ reason, message, next }: Obstacle): Failure {
  return new Failure(UNPROVED.has(reason) ? Exit.refused : Exit.done, reason, message, { hint: next ?? undefined });
}

function changed(what: string): Failure {
  return keep({ reason: "changed", message: `${what} while it was being checked`, next: null });
}

function requireClear(lane: Lane): void {
  const obstacle = obstacleTo(lane);
  if (obstacle) throw keep(obstacle);
}

/** The lane as it is now. Its landing still holds if its branch has not moved and its base has only grown. */
async function lookAgain(scope: Scope, lane: Lane): Promise<Lane> {
  const { repository, herdr } = scope;
  const { branch, tip, path, standing } = lane;
  const cwd = repository.root;
  const [worktrees, tipNow, isStillHeld] = await Promise.all([
    readWorktrees(repository),
    git(["rev-parse", "--verify", "--quiet", HEADS + branch], { cwd }).catch(() => ""),
    git(["merge-base", "--is-ancestor", standing.landing?.commit ?? "", standing.landing?.ref ?? ""], { cwd }).then(
      () => true,
      () => false,
    ),
  ]);
  const worktree = worktrees.find((one) => one.path === path) ?? null;
  if (tipNow.trim() !== tip) throw changed("its branch moved");
  if (!isStillHeld) throw changed("its base was rewritten");
  if (worktree?.branch !== lane.worktree?.branch) throw changed("its worktree was switched, added or removed");

  const reflogs = worktree && (await readReflogs(repository, [HEADS + branch, headRef(worktree)]));
  const checkout = worktree && reflogs && (await checkoutOf(scope, worktree, branch, reflogs));
  const folders = new Set([path ?? cwd, ...worktrees.map((one) => one.path)]);
  const presence = path ? ((await presencesIn(await readLayout(herdr), folders, [path])).get(path) ?? null) : NOBODY;
  const sharedWith = worktrees.find((one) => one !== worktree && one.branch === branch)?.path ?? null;
  const programs = path ? programsOf(lane, presence, await settledTable([path])) : [];
  return { ...lane, worktree, checkout, presence, programs, sharedWith, nested: nestedIn(path, worktrees) };
}

/** Pane by pane, since herdr closes a whole group of workspaces with the one at its head. */
async function closeSeats({ herdr }: Scope, lane: Lane, progress: Progress): Promise<void> {
  for (const seat of lane.presence?.seats ?? []) {
    const layout = await readLayout(herdr);
    const pane = layout.panes.find(({ terminal_id }) => terminal_id === seat.pane.terminal_id);
    if (!pane) continue;
    if (emptiedParents([pane], layout.panes, layout.workspaces).length > 0) throw changed("its panes moved");
    await herdr.call("pane.close", { pane_id: pane.pane_id }).catch((error: unknown) => {
      if (!isHerdrError(error, "pane_not_found")) throw error;
    });
    progress.closed.push(pane.terminal_id);
  }
  const isEmpty = (): boolean => programsOf(lane, NOBODY, processTable())?.length === 0;
  await pollUntil(isEmpty, { timeout: EXIT_PATIENCE, interval: 20 });
}

async function ignoredOf({ repository, scratch }: Scope, { worktree }: Lane): Promise<string[]> {
  return worktree ? onlyCopies({ repository, worktree, scratch }) : [];
}

async function saveIgnored(scope: Scope, lane: Lane, progress: Progress): Promise<void> {
  const paths = await ignoredOf(scope, lane);
  if (paths.length === 0 || !lane.path) return;
  const name = `${folderName(laneName(lane)).slice(0, 100)}-${new Date().toISOString().slice(0, 10)}-${randomHex(3)}`;
  progress.saved_to ??= ownPath("pruned", basename(lane.repo), name);
  saveFiles(lane.path, paths, progress.saved_to);
  progress.saved = paths;
}

/** The lanes that were cut from this one go on from its base, and nothing tries to resume an agent in its folder. */
async function tidyUp({ repository }: Scope, { branch, path, standing }: Lane): Promise<void> {
  const config = (...args: string[]): Promise<unknown> =>
    git(["config", "--local", ...args], { cwd: repository.root }).catch(() => null);
  await config("--remove-section", `branch.${branch}`);
  for (const [child, { base }] of repository.recorded) {
    const isLeft = base === HEADS + branch && repository.refs.has(HEADS + child);
    if (isLeft && standing.base) await config(`branch.${child}.droverBase`, standing.base);
  }
  repository.refs.delete(HEADS + branch);
  for (const { name, cwd, process } of path ? listNames() : []) {
    const hasEnded = !process || liveness(process) === "ended";
    if (hasEnded && isWithin(workingFolder(cwd), path ?? "")) await forgetName(name);
  }
}

async function remove(scope: Scope, seen: Lane, progress: Progress): Promise<void> {
  const { repository } = scope;
  const cwd = repository.root;
  let lane = await lookAgain(scope, seen);
  requireClear(lane);
  refuseIfPaused();
  if (lane.presence?.seats.length) {
    // Saving first means that a full disk costs no pane. It takes time, so the agents are then looked at anew.
    await saveIgnored(scope, lane, progress);
    if (progress.saved.length > 0) lane = await lookAgain(scope, lane);
    requireClear(lane);
    await closeSeats(scope, lane, progress);
    lane = await lookAgain(scope, lane);
    requireClear(lane);
  }
  await saveIgnored(scope, lane, progress);
  // Never forced, so git looks for changes once more.
  if (lane.worktree) await git([...caseSetting(repository), "worktree", "remove", lane.worktree.path], { cwd });
  await git(["update-ref", "--no-deref", "-d", HEADS + lane.branch, lane.tip ?? ""], { cwd });
  await tidyUp(scope, lane);
}

function story(lane: Lane, { saved, saved_to }: Progress, restore: string, dryRun: boolean): string {
  const files = `${count(saved.length, "ignored file")} (${some(saved)})`;
  const rescue = saved.length === 0 ? "" : dryRun ? `\n  Would save ${files}` : `\n  Saved ${files} in ${saved_to}`;
  const what = `${laneName(lane)} (${landingWords(lane)})`;
  return dryRun ? `Would prune ${what}${rescue}` : `Pruned ${what}. To restore it, run ${restore}${rescue}`;
}

export async function prune(scope: Scope, lane: Lane, dryRun: boolean): Promise<Outcome> {
  const progress: Progress = { closed: [], saved: [], saved_to: null };
  const restore = gitAt(lane.repo, "branch", lane.branch ?? "", lane.tip ?? "");
  try {
    requireClear(lane);
    const agents = lane.presence?.agents.map(({ proved }) => proved.process) ?? [];
    if (dryRun) progress.saved = await ignoredOf(scope, lane);
    else await withLanesLock(scope.repository.common, () => withInputLock(agents, () => remove(scope, lane, progress)));
    const message = story(lane, progress, restore, dryRun);
    return { ok: true, result: dryRun ? "would_prune" : "pruned", message, next: null, restore, ...progress };
  } catch (error) {
    const fault = toFailure(error);
    const { reason, status, evidence } = fault;
    const closed = progress.closed.length > 0 ? `. Its panes were closed first` : "";
    const kept = { result: "kept", message: `Kept ${laneName(lane)}: ${fault.message}${closed}`, ...progress };
    if (status === Exit.done && !closed) return { ok: true, reason, ...evidence, ...kept };
    // "Refused" promises that nothing changed.
    return { ...fault.fields(), ...kept, exit: closed ? Exit.failed : status };
  }
}

/** A lane that landed only in another lane goes first, while that one is still there to prove it. */
export function pruningOrder(lanes: Lane[]): Lane[] {
  const byRef = new Map(lanes.map((lane) => [HEADS + lane.branch, lane]));
  const depth = (lane: Lane | undefined, left = lanes.length): number =>
    lane && left > 0 ? 1 + depth(byRef.get(lane.standing.landing?.ref ?? ""), left - 1) : 0;
  return lanes.toSorted((a, b) => depth(b) - depth(a));
}
