// Looking at the one agent, and writing to it. The pane is found anew for each look, and a write follows a look at once.

import type { Fields } from "@drover/core/cli/record";
import { withInputLock } from "@drover/core/fleet/locks";
import { type Look, look } from "@drover/core/fleet/look";
import { refuseIfPaused } from "@drover/core/fleet/pause";
import { agentFields, type Proved, prove } from "@drover/core/fleet/prove";
import type { Target } from "@drover/core/fleet/target";
import { herdrAt, isHerdrError } from "@drover/core/herdr/client";
import { ServerFault } from "@drover/core/herdr/transport";
import { sameProcess } from "@drover/core/proc/identity";

export interface Sight extends Look {
  proved: Proved;
  /** Finds this very process again. */
  target: Target;
}

export function stateFields({ proved, activity }: Sight): Fields {
  return { status: proved.pane.agent_status, activity };
}

/** What a record says of the agent. */
export function sightFields(sight: Sight): Fields {
  return { ...sight.target, resolved_by: sight.proved.resolvedBy, ...stateFields(sight) };
}

/** The very process, if it is still in the pane that it was in. Listing all panes costs the server time for each one. */
async function proveInPlace(target: Target): Promise<Proved | null> {
  if (!target.pane || !target.process) return null;
  const herdr = herdrAt(target.socket);
  try {
    await herdr.checkVersion();
    const proved = await prove(target, [await herdr.pane(target.pane)]);
    return sameProcess(proved.process, target.process) ? proved : null;
  } catch (error) {
    if (error instanceof ServerFault) throw error;
    return null;
  }
}

const MOVES = 3;

export async function observe(target: Target): Promise<Sight> {
  for (let tries = 1; ; tries++) {
    const proved = (await proveInPlace(target)) ?? (await prove(target));
    try {
      return { ...(await look(proved)), proved, target: agentFields(proved) };
    } catch (error) {
      if (!isHerdrError(error, "pane_not_found") || tries === MOVES) throw error;
    }
  }
}

/** Looks again at the same process. No successor will do, since what was seen of this one says nothing of it. */
export function observeAgain({ target }: Sight): Promise<Sight> {
  const { socket, term, pane, process } = target;
  return observe({ socket, term, pane, process });
}

/** With `text`, a bracketed paste and then the keys, in one write. */
export async function press({ proved }: Sight, keys: string[], text?: string): Promise<void> {
  refuseIfPaused();
  await proved.herdr.call("pane.send_input", { pane_id: proved.pane.pane_id, text, keys });
}

/** Keeps every other dispatcher away from this agent. */
export function exclusively<T>({ proved }: Sight, work: () => Promise<T>): Promise<T> {
  return withInputLock([proved.process], work);
}
