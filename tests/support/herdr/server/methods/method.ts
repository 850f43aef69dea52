// What the methods share.
import { HerdrError, type Json } from "../../wire";
import type { Session } from "../session";

export interface Context {
  session: Session;
  /** Aborted when the client hangs up. */
  signal: AbortSignal;
  /** Writes a line ahead of the reply, for the methods that stream. */
  stream: (line: Json) => void;
  id: string;
}

export type Method = (params: Json, context: Context) => Json | Promise<Json>;

/** Keyed by the method's name, followed by the names of its required parameters. */
export type Methods = Record<string, Method>;

export const OK: Json = { type: "ok" };

const POLL_MS = 25;

export function invalidRequest(problem: string): HerdrError {
  return new HerdrError("invalid_request", `invalid request: ${problem}`);
}

export function oneOf(value: unknown, variants: string[]): void {
  if (value === undefined || value === null || variants.includes(value as string)) return;
  const expected = variants.map((variant) => `\`${variant}\``).join(", ");
  throw invalidRequest(`unknown variant \`${value}\`, expected one of ${expected}`);
}

export async function poll<T>(
  look: () => T | undefined | false,
  { signal, timeoutMs, what }: { signal: AbortSignal; timeoutMs?: number; what: string },
): Promise<T> {
  const deadline = Date.now() + (timeoutMs ?? Number.POSITIVE_INFINITY);
  for (;;) {
    const found = look();
    if (found) return found;
    if (signal.aborted || Date.now() >= deadline) throw new HerdrError("timeout", `timed out waiting for ${what}`);
    await Bun.sleep(POLL_MS);
  }
}
