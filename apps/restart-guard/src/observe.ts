// What the transcript, the journal and the process table tell of an agent's turns.
import { agentFor } from "@drover/core/agents/registry";
import { eventsBackward, transcriptSize } from "@drover/core/agents/transcript";
import type { Backend, TranscriptEvent } from "@drover/core/agents/types";
import { errorMessage } from "@drover/core/cli/failure";
import { log } from "@drover/core/cli/log";
import { commandLine } from "@drover/core/cli/quote";
import { isFields, textOrNull } from "@drover/core/cli/record";
import { MIB } from "@drover/core/cli/text";
import { journal, promptDigest } from "@drover/core/fleet/journal";
import { hasBeen, type NamedAgent, readName, recordedNames } from "@drover/core/fleet/names";
import { findNamedTranscript } from "@drover/core/fleet/transcripts";
import { liveness, statProcess } from "@drover/core/proc/identity";
import { advanceLate, type Event, restartedSince, type Turn } from "./breaker";
import { runsScript } from "./match/runs";
import { type Policy, policyFor } from "./policy";
import { type Guard, guardedNames, readGuard } from "./store";

const MAX_TAIL = 8 * MIB;

type Timed = TranscriptEvent & { at: number };

function eventsAfter(backend: Backend, path: string, time: number): Timed[] {
  const agent = agentFor(backend);
  if (!agent) return [];
  const events: Timed[] = [];
  const from = Math.max(0, transcriptSize(path) - MAX_TAIL);
  for (const event of eventsBackward(agent, path, { from })) {
    const at = Date.parse(event.time ?? "");
    if (at <= time) break;
    if (!Number.isNaN(at)) events.push({ ...event, at });
  }
  return events.reverse();
}

/** Whether the input of a tool call is a shell command that runs the restart script. */
export function startsRestart(input: unknown, { scripts }: Policy): boolean {
  const command = isFields(input) ? (input.command ?? input.cmd) : null;
  const line = Array.isArray(command) ? commandLine(...command.map(String)) : textOrNull(command);
  return line !== null && runsScript(line, scripts);
}

/** Typed and sent prompts look alike to the agent. Only the journal tells ours apart. */
export function originOf(name: string, prompt: string, policy: Policy): Turn["origin"] {
  if (prompt.trimStart().startsWith("<task-notification>")) return "task";
  if (!policy.onlyAutomatic) return "person";
  const digest = promptDigest(prompt);
  const alike = journal().filter((entry) => entry.digest === digest && entry.state !== "unsent");
  const named = alike.length > 0 ? readName(name) : null;
  return alike.some((entry) => entry.name === name || (named && hasBeen(named, entry.process)))
    ? "automatic"
    : "person";
}

/** A hook is told neither that a schedule prompted the turn, nor that Esc ended it. The transcript has both. */
export function unheardEvents({ turn, hook }: Guard): Event[] {
  if (!turn?.open || !hook?.transcript) return [];
  // Claude Code stamps a prompt a moment before its hook runs.
  const events = eventsAfter("claude", hook.transcript, turn.began - 10_000);
  const end = events.findLast(({ type, at }) => type === "turn_end" && at > turn.began);
  const prompt = events.findLast(({ type, at }) => type === "prompt" && (!end || at <= end.at));
  const unheard: Event[] = [];
  if (prompt?.type === "prompt" && prompt.origin === "scheduled") {
    unheard.push({ type: "origin", origin: "automatic", at: prompt.at });
  }
  // The end of an earlier turn can be written late, but it has no `stop`: that one was heard.
  if (end?.type === "turn_end" && end.stop) unheard.push({ type: "turn_end", finished: false, at: end.at });
  return unheard;
}

function replayed(name: string, event: Timed, policy: Policy): Event | [] {
  const { at } = event;
  switch (event.type) {
    case "prompt": {
      const known = ({ scheduled: "automatic", task: "task", human: null } as const)[event.origin];
      return { type: "prompt", origin: known ?? originOf(name, event.text, policy), at };
    }
    case "tool_call":
      return startsRestart(event.input, policy) ? { type: "restart_begun", call: event.id, at } : [];
    case "tool_result":
      return { type: event.error ? "restart_failed" : "restart_done", call: event.id, at };
    case "turn_end":
      return { type: "turn_end", finished: event.stop === null, at };
    default:
      return [];
  }
}

/**
 * pi records the loss of its terminal exactly as it records Esc: the running command fails, and the turn is aborted.
 * So such an ending is believed only once something follows it.
 */
function withoutLastAbort(events: Timed[]): Timed[] {
  const last = events.findLastIndex(
    (event) => event.type !== "turn_end" && !(event.type === "tool_result" && event.error),
  );
  const aborted = events
    .slice(last + 1)
    .some((event) => event.type === "turn_end" && event.stop?.cause === "interrupted");
  return aborted ? events.slice(0, last + 1) : events;
}

/** What has happened that the guard was not told of. For an agent with no hook, that is every turn. */
export function missedEvents(guard: Guard, named: NamedAgent | null, policy: Policy): Event[] {
  if (guard.hook) return unheardEvents(guard);
  if (!named?.session) return [];
  const path = findNamedTranscript(named.backend, named.session, named);
  const recorded = path ? eventsAfter(named.backend, path, guard.read_until) : [];
  const events = named.backend === "pi" ? withoutLastAbort(recorded) : recorded;
  return events.flatMap((event) => replayed(guard.name, event, policy));
}

/** An agent outlives its server by a moment, but its terminal is gone at once. */
export function isLive(named: NamedAgent | null): boolean {
  if (!named?.process || liveness(named.process) !== "alive") return false;
  return (statProcess(named.process.pid)?.foreground ?? 0) > 0;
}

/** Agents boot in any order, so the other's transcript may not have been counted yet. */
function isToBlame(name: string, since: number): boolean {
  try {
    const guard = readGuard(name);
    const policy = policyFor(guard, {});
    const recent = { ...guard, read_until: Math.max(guard.read_until, since) };
    return restartedSince(advanceLate(guard, missedEvents(recent, readName(name), policy), policy), since);
  } catch (error) {
    log.warn(errorMessage(error));
    return false;
  }
}

/**
 * The end of the agent's process. A turn is not to blame if another agent has started a restart since the resume: a
 * restart takes time, so it may have begun before the turn did.
 */
export function death({ name, turn, died_at }: Guard, at: number): Event {
  if (!turn?.open || !turn.resumed) return { type: "death", excused: false, at };
  const others = [...new Set([...guardedNames(), ...recordedNames()])].filter((other) => other !== name);
  const excused = others.some((other) => isToBlame(other, died_at ?? turn.began));
  return { type: "death", excused, at };
}
