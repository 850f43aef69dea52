// The transcript of the conversation that an agent is in now.
import { statSync } from "node:fs";
import { basename } from "node:path";
import { eventsBackward, transcriptSize } from "@drover/core/agents/transcript";
import type { Agent, TranscriptEvent } from "@drover/core/agents/types";
import { MIB } from "@drover/core/cli/text";
import type { Proved } from "@drover/core/fleet/prove";
import { rolloutId } from "@drover/core/fleet/transcripts";
import { openFiles } from "@drover/core/proc/inspect";

export const SEARCHED: number = 32 * MIB;

function changedAt(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

/** At `/clear` Codex locks a new thread at once, but starts that thread's rollout only at the next prompt. */
export function hasLeft(rollout: string, open: string[]): boolean {
  const started = new Set(open.map(rolloutId));
  const locks = open.filter((path) => /\/thread-writer-locks\/[^/]+\.lock$/.test(path));
  return locks.some((lock) => !started.has(basename(lock, ".lock")) && changedAt(lock) > changedAt(rollout));
}

/** Null while nothing has been said in it, and where it is not known. */
export function liveTranscript({ agent, conversation: { transcript }, pids }: Proved): string | null {
  if (transcript === null || agent.backend !== "codex") return transcript;
  const open = pids.flatMap((pid) => openFiles(pid) ?? []);
  return hasLeft(transcript, open) ? null : transcript;
}

/** The end of a transcript, newest first. */
export function* recentEvents(agent: Agent, path: string | null): Generator<TranscriptEvent> {
  if (path !== null) yield* eventsBackward(agent, path, { from: Math.max(0, transcriptSize(path) - SEARCHED) });
}
