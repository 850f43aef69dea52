// The two things that are shown on a pane. Each is read back after it is written.
import type { Context } from "@drover/core/cli/command";
import { failure } from "@drover/core/cli/failure";
import type { Fields } from "@drover/core/cli/record";
import { forEachTarget } from "@drover/core/fleet/pipe";
import { findPlace, orOwnPane, type Place, placeFields } from "@drover/core/fleet/place";
import type { TargetChoice } from "@drover/core/fleet/target";
import type { Pane } from "@drover/core/herdr/types";

const SOURCE = "user:herdr-pm";

export async function forEachPane(
  context: Pick<Context, "operands" | "out"> & { flags: TargetChoice },
  act: (place: Place) => Promise<Fields>,
): Promise<void> {
  await forEachTarget(await orOwnPane(context), {
    async act({ target, fields }) {
      const place = await findPlace(target);
      // What was meant for an agent is not put on the shell that it left behind.
      if (place.absence && (target.process || target.name)) throw place.absence;
      Object.assign(fields, placeFields(place));
      return { ok: true, ...(await act(place)) };
    },
  });
}

function checkShown(pane: Pane, found: string | undefined, expected: string): void {
  if (found === expected) return;
  const message = `herdr took "${expected}", but ${pane.terminal_id} shows ${found ? `"${found}"` : "nothing"}`;
  throw failure("not_shown", message, { expected, found: found ?? null });
}

/**
 * The default sidebar draws the display name alone. The token `pm` is for a sidebar row that names it.
 * With no `ttl` the status stays until it is replaced.
 */
export async function setStatus(place: Place, text: string, ttl: number | null): Promise<void> {
  const report = { display_agent: text, tokens: { pm: text }, ttl_ms: ttl ?? undefined };
  const sentAt = performance.now();
  await place.herdr.call("pane.report_metadata", { pane_id: place.pane.pane_id, source: SOURCE, ...report });
  const now = await place.herdr.pane(place.pane.pane_id);
  const mayHaveExpired = ttl !== null && performance.now() - sentAt >= ttl;
  if (!mayHaveExpired) checkShown(now, now.display_agent, text);
}

/** Gives what the pane shows afterwards, which is another source's status or nothing. */
export async function clearStatus({ herdr, pane }: Place): Promise<string | null> {
  const report = { clear_display_agent: true, tokens: { pm: null } };
  await herdr.call("pane.report_metadata", { pane_id: pane.pane_id, source: SOURCE, ...report });
  return (await herdr.pane(pane.pane_id)).display_agent ?? null;
}

export async function setLabel(place: Place, label: string): Promise<void> {
  await place.herdr.call("pane.rename", { pane_id: place.pane.pane_id, label });
  const now = await place.herdr.pane(place.pane.pane_id);
  checkShown(now, now.label, label);
}
