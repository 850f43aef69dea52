// Taking samples in turns, and summing them up.

/** By nearest rank, so it is always one of the samples. */
export function percentile(samples: number[], percent: number): number {
  const found = samples.toSorted((a, b) => a - b)[Math.ceil((samples.length * percent) / 100) - 1];
  if (found === undefined) throw new Error("There are no samples");
  return found;
}

export const median = (samples: number[]): number => percentile(samples, 50);
export const sum = (samples: number[]): number => samples.reduce((total, one) => total + one, 0);

export function shuffled<T>(items: T[]): T[] {
  const keyed = items.map((item) => ({ item, key: Math.random() }));
  return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
}

/** Runs every contender once a round, in a new order each time, so that drift and load fall on all alike. */
export async function interleave<Name extends string, Sample>(
  rounds: number,
  contenders: Record<Name, () => Sample | Promise<Sample>>,
): Promise<Record<Name, Sample[]>> {
  const names = Object.keys(contenders) as Name[];
  const samples = Object.fromEntries(names.map((name) => [name, [] as Sample[]])) as Record<Name, Sample[]>;
  for (let round = 0; round < rounds; round++) {
    for (const name of shuffled(names)) samples[name].push(await contenders[name]());
  }
  return samples;
}
