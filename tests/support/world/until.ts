export const PATIENCE_MS = 45_000;

type Truthy<T> = Exclude<T, false | null | undefined | 0 | "">;

/** Waits until the condition gives something truthy, and returns that. A throw counts as "not yet". */
export async function until<T>(
  condition: () => T | Promise<T>,
  what: string | (() => string | Promise<string>) = String(condition),
  timeoutMs = PATIENCE_MS,
): Promise<Truthy<T>> {
  const deadline = Date.now() + timeoutMs;
  for (let pause = 10; ; pause = Math.min(pause * 1.4, 100)) {
    let cause: unknown;
    try {
      const value = await condition();
      if (value) return value as Truthy<T>;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline)
      throw new Error(`Waited ${timeoutMs} ms for ${typeof what === "string" ? what : await what()}`, { cause });
    await Bun.sleep(pause);
  }
}
