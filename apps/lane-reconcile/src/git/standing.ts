// Where each lane's branch stands against its base.
import type { Graph } from "./graph";
import type { History, Pair } from "./history";
import { type LandedBy, type Probe, probeAll } from "./landing";
import { isItself, type Work } from "./origin";
import { HEADS, type Ref } from "./repository";

export interface Branch {
  name: string;
  tip: string;
  work: Work;
  /** The full name of the branch that it was cut from. Null if the repository has none to compare with. */
  base: string | null;
}

export interface Standing {
  base: string | null;
  ahead: number | null;
  behind: number | null;
  /** Null if it cannot be told. */
  landed: boolean | null;
  landing: { by: LandedBy; ref: string; commit: string } | null;
  /** It holds no work of its own. */
  empty: boolean;
  /** What its commits change, until they have landed. */
  files: string[];
  conflicts: string[] | null;
}

export const NO_STANDING: Standing = {
  base: null,
  ahead: null,
  behind: null,
  landed: null,
  landing: null,
  empty: false,
  files: [],
  conflicts: null,
};

/** The lane's base, that one's base and so on, up to the first that is no lane. None that leads back to a lane in it. */
export function chainOf(branch: Branch, lanes: Map<string, Branch>): string[] {
  const chain: string[] = [];
  for (let base = branch.base; base; base = lanes.get(base)?.base ?? null) {
    if (base === HEADS + branch.name || chain.includes(base)) return [];
    chain.push(base);
  }
  return chain;
}

/** Where work may have landed, the most lasting first. A pull request lands on the remote, before any pull. */
function destinations(chain: string[], refs: Map<string, Ref>): string[] {
  const root = chain.at(-1);
  if (!root) return [];
  const isRemote = root.startsWith("refs/remotes/");
  const twin = isRemote ? root.replace(/^refs\/remotes\/[^/]+\//, HEADS) : refs.get(root)?.upstream;
  const twins = twin && twin !== root && refs.has(twin) && (isRemote || !twin.startsWith(HEADS)) ? [twin] : [];
  return [root, ...twins, ...chain.slice(0, -1).reverse()];
}

/** The commit whose landing counts, where the tip shows no change: the lane may have caught up with its base since. */
function lastOwnCommit({ tip, work }: Branch, base: string, graph: Graph): string {
  const { ahead } = graph.compare(tip, base);
  if (ahead.length === 0) return work.kind === "own" ? work.commit : tip;
  return ahead.find(({ parents }) => parents.length <= 1)?.id ?? tip;
}

function landingOf({ work }: Branch, ofTip: Probe, ofWork: Probe, graph: Graph): LandedBy | false | null {
  if (work.kind === "none") return false;
  if (ofTip.files?.size !== 0) return ofTip.landed;
  // With no reflog, a lane that was fast-forwarded into its base looks just like one that has made no commit.
  if (work.kind === "unknown" && ofTip.landed) return graph.cameByMerge(ofTip.tip, ofTip.base) ? "merge" : null;
  return ofWork.landed;
}

/** By branch name. `refs` must hold every base. */
export async function standingsOf(
  history: History,
  branches: Branch[],
  refs: Map<string, Ref>,
): Promise<Map<string, Standing>> {
  const lanes = new Map(branches.map((branch) => [HEADS + branch.name, branch]));
  const commitOf = (ref: string): string => refs.get(ref)?.commit ?? "";
  const routes = branches.map((branch) => {
    const chain = chainOf(branch, lanes);
    return { branch, chain, places: destinations(chain, refs) };
  });
  const graph = await history.graph(
    routes.flatMap(({ branch: { tip, work }, places }) =>
      places.length > 0 ? [tip, work.kind === "own" ? work.commit : tip, ...places.map(commitOf)] : [],
    ),
  );
  const questions = (branch: Branch, ref: string): [Pair, Pair] => [
    [branch.tip, commitOf(ref)],
    [lastOwnCommit(branch, commitOf(ref), graph), commitOf(ref)],
  ];
  const asked = routes.flatMap(({ branch, places }) => places.flatMap((ref) => questions(branch, ref)));
  const probes = await probeAll(history, graph, [...new Map(asked.map((pair) => [pair.join(), pair])).values()]);
  const byPair = new Map(probes.map((probe) => [[probe.tip, probe.base].join(), probe]));
  const probesOf = (branch: Branch, ref: string): [Probe, Probe] =>
    questions(branch, ref).map((pair) => byPair.get(pair.join())) as [Probe, Probe];

  const verdicts = new Map(
    routes.map(({ branch, places }) => [
      HEADS + branch.name,
      places
        .filter((ref) => !isItself(branch.name, ref))
        .map((ref) => ({ ref, by: landingOf(branch, ...probesOf(branch, ref), graph) })),
    ]),
  );
  const hasLanded = (ref: string): boolean => verdicts.get(ref)?.some(({ by }) => by) ?? false;

  const standingOf = ({ branch, chain }: (typeof routes)[number]): Standing => {
    // A lane whose base has landed goes where that one went.
    const base = chain.find((ref) => !hasLanded(ref));
    if (!base) return NO_STANDING;
    const [probe] = probesOf(branch, base);
    const found = verdicts.get(HEADS + branch.name) ?? [];
    const { ref, by } = found.find((verdict) => verdict.by) ?? {};
    const landing = ref && by ? { by, ref, commit: commitOf(ref) } : null;
    const addsNothing = Boolean(probe.landed) || probe.files?.size === 0;
    return {
      base,
      ahead: probe.ahead.length,
      behind: probe.behind,
      landed: landing ? true : found.some((verdict) => verdict.by === null) ? null : false,
      landing,
      empty: !landing && addsNothing,
      files: landing || addsNothing ? [] : [...(probe.files?.keys() ?? [])],
      conflicts: landing || addsNothing ? [] : probe.conflicts,
    };
  };
  return new Map(routes.map((route) => [route.branch.name, standingOf(route)]));
}
