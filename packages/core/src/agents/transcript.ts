// Readers of a transcript file whose time and memory do not depend on its size.

import { closeSync, constants, fstatSync, openSync, readSync, statSync } from "node:fs";
import type { Agent, TranscriptEvent } from "./types";

const CHUNK_BYTES = 64 * 1024;
/** A longer line, such as one that holds an image, is skipped. */
export const MAX_LINE_BYTES = 8 * 1024 * 1024;
/** A follower that is further behind than this catches up over several reads. */
const MAX_READ_BYTES = 4 * 1024 * 1024;
const NEWLINE = 0x0a;

/** The file's size, or 0 while there is no such file. */
export function transcriptSize(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

function open(path: string): number | null {
  try {
    return openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  } catch (error) {
    if ((error as { code?: string }).code === "ENOENT") return null;
    throw error;
  }
}

function readAt(file: number, from: number, to: number, buffer: Buffer = Buffer.allocUnsafe(to - from)): Buffer {
  return buffer.subarray(0, readSync(file, buffer, 0, to - from, from));
}

/** The events of the line at `from`..`to`, taken from `chunk` (read at `chunkAt`) when it lies within it. */
function lineEvents(
  agent: Agent,
  file: number,
  from: number,
  to: number,
  chunk: Buffer,
  chunkAt: number,
): TranscriptEvent[] {
  if (to === from || to - from > MAX_LINE_BYTES) return [];
  const within = from >= chunkAt && to <= chunkAt + chunk.length;
  const line = within ? chunk.toString("utf8", from - chunkAt, to - chunkAt) : readAt(file, from, to).toString();
  let record: unknown;
  try {
    record = JSON.parse(line);
  } catch {
    return [];
  }
  return agent.readRecord(record);
}

/** Newest first, read only as far as the caller goes, and only between the byte offsets `from` and `to`. */
export function* eventsBackward(
  agent: Agent,
  path: string,
  { from = 0, to = Number.POSITIVE_INFINITY }: { from?: number; to?: number } = {},
): Generator<TranscriptEvent> {
  const file = open(path);
  if (file === null) return;
  try {
    const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    let lineEnd = Math.min(to, fstatSync(file).size);
    for (let end = lineEnd; end > from; end -= CHUNK_BYTES) {
      const start = Math.max(from, end - CHUNK_BYTES);
      const chunk = readAt(file, start, end, buffer);
      for (let at = chunk.length; at >= 0; ) {
        at = at === 0 ? -1 : chunk.lastIndexOf(NEWLINE, at - 1);
        if (at < 0 && start > from) break;
        yield* lineEvents(agent, file, start + at + 1, lineEnd, chunk, start).reverse();
        lineEnd = start + at;
      }
    }
  } finally {
    closeSync(file);
  }
}

/** Gives the events of the whole lines that were added since the last read. */
export class TranscriptFollower {
  /** How far the file has been searched for the end of the line at `offset`. */
  private scanned: number;

  constructor(
    private readonly agent: Agent,
    readonly path: string,
    /** Where the next unread line starts. */
    public offset = 0,
  ) {
    this.scanned = offset;
  }

  /** Whether the file holds bytes that no read has looked at. */
  get behind(): boolean {
    return this.size() !== this.scanned;
  }

  read(): TranscriptEvent[] {
    const size = this.size();
    if (size < this.scanned) this.offset = this.scanned = 0;
    const file = size === this.scanned ? null : open(this.path);
    if (file === null) return [];
    try {
      return this.readTo(file, Math.min(size, this.scanned + MAX_READ_BYTES));
    } finally {
      closeSync(file);
    }
  }

  private size(): number {
    return statSync(this.path, { throwIfNoEntry: false })?.size ?? this.scanned;
  }

  private readTo(file: number, end: number): TranscriptEvent[] {
    const events: TranscriptEvent[] = [];
    for (let start = this.scanned; start < end; start += CHUNK_BYTES) {
      const chunk = readAt(file, start, Math.min(end, start + CHUNK_BYTES));
      for (let at = chunk.indexOf(NEWLINE); at >= 0; at = chunk.indexOf(NEWLINE, at + 1)) {
        events.push(...lineEvents(this.agent, file, this.offset, start + at, chunk, start));
        this.offset = start + at + 1;
      }
    }
    this.scanned = end;
    return events;
  }
}
