// A wait's verdict as the fields of a record, and as words for a person.
import type { Stop } from "@drover/core/agents/types";
import { unwrappedText } from "@drover/core/agents/wrap";
import { formatDuration } from "@drover/core/cli/duration";
import { Exit, Failure } from "@drover/core/cli/failure";
import { commandLine } from "@drover/core/cli/quote";
import type { Fields, ResultRecord } from "@drover/core/cli/record";
import { indent, paint } from "@drover/core/cli/terminal";
import { blockedFields } from "@drover/core/fleet/blocked";
import { plainScreen } from "@drover/core/fleet/look";
import { agentFields } from "@drover/core/fleet/prove";
import { listHint, targetLabel, targetWords } from "@drover/core/fleet/target";
import { ServerFault } from "@drover/core/herdr/transport";
import type { Found, Verdict, Wait } from "./wait";

export type Outcome = { ok: boolean } & Fields;

const TAIL_LINES = 15;

const CAUSES: Record<Stop["cause"], string> = {
  usage_limit: "a usage limit",
  api_error: "an API error",
  interrupted: "an interrupt",
  not_logged_in: "a missing login",
  hook: "a hook's stop",
};

/** The agent and its mission, as far as they are known. */
export function identityFields({ met, tracker, goal }: Wait): Fields {
  const { expectSession: _, ...witnesses } = tracker.target;
  const agent = met ? { ...agentFields(met), resolved_by: met.resolvedBy } : witnesses;
  const marker = typeof goal.done === "string" ? { marker: goal.done, fail_marker: goal.failed } : {};
  return { ...agent, ...(goal.mission && { file: goal.mission.file }), ...marker };
}

/** What the agent is doing, in a few words. */
export function stateOf({ tracker, observer }: Wait): string {
  const { proved, absence } = tracker;
  if (absence?.reason === "server_down") return "its server is down";
  if (!proved) return absence instanceof ServerFault ? "its server gives no usable answer" : "not found in any pane";
  const [tool] = observer.openTools();
  const activity = observer.look?.activity ?? "unreadable";
  if (activity === "blocked") return "at a dialog";
  if (tool || activity === "working") return tool ? `running ${tool}` : "working";
  const background = observer.background(proved).join(", ");
  const state = activity === "idle" ? "at rest" : "quiet, with a screen that cannot be read";
  return background ? `${state}, with ${background} in the background` : state;
}

function lastReply({ story, observer }: Wait): string | null {
  const screen = observer.look?.screen;
  const last = screen?.messages.findLast(({ role }) => role === "assistant" || role === "user");
  if (story.events > 0 || !screen || last?.role !== "assistant") return story.reply;
  return unwrappedText(last.rows, screen.width);
}

function finished(found: Found, label: string, screen: Fields): Outcome {
  const { result, line, via } = found;
  const fields = { result, answer: via === "journal" ? null : found.answer, matched_line: line, via };
  if (result === "marker") return { ok: true, ...fields, status: screen.status };
  return new Failure(Exit.gaveUp, "gave_up", `${label} gave the mission up`, { ...fields, ...screen }).fields();
}

/** `again` holds the flags that a hint needs to carry this wait on. */
export function outcomeOf(wait: Wait, verdict: Verdict, again: string[], timeout: number): Outcome {
  const { tracker, observer, goal, story } = wait;
  const { target, proved, absence } = tracker;
  const label = targetLabel(target);
  const shown = proved && observer.look ? plainScreen(observer.look.ansi) : "";
  const tail = shown === "" ? [] : shown.split("\n").slice(-TAIL_LINES);
  const seen = { status: proved?.pane.agent_status ?? null, tail };
  if (typeof verdict === "object") return finished(verdict, label, seen);

  const words = targetWords(target);
  const marker = typeof goal.done === "string" ? ["--marker", goal.done] : [];
  const waitOn = commandLine("pm-await", ...words, ...marker, ...again);
  const read = commandLine("pm-inspect", "read", ...words);
  const background = proved ? observer.background(proved) : [];
  const fail = (status: number, reason: string, message: string, evidence: Fields): Outcome =>
    new Failure(status, reason, message, { ...evidence, ...seen }).fields();

  switch (verdict) {
    case "blocked": {
      const evidence = blockedFields(target, observer.look?.screen.dialog ?? null, shown);
      return fail(Exit.blocked, "agent_blocked", `${label} waits for an answer`, evidence);
    }
    case "idle_no_marker": {
      const stop = story.stop ?? observer.look?.screen.stop ?? null;
      const message = [
        `${label} is at rest ${goal.done === null ? "and has no mission in the journal" : "without its marker"}`,
        stop && `after ${CAUSES[stop.cause]}${stop.detail && ` (${stop.detail})`}`,
        background.length > 0 && `with ${background.join(", ")} still running`,
      ];
      const cause = { cause: stop?.cause ?? null, detail: stop?.detail ?? null };
      const evidence = { result: verdict, answer: lastReply(wait), ...cause, background, hint: read };
      return fail(Exit.idle, verdict, message.filter(Boolean).join(", "), evidence);
    }
    case "timeout": {
      const message = `${label} has not finished after ${formatDuration(timeout)}: ${stateOf(wait)}`;
      const cause = proved ? null : (absence?.reason ?? null);
      return fail(Exit.timeout, verdict, message, { result: verdict, cause, background, hint: waitOn });
    }
    case "unreadable": {
      const message = `${label} has gone quiet, but its screen cannot be read, so it may or may not have finished`;
      return fail(Exit.unknown, "screen_unreadable", message, { result: "unknown", hint: read });
    }
    case "unproved": {
      const message = `Cannot prove where ${label} is. ${absence?.message}`;
      return fail(Exit.unknown, "target_unproved", message, { result: "unknown", hint: listHint(target) });
    }
    case "gone": {
      const hint = target.name ? commandLine("agent-spawn", "--resume", target.name) : listHint(target);
      const reason = absence?.reason === "no_agent" ? "no_agent" : "target_gone";
      const message = absence?.message ?? `${label} is gone`;
      return fail(Exit.gone, reason, message, { result: verdict, answer: story.reply, hint });
    }
    case "server_fault":
      return fail(Exit.failed, absence?.reason ?? verdict, absence?.message ?? verdict, { hint: waitOn });
  }
}

/** An ending with an answer shows it. Any other failure is drawn as every binary draws one. */
export function render(record: ResultRecord): string | undefined {
  const { result, answer, name, term, hint } = record;
  if (result !== "marker" && result !== "gave_up" && result !== "idle_no_marker") return undefined;
  const seconds = formatDuration(Math.round(Number(record.waited_ms) / 1000) * 1000);
  const title = record.ok
    ? paint("green", `${name ?? term} finished after ${seconds}`)
    : paint("red", `${record.message}`);
  return [title, typeof answer === "string" && indent(answer), hint && `Next: ${hint}`].filter(Boolean).join("\n");
}
