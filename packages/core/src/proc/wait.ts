export interface Polling {
  timeout: number;
  /** The first pause, which grows by half each time up to `maxInterval`. */
  interval?: number;
  maxInterval?: number;
}

/** Looks until `look` gives something other than null, undefined or false. Null once the time is up. */
export async function pollUntil<T>(
  look: () => T | null | undefined | false | Promise<T | null | undefined | false>,
  { timeout, interval = 5, maxInterval = 100 }: Polling,
): Promise<T | null> {
  const deadline = performance.now() + timeout;
  for (let pause = interval; ; pause = Math.min(pause * 1.5, Math.max(interval, maxInterval))) {
    const seen = await look();
    if (seen !== null && seen !== undefined && seen !== false) return seen;
    const left = deadline - performance.now();
    if (left <= 0) return null;
    await Bun.sleep(Math.min(pause, left));
  }
}
