// One file for each guarded name.
import { type Fields, isFields } from "@drover/core/cli/record";
import { checkName, isName } from "@drover/core/fleet/names";
import { listFolder, readStored, writeStored } from "@drover/core/store/files";
import { withLock } from "@drover/core/store/lock";
import { ownPath } from "@drover/core/store/paths";
import { type Breaker, CLOSED } from "./breaker";
import type { Policy } from "./policy";

export interface Guard extends Breaker {
  name: string;
  /** Whether the alert for this suspension has been given. */
  alerted: boolean;
  /** Set once the hook has spoken in this life of the agent. Until then its transcript is read in the hook's place. */
  hook: { transcript: string | null } | null;
  /** The transcript has been counted up to this time. */
  read_until: number;
  /** The settings that the hook last ran with, so that a `boot` from any shell judges alike. */
  policy: Policy | null;
}

function fileOf(name: string): string {
  return ownPath("guard", `${checkName(name)}.json`);
}

function isGuard({ name, marks, suspended_at, turn, hook, policy, read_until }: Fields): boolean {
  const timed = (list: unknown): boolean => Array.isArray(list) && list.every((one) => typeof one?.at === "number");
  return (
    typeof name === "string" &&
    typeof read_until === "number" &&
    timed(marks) &&
    (suspended_at === null || typeof suspended_at === "number") &&
    (turn === null || (isFields(turn) && timed(turn.pending))) &&
    (hook === null || isFields(hook)) &&
    (policy === null || (isFields(policy) && Array.isArray(policy.scripts) && typeof policy.threshold === "number"))
  );
}

export function freshGuard(name: string): Guard {
  return { name, ...CLOSED, alerted: false, hook: null, read_until: 0, policy: null };
}

export function readGuard(name: string): Guard {
  return readStored<Guard>(fileOf(name), isGuard) ?? freshGuard(name);
}

export function guardedNames(): string[] {
  const files = listFolder(ownPath("guard")).filter((file) => file.endsWith(".json"));
  return files.map((file) => file.slice(0, -".json".length)).filter(isName);
}

export async function updateGuard(name: string, change: (old: Guard) => Guard, dryRun = false): Promise<Guard> {
  if (dryRun) return change(readGuard(name));
  return withLock(`guard-${checkName(name)}`, () => {
    const old = readGuard(name);
    const next = change(old);
    if (JSON.stringify(next) !== JSON.stringify(old)) writeStored(fileOf(name), next);
    return next;
  });
}
