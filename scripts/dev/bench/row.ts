// What a row of the benchmark is, and how it words its figures.

export interface Settings {
  /** The least work that still runs every step and every check. Its figures mean nothing. */
  tiny: boolean;
}

/** One figure beside its baseline. */
export interface Line {
  what: string;
  figure: string;
  baseline: string;
  target: string;
  met: boolean;
}

/** A row throws where a measured command gives a wrong answer. */
export type Row = (settings: Settings) => AsyncGenerator<Line>;

export type Unit = (value: number) => string;

export const ms: Unit = (value) => `${value.toFixed(value < 100 ? 1 : 0)} ms`;
export const mb: Unit = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;
export const mib: Unit = (bytes) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;

/** A figure that may be `most` times its baseline. */
export function ratioLine(what: string, unit: Unit, figure: number, baseline: number, most: number): Line {
  return {
    what,
    figure: `${unit(figure)} (${(figure / baseline).toFixed(2)}x)`,
    baseline: unit(baseline),
    target: `at most ${most}x`,
    met: baseline > 0 && figure <= most * baseline,
  };
}

/** A figure that must stay under a fixed limit. */
export function limitLine(what: string, unit: Unit, figure: number, limit: number, baseline: string): Line {
  return { what, figure: unit(figure), baseline, target: `under ${unit(limit)}`, met: figure < limit };
}

export function checkAnswer(what: string, found: unknown, expected: unknown): void {
  if (Bun.deepEquals(found, expected)) return;
  throw new Error(`Wrong answer from ${what}: ${JSON.stringify(found)}, where ${JSON.stringify(expected)} is right`);
}
