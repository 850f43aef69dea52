// The locks that more than one binary takes.
import type { ProcessId } from "../proc/identity";
import { sha256 } from "../store/files";
import { withLock } from "../store/lock";

const PATIENCE = 120_000;

/** Agents that share a lock only take turns, and the number of lock files stays bounded. */
const INPUT_LOCKS = 1024;

/** Keeps everything else that types to these agents, or closes them, away. */
export function withInputLock<T>(agents: ProcessId[], work: () => Promise<T>): Promise<T> {
  const slots = [...new Set(agents.map(({ pid }) => pid % INPUT_LOCKS))].sort((a, b) => a - b);
  return slots.reduce((inner, slot) => () => withLock(`input-${slot}`, inner, PATIENCE), work)();
}

/** Held while a worktree is made, opened or removed. `common` is the real path of the repository's git folder. */
export function withLanesLock<T>(common: string, work: () => Promise<T>): Promise<T> {
  return withLock(`lanes-${sha256(common).slice(0, 16)}`, work, PATIENCE);
}
