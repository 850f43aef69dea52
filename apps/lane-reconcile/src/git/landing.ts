// Whether a base holds a commit's work, and what merging it would do. All lanes share the same few git calls.
import type { Commit, Comparison, Graph } from "./graph";
import type { Diff, History, Pair, Patch } from "./history";

export type LandedBy = "merge" | "rebase" | "squash";

export interface Probe extends Comparison {
  tip: string;
  base: string;
  /** What the tip changed since the fork. Null if git cannot tell. */
  files: Diff | null;
  /** The paths that would conflict. Null if git cannot tell. */
  conflicts: string[] | null;
  /** Null if git cannot tell. */
  landed: LandedBy | false | null;
}

/** A commit that only a base has. */
interface Change {
  commit: Commit;
  files: Diff;
  /** Higher is later. */
  order: number;
}

/** Up to this many commits are each given a trial merge. Among more, the patches choose. */
const TRIALS = 3;

const withParent = ({ id, parents }: Commit): Pair => [id, parents[0] ?? id];
const isPlain = ({ parents }: Commit): boolean => parents.length === 1;

/** The base's commits that touch the lane's files, oldest first. None unless every one of the files was touched. */
function touching(probe: Probe, byPath: Map<string, Change[]>): Change[] {
  const found = new Set<Change>();
  for (const path of probe.files?.keys() ?? []) {
    const changes = byPath.get(path)?.filter(({ commit }) => probe.isBehind(commit)) ?? [];
    if (changes.length === 0) return [];
    for (const change of changes) found.add(change);
  }
  return [...found].sort((a, b) => a.order - b.order);
}

/** For each of the lane's commits, the candidates with the same author, date and subject. */
function twinsOf(probe: Probe, candidates: Commit[]): Suspect["twins"] {
  const byStamp = Map.groupBy(candidates, ({ stamp }) => stamp);
  return probe.ahead.filter(isPlain).map((own) => [own, byStamp.get(own.stamp) ?? []]);
}

/** Whether the base has the lane's commits one by one, as a rebase leaves them. */
function isReplayed({ twins }: Suspect): boolean {
  return twins.every(([, others]) => others.length > 0);
}

/** The last few patches that bring some line of the lane's that no earlier one brought: a landing ends with one. */
export function likeliest<T>(lane: Patch, candidates: T[], patchOf: (candidate: T) => Patch | undefined): T[] {
  const missing = new Set(lane.changed);
  const bringing = candidates.filter((candidate) => {
    const brought = missing.intersection(patchOf(candidate)?.changed ?? new Set());
    for (const line of brought) missing.delete(line);
    return brought.size > 0;
  });
  return missing.size * 2 > lane.changed.size ? [] : bringing.slice(-TRIALS);
}

/** Whether each commit has a twin of its own with the very same patch. */
function allPicked(twins: [Commit, Commit[]][], patchOf: (commit: Commit) => Patch | undefined): boolean {
  const used = new Set<Commit>();
  return twins.every(([own, others]) => {
    const id = patchOf(own)?.id;
    const twin = others.find((other) => !used.has(other) && id !== undefined && patchOf(other)?.id === id);
    return twin !== undefined && used.add(twin);
  });
}

/** Asks each distinct question once. The answer is undefined where git gave none. */
async function answers<R>(
  pairs: Pair[],
  ask: (pairs: Pair[]) => Promise<(R | null)[]>,
): Promise<(pair: Pair) => R | undefined> {
  const distinct = [...new Map(pairs.map((pair) => [pair.join(), pair]))];
  const given = await ask(distinct.map(([, pair]) => pair));
  const byKey = new Map(distinct.map(([key], index) => [key, given[index] ?? undefined]));
  return (pair) => byKey.get(pair.join());
}

function indexByPath(commits: Commit[], diffOf: (pair: Pair) => Diff | undefined): Map<string, Change[]> {
  const byPath = new Map<string, Change[]>();
  for (const [index, commit] of commits.entries()) {
    const change = { commit, files: diffOf(withParent(commit)) ?? new Map(), order: -index };
    for (const path of change.files.keys()) {
      const changes = byPath.get(path) ?? [];
      changes.push(change);
      byPath.set(path, changes);
    }
  }
  return byPath;
}

/** A probe, and the base's commits that may have landed it. */
interface Suspect {
  probe: Probe;
  candidates: Commit[];
  twins: [Commit, Commit[]][];
}

/** The base may have held the work and changed it since. It did if merging the lane gives some commit's tree. */
async function searchPast(history: History, suspects: Suspect[]): Promise<Map<Probe, boolean | null>> {
  const whole = ({ tip, fork }: Probe): Pair => [tip, fork ?? tip];
  // A merge commit in the lane can hold changes that no patch shows.
  const isPicked = (suspect: Suspect): boolean => suspect.probe.ahead.every(isPlain) && isReplayed(suspect);
  const wanted = suspects.flatMap((suspect) => [
    ...(suspect.candidates.length > TRIALS ? [whole(suspect.probe), ...suspect.candidates.map(withParent)] : []),
    ...(isPicked(suspect) ? suspect.twins.flat(2).map(withParent) : []),
  ]);
  const patchOf = await answers(wanted, (pairs) => history.patches(pairs));
  const patchOfCommit = (commit: Commit): Patch | undefined => patchOf(withParent(commit));

  const verdicts = new Map<Probe, boolean | null>();
  const trials = new Map<Probe, Commit[]>();
  for (const suspect of suspects) {
    const { probe, candidates, twins } = suspect;
    const lane = patchOf(whole(probe));
    if (isPicked(suspect) && allPicked(twins, patchOfCommit)) verdicts.set(probe, true);
    else if (candidates.length <= TRIALS) trials.set(probe, candidates);
    else if (lane) trials.set(probe, likeliest(lane, candidates, patchOfCommit));
    else verdicts.set(probe, null);
  }
  // Merging into the parent repeats a squash exactly. Among repeated lines, merging into the commit itself may not.
  const attempts = ({ tip }: Probe, commit: Commit): Pair[] => withParent(commit).map((into) => [into, tip]);
  const pairs = [...trials].flatMap(([probe, commits]) => commits.flatMap((commit) => attempts(probe, commit)));
  const mergeOf = await answers(pairs, (some) => history.merges(some));
  for (const [probe, commits] of trials) {
    const results = commits.flatMap((commit) =>
      attempts(probe, commit)
        .map(mergeOf)
        .map((merge) => merge?.clean && merge.tree === commit.tree),
    );
    verdicts.set(probe, results.includes(true) || (results.includes(undefined) ? null : false));
  }
  return verdicts;
}

/** How many of a lane's latest commits may be the one that was squashed. */
const EARLIER = 20;

/**
 * The lanes that have taken back some of what was squashed. Since the fork they show only changes that the base has, so
 * no merge tells. The base then still holds an earlier commit of the lane, with lines that its tip does not have.
 */
async function takenBack(history: History, graph: Graph, probes: Probe[]): Promise<Map<Probe, boolean | null>> {
  const earlier = probes.flatMap((probe) => probe.ahead.slice(1, 1 + EARLIER).map(({ id }) => ({ probe, id })));
  const sinceFork = (id: string, { base }: Probe): Pair => [id, graph.compare(id, base).fork ?? id];
  const wanted = earlier.flatMap(({ probe, id }) => [sinceFork(id, probe), sinceFork(probe.tip, probe)]);
  const patchOf = await answers(wanted, (pairs) => history.patches(pairs));
  const undone = earlier.filter(({ probe, id }) => {
    const [then, now] = [id, probe.tip].map((commit) => patchOf(sinceFork(commit, probe))?.changed);
    return !then || !now || !then.isSubsetOf(now);
  });
  const trials = undone.map(({ probe, id }): Pair => [probe.base, id]);
  const mergeOf = await answers(trials, (pairs) => history.merges(pairs));
  const verdicts = new Map<Probe, boolean | null>();
  for (const { probe, id } of undone) {
    const merge = mergeOf([probe.base, id]);
    if (!merge) verdicts.set(probe, verdicts.get(probe) ?? null);
    else if (merge.clean && merge.tree === graph.get(probe.base)?.tree) verdicts.set(probe, true);
  }
  return verdicts;
}

/** Compares each tip with its base. */
export async function probeAll(history: History, graph: Graph, pairs: Pair[]): Promise<Probe[]> {
  const probes = pairs.map(([tip, base]): Probe => {
    const comparison = graph.compare(tip, base);
    const landed = comparison.ahead.length === 0 && "merge";
    return { ...comparison, tip, base, files: new Map(), conflicts: [], landed };
  });
  const open = probes.filter(({ landed }) => !landed);
  const diverged = open.filter(({ behind }) => behind > 0);
  const later = graph.commits.filter((commit) => diverged.some((probe) => probe.isBehind(commit)));
  const own = open.flatMap(({ tip, fork }): Pair[] => (fork ? [[tip, fork]] : []));
  const trials = diverged.map(({ base, tip }): Pair => [base, tip]);
  const [diffOf, mergeOf] = await Promise.all([
    answers([...own, ...later.map(withParent)], (some) => history.diffs(some)),
    answers(trials, (some) => history.merges(some)),
  ]);
  for (const probe of open) probe.files = (probe.fork && diffOf([probe.tip, probe.fork])) || null;

  const byPath = indexByPath(later, diffOf);
  const how = (suspect: Suspect): LandedBy => (isReplayed(suspect) ? "rebase" : "squash");
  const suspects: Suspect[] = [];
  for (const probe of diverged) {
    const { files } = probe;
    const merge = mergeOf([probe.base, probe.tip]);
    // Some conflicts, such as a split folder rename, name no path.
    probe.conflicts = merge ? (merge.clean || merge.conflicts.length > 0 ? merge.conflicts : ["."]) : null;
    if (!files && probe.fork) probe.landed = null;
    if (!files?.size) continue;
    const changes = touching(probe, byPath);
    const addsNothing = merge?.clean && merge.tree === graph.get(probe.base)?.tree;
    const isCopy = (change: Change): boolean => [...files].every(([path, blob]) => change.files.get(path) === blob);
    const candidates = changes.map(({ commit }) => commit);
    const suspect = { probe, candidates, twins: twinsOf(probe, candidates) };
    if (addsNothing || changes.some(isCopy)) probe.landed = how(suspect);
    else if (changes.length > 0) suspects.push(suspect);
  }
  const held = await searchPast(history, suspects);
  for (const suspect of suspects) suspect.probe.landed = (held.get(suspect.probe) ?? null) && how(suspect);
  const squashed = diverged.filter(({ landed }) => landed === "squash");
  for (const [probe, verdict] of await takenBack(history, graph, squashed)) probe.landed = verdict && false;
  return probes;
}
