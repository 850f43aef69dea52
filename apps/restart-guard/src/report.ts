// The record of a guard, and the one alert of a suspension.
import { formatDuration } from "@drover/core/cli/duration";
import { errorMessage } from "@drover/core/cli/failure";
import { log } from "@drover/core/cli/log";
import { commandLine } from "@drover/core/cli/quote";
import type { Fields } from "@drover/core/cli/record";
import { NAME_VARIABLE, readName } from "@drover/core/fleet/names";
import { herdrAt } from "@drover/core/herdr/client";
import { findSocket } from "@drover/core/herdr/socket";
import { run } from "@drover/core/proc/run";
import { withLock } from "@drover/core/store/lock";
import { standingMarks } from "./breaker";
import type { Policy } from "./policy";
import { type Guard, readGuard, updateGuard } from "./store";

const ALERT_TIMEOUT = 10_000;

export interface GuardFields extends Fields {
  suspended: boolean;
  message: string;
}

export function guardFields(guard: Guard, policy: Policy): GuardFields {
  const { name, suspended_at } = guard;
  const { threshold } = policy;
  const suspended = suspended_at !== null;
  const marks = standingMarks(guard, Date.now(), policy);
  const span = formatDuration(Math.ceil(((marks.at(-1)?.at ?? 0) - (marks[0]?.at ?? 0)) / 1000) * 1000);
  return {
    name,
    suspended,
    suspended_at: suspended ? new Date(suspended_at).toISOString() : null,
    count: marks.length,
    threshold,
    marks: marks.map(({ at, cause }) => ({ at: new Date(at).toISOString(), cause })),
    message: suspended
      ? `${name} is suspended: ${marks.length} of its turns led to a restart within ${span}`
      : `${name} has ${marks.length} of ${threshold} marks`,
    hint: suspended ? commandLine("restart-guard", "reset", name) : undefined,
  };
}

async function runOnTrip(command: string, name: string, fields: GuardFields): Promise<void> {
  const { status, stderr, timedOut } = await run(["/bin/sh", "-c", command], {
    env: { ...process.env, [NAME_VARIABLE]: name },
    stdin: `${JSON.stringify({ ok: true, kind: "guard", ...fields })}\n`,
    timeout: ALERT_TIMEOUT,
    group: true,
  });
  if (status === 0) return;
  log.warn(`The --on-trip command ${timedOut ? "timed out" : `failed with status ${status}`}. ${stderr}`.trim());
  await toast(name, fields);
}

async function toast(name: string, { message, hint }: GuardFields): Promise<void> {
  const herdr = herdrAt(readName(name)?.socket ?? findSocket());
  const notice = {
    title: `${name} is suspended`,
    body: `${message}. To allow it again, run ${hint}`,
    sound: "request",
  };
  const { shown, reason } = await herdr.call("notification.show", notice, { timeout: 3000 });
  if (shown !== true) log.warn(`herdr did not show the alert (${reason}). --on-trip alerts another way`);
}

/** The restart has often taken the server away just now, so an alert that reached nobody is left to the next call. */
export async function alertOnce(guard: Guard, policy: Policy): Promise<void> {
  const { name } = guard;
  const isDue = ({ suspended_at, alerted }: Guard): boolean => suspended_at !== null && !alerted;
  if (!isDue(guard)) return;
  const alert = async (): Promise<void> => {
    if (!isDue(readGuard(name))) return;
    const fields = guardFields(guard, policy);
    await (policy.onTrip ? runOnTrip(policy.onTrip, name, fields) : toast(name, fields));
    await updateGuard(name, (old) => ({ ...old, alerted: old.suspended_at !== null }));
  };
  await withLock(`alert-${name}`, alert, 2 * ALERT_TIMEOUT).catch((error) =>
    log.warn(`The alert for ${name} is put off: ${errorMessage(error)}`),
  );
}
