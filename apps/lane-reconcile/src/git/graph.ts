// The commits between the lanes and their bases, held in memory, so that no lane needs a walk of its own by git.

export interface Commit {
  id: string;
  tree: string;
  parents: string[];
  /** Author, author's date and subject: what a rebase or a cherry-pick leaves as it was. */
  stamp: string;
}

export interface Comparison {
  /** The commits that only the tip has, newest first. */
  ahead: Commit[];
  behind: number;
  /** Whether only the base has this commit. */
  isBehind(commit: Commit): boolean;
  /** Their merge base. Null if they share no history. */
  fork: string | null;
}

export class Graph {
  private readonly positions = new Map<string, number>();
  private readonly reached = new Map<string, { marks: Uint8Array; count: number }>();

  /** `commits` lists children before parents, down to `floor`: an ancestor of every tip, which is left out. */
  constructor(
    readonly commits: Commit[],
    private readonly floor: string | null,
  ) {
    for (const [position, { id }] of commits.entries()) this.positions.set(id, position);
  }

  get(id: string): Commit | undefined {
    return this.commits[this.positions.get(id) ?? -1];
  }

  /** Which commits these reach, by position. */
  private reach(ids: string[]): { marks: Uint8Array; count: number } {
    const known = this.reached.get(ids.join());
    if (known) return known;
    const found = { marks: new Uint8Array(this.commits.length), count: 0 };
    const pending = [...ids];
    for (let id = pending.pop(); id !== undefined; id = pending.pop()) {
      const position = this.positions.get(id);
      if (position === undefined || found.marks[position]) continue;
      found.marks[position] = 1;
      found.count++;
      pending.push(...(this.commits[position]?.parents ?? []));
    }
    this.reached.set(ids.join(), found);
    return found;
  }

  compare(tip: string, base: string): Comparison {
    const inBase = this.reach([base]);
    const own: number[] = [];
    const shared: number[] = [];
    const seen = new Set([tip]);
    for (const id of seen) {
      const position = this.positions.get(id);
      if (position === undefined) continue;
      (inBase.marks[position] ? shared : own).push(position);
      if (!inBase.marks[position]) for (const parent of this.commits[position]?.parents ?? []) seen.add(parent);
    }
    const inOrder = (positions: number[]): Commit[] =>
      positions.sort((a, b) => a - b).flatMap((position) => this.commits[position] ?? []);
    const forks = inOrder(shared).map(({ id }) => id);
    const inBoth = this.reach(forks);
    return {
      ahead: inOrder(own),
      behind: inBase.count - inBoth.count,
      isBehind: ({ id }) => {
        const position = this.positions.get(id) ?? -1;
        return inBase.marks[position] === 1 && inBoth.marks[position] === 0;
      },
      fork: forks[0] ?? this.floor,
    };
  }

  /** Whether a merge commit brought this one into the base, rather than the base having stood on it. */
  cameByMerge(id: string, base: string): boolean {
    let commit = this.get(base);
    let last = base;
    for (; commit && last !== id; commit = this.get(last)) last = commit.parents[0] ?? "";
    return last !== id;
  }
}
