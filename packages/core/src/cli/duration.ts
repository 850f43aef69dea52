const UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** Timers overflow just short of 25 days. */
export const MAX_DURATION: number = 24 * 86_400_000;

/** Milliseconds for `500ms`, `15s`, `1.5h`, `1h30m` or `0`. Null for all else: a bare number has no clear unit. */
export function parseDuration(text: string): number | null {
  if (text === "0") return 0;
  if (!/^(\d+(\.\d+)?(ms|[smhd]))+$/.test(text)) return null;
  let total = 0;
  for (const [, amount, unit] of text.matchAll(/([\d.]+)(ms|[smhd])/g)) {
    total += Number(amount) * (UNITS[unit ?? ""] ?? 0);
  }
  return total > MAX_DURATION ? null : Math.round(total);
}

/** A spelling that `parseDuration` reads back, such as `1m30s`. */
export function formatDuration(milliseconds: number): string {
  let left = Math.max(0, Math.round(milliseconds));
  let text = "";
  for (const [unit, size] of Object.entries(UNITS).reverse()) {
    if (left >= size) text += `${Math.floor(left / size)}${unit}`;
    left %= size;
  }
  return text || "0s";
}
