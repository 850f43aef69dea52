// An append-only file of JSON lines. Each line adds its fields to the entry with its `key`.
import * as fs from "node:fs";
import { dirname } from "node:path";
import { failure } from "../cli/failure";
import { log } from "../cli/log";
import type { Fields } from "../cli/record";
import {
  asidePath,
  checkVersion,
  FORMAT_VERSION,
  makeFolder,
  parseObject,
  unlessMissing,
  writeAtomic,
  writeFully,
} from "./files";
import { withLock } from "./lock";

export interface LedgerRules<T> {
  lock: string;
  isEntry(fields: Fields): boolean;
  /** Past this size the file is written anew, with only the entries that `keep` returns. */
  maxBytes: number;
  keep(entries: T[]): T[];
}

function toLine(fields: object): string {
  return `${JSON.stringify({ v: FORMAT_VERSION, ...fields })}\n`;
}

export class Ledger<T extends { key: string }> {
  private byKey = new Map<string, Fields>();
  /** Which file has been read, and up to the end of which line. */
  private file = "";
  private offset = 0;
  private damaged = 0;
  private warned = false;

  constructor(
    readonly path: string,
    private readonly rules: LedgerRules<T>,
  ) {}

  /** Oldest first. Only lines that are new since the last call are read. */
  entries(): T[] {
    this.refresh();
    if (this.damaged > 0 && !this.warned) log.warn(`${this.path} has ${this.damaged} damaged lines, which are skipped`);
    this.warned ||= this.damaged > 0;
    return this.whole();
  }

  /** Adds an entry, or fields to one. It is on disk when this returns; with `durable`, also after a power cut. */
  append(fields: Partial<T> & { key: string }, durable = false): Promise<void> {
    return withLock(this.rules.lock, () => {
      this.refresh();
      if (this.damaged > 0) throw this.salvage();
      if (this.offset > this.rules.maxBytes) this.rewrite(this.rules.keep(this.whole()));
      makeFolder(dirname(this.path));
      const fd = fs.openSync(this.path, "a", 0o600);
      try {
        // A last line with no end is a write that a kill or a full disk cut short, and that nobody relied on.
        if (fs.fstatSync(fd).size > this.offset) fs.ftruncateSync(fd, this.offset);
        writeFully(fd, toLine(fields), this.path, durable);
      } finally {
        fs.closeSync(fd);
      }
    });
  }

  private whole(): T[] {
    return [...this.byKey.values()].filter(this.rules.isEntry) as T[];
  }

  private rewrite(entries: T[]): void {
    writeAtomic(this.path, entries.map(toLine).join(""));
    this.refresh();
  }

  /** The write fails once, because what the damaged lines said may have been a reason not to make it. */
  private salvage(): Error {
    const aside = asidePath(this.path);
    const message = `${this.path} had ${this.damaged} damaged lines. It is kept as ${aside}, and its other lines are still in use`;
    fs.linkSync(this.path, aside);
    try {
      this.rewrite(this.whole());
    } catch (error) {
      // The file is as it was, and each try on a full disk would leave one more name for it.
      fs.rmSync(aside);
      throw error;
    }
    return failure("state_damaged", message, { set_aside: aside });
  }

  private refresh(): void {
    const fd = unlessMissing(() => fs.openSync(this.path, "r"));
    if (fd === null) {
      this.reset("");
      return;
    }
    try {
      const { ino, birthtimeMs, size } = fs.fstatSync(fd);
      const file = `${ino}/${birthtimeMs}`;
      if (file !== this.file || size < this.offset) this.reset(file);
      const bytes = Buffer.allocUnsafe(size - this.offset);
      const fresh = bytes.subarray(0, fs.readSync(fd, bytes, 0, bytes.length, this.offset));
      const end = fresh.lastIndexOf(10) + 1;
      for (const line of fresh.toString("utf8", 0, end).split("\n")) if (line.trim()) this.apply(line);
      this.offset += end;
      const unfinished = fresh.toString("utf8", end, end + 5);
      if (!'{"v":'.startsWith(unfinished)) this.damaged ||= 1;
    } finally {
      fs.closeSync(fd);
    }
  }

  private reset(file: string): void {
    this.byKey = new Map();
    this.file = file;
    this.offset = 0;
    this.damaged = 0;
  }

  private apply(line: string): void {
    const fields = parseObject(line);
    checkVersion(fields, this.path);
    if (fields?.v !== FORMAT_VERSION || typeof fields.key !== "string") this.damaged++;
    else this.byKey.set(fields.key, { ...this.byKey.get(fields.key), ...fields });
  }
}
