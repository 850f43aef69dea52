// What `boot` and `turn-end` do to a guard.
import { readName } from "@drover/core/fleet/names";
import { advance, advanceLate, type Event } from "./breaker";
import { death, isLive, missedEvents } from "./observe";
import type { Policy } from "./policy";
import type { Guard } from "./store";

export function caughtUp(guard: Guard, policy: Policy): Guard {
  const events = missedEvents(guard, readName(guard.name), policy);
  return { ...advanceLate(guard, events, policy), read_until: Math.max(guard.read_until, events.at(-1)?.at ?? 0) };
}

/** Settles the turn that the last life ended in. A live agent's turn is still running, and is left open. */
export function boot(old: Guard, policy: Policy): Guard {
  const at = Date.now();
  const guard = caughtUp(old, policy);
  if (isLive(readName(guard.name))) return guard;
  return { ...advance(guard, [death(guard, at)], policy), hook: null, read_until: at };
}

export interface Ending {
  restarted: boolean;
  "cut-short": boolean;
  "by-person": boolean;
  turn: string | undefined;
}

export function endTurn(old: Guard, ending: Ending, policy: Policy): Guard {
  const at = Date.now();
  const guard = caughtUp(old, policy);
  const running = guard.turn?.open === true;
  const origin = ending["by-person"] ? "person" : "automatic";
  const events: Event[] = running ? [] : [{ type: "prompt", origin, id: ending.turn, at }];
  if (ending.restarted) events.push({ type: "restart_done", at });
  if (ending["cut-short"]) events.push(death(advance(guard, events, policy), at));
  // A restart script speaks from inside a turn, whose real end is still to be heard.
  else if (!running || !ending.restarted) events.push({ type: "turn_end", finished: true, at });
  return advance(guard, events, policy);
}
