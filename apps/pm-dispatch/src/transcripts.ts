import { TranscriptFollower } from "@drover/core/agents/transcript";
import { type Dispatch, journal } from "@drover/core/fleet/journal";
import { piTranscriptOf } from "@drover/core/fleet/pi-transcript";
import { findTranscript } from "@drover/core/fleet/transcripts";
import { environmentOf } from "@drover/core/proc/inspect";
import { type Proof, proofInTranscript, TELLING } from "./evidence";
import type { Sight } from "./pane";

/** The transcripts in which a dispatch can show up: the one at the time, and the agent's present one. */
export class Transcripts {
  private readonly followers = new Map<string, TranscriptFollower>();
  /** A follower gives each event once, so what it showed is remembered. */
  private seen: Proof | null = null;

  constructor(
    private readonly entry: Dispatch,
    private readonly text: string,
  ) {}

  get known(): boolean {
    return this.followers.size > 0;
  }

  proof({ proved }: Sight): Proof | null {
    const { transcript, session, backend, cwd, offset } = this.entry;
    const then = transcript ?? (session && !this.known ? findTranscript(backend, session, cwd) : null);
    const now = proved.conversation.transcript;
    const found =
      backend === "pi" && !then && !now && !this.known && this.isUnique()
        ? piTranscriptOf(this.entry, environmentOf(proved.process.pid) ?? process.env)
        : null;
    for (const path of [then, now, found]) {
      if (!path) continue;
      const follower =
        this.followers.get(path) ?? new TranscriptFollower(proved.agent, path, path === transcript ? offset : 0);
      this.followers.set(path, follower);
    }
    for (const follower of this.followers.values()) {
      do {
        const proof = proofInTranscript(follower.read(), this.text);
        if (proof && this.seen?.result !== "sent") this.seen = proof;
      } while (follower.behind);
    }
    return this.seen;
  }

  /** Words that were never sent before lead to the transcript of a pi that nothing else names. A mission's always do. */
  private isUnique(): boolean {
    const { key, digest, marker } = this.entry;
    if (marker !== null) return true;
    return this.text.length >= TELLING && !journal().some((other) => other.digest === digest && other.key !== key);
  }
}
