// What a seed stands for: each mission's script, and the faults that go with it.

export type Expected = "marker" | "gave_up" | "idle_no_marker";

/** `@` is the mission's last piece of work. What looks like an ending before it is bait. */
const SCRIPTS: [weight: number, script: string, expected: Expected][] = [
  [20, "[[say At once.]]", "marker"],
  [15, "[[think 0.4]] @", "marker"],
  [10, "[[slow 1]] @", "marker"],
  [10, "[[say I will print %M once the work is done.]] [[run true]] [[think 0.4]] @ [[say %M]]", "marker"],
  [10, "[[run echo %M]] [[think 0.4]] @", "marker"],
  [10, "[[think 0.2]] @ [[say %M]] [[rows 70]]", "marker"],
  [8, "[[say A short rest.]] [[pause 0.4]] @", "marker"],
  [8, "[[gate true]] @", "marker"],
  [7, "[[think 0.2]] @ [[giveup]]", "gave_up"],
  [2, "[[think 0.2]] @ [[silent]]", "idle_no_marker"],
];

export const LAST_WORK = "true last-work-of-";

export type Strike = "restart" | "handoff" | "move" | "close" | "quit" | "draft";

/** Each fault's chance for one mission of a long run. */
const BEFORE = { draft: 0.12, eat: 0.1, twin: 0.08, quit: 0.015 };
const DURING_DISPATCH = { restart: 0.008, handoff: 0.004, move: 0.1, close: 0.02, draft: 0.08 };
const DURING_WAIT = { restart: 0.008, handoff: 0.004, move: 0.1, close: 0.02, quit: 0.015, draft: 0.05 };
const KILLED = 0.3;

/** `at` is a share of the time that the step usually takes. */
export interface Phase {
  strikes: { strike: Strike; at: number }[];
  /** When the first runs of the step are killed. */
  kills: number[];
}

export interface Plan {
  number: number;
  script: string;
  expected: Expected;
  before: (keyof typeof BEFORE)[];
  dispatch: Phase;
  wait: Phase;
  /** A draft that is in the way is cleared by the dispatcher, or else sent by its author. */
  clearsDrafts: boolean;
  crash: boolean;
}

function generator(key: string): () => number {
  let draws = 0;
  return () => new Bun.CryptoHasher("sha256").update(`${key} ${draws++}`).digest().readUInt32LE() / 2 ** 32;
}

/** `least` raises the chance of the rare faults, so that a short run meets them too. */
export function planFor(seed: number, number: number, least = 0): Plan {
  const random = generator(`${seed} ${number}`);
  const drawn = <K extends string>(chances: Record<K, number>): K[] =>
    (Object.keys(chances) as K[]).filter((fault) => random() < Math.max(chances[fault], least));
  const phase = (chances: Partial<Record<Strike, number>>): Phase => {
    const kills: number[] = [];
    while (random() < KILLED) kills.push(random());
    return { strikes: drawn(chances as Record<Strike, number>).map((strike) => ({ strike, at: random() })), kills };
  };
  const tickets = SCRIPTS.flatMap((row) => Array<typeof row>(row[0]).fill(row));
  const [, script, expected] = tickets[Math.floor(random() * tickets.length)] as (typeof SCRIPTS)[number];
  return {
    number,
    script: script.replace("@", `[[run ${LAST_WORK}${number}]]`),
    expected,
    before: drawn(BEFORE),
    dispatch: phase(DURING_DISPATCH),
    wait: phase(DURING_WAIT),
    clearsDrafts: random() < 0.5,
    crash: random() < 0.6,
  };
}
