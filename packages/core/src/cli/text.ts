// Text as people save it: UTF-8 or UTF-16, with or without a byte-order mark, with any line ends.
import { closeSync, openSync, readSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { Exit, errorCode, errorMessage, Failure, failure, usageError } from "./failure";
import { isTerminal } from "./terminal";

export const KIB = 1024;
export const MIB: number = 1024 * KIB;

export type Encoding = "utf-8" | "utf-16le" | "utf-16be";

/** By the byte-order mark, or else by the zero byte that UTF-16 puts beside a first ASCII character. */
export function encodingOf(bytes: Uint8Array): Encoding {
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return "utf-16be";
  return "utf-8";
}

export function strictDecoder(encoding: Encoding): TextDecoder {
  return new TextDecoder(encoding as Bun.Encoding, { fatal: true });
}

export function badEncoding(what: string): Failure {
  return new Failure(Exit.usage, "bad_encoding", `${what} is not UTF-8 or UTF-16 text. Save it as UTF-8`);
}

export function tooLarge(what: string, limit: number): Failure {
  const size = limit >= MIB ? `${limit / MIB} MiB` : `${limit / KIB} KiB`;
  return new Failure(Exit.usage, "too_large", `${what} is over the limit of ${size}`);
}

/** The text with `\n` line ends and no byte-order mark. `what` names the input in an error. */
export function decodeText(bytes: Uint8Array, what: string): string {
  let text: string;
  try {
    text = strictDecoder(encodingOf(bytes)).decode(bytes);
  } catch {
    throw badEncoding(what);
  }
  if (text.includes("\0")) throw badEncoding(what);
  return text.replace(/\r\n?/g, "\n");
}

/** Reads a file, or a pipe given by its path, and stops as soon as it is past the limit. */
export function readBytes(path: string, limit: number): Buffer {
  const chunks: Buffer[] = [];
  let fd: number | undefined;
  try {
    fd = openSync(path, "r");
    for (let size = 0; size <= limit; ) {
      const chunk = Buffer.allocUnsafe(64 * KIB);
      const count = readSync(fd, chunk);
      if (count === 0) return Buffer.concat(chunks);
      chunks.push(chunk.subarray(0, count));
      size += count;
    }
  } catch (error) {
    if (errorCode(error) === "ENOENT") throw failure("file_not_found", `There is no file ${path}`);
    throw failure("file_unreadable", `Cannot read ${path} (${errorMessage(error)})`);
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
  throw tooLarge(path, limit);
}

export function readTextFile(path: string, limit: number): string {
  return decodeText(readBytes(path, limit), path);
}

let stdinTaken = false;

/** Stdin, which only one reader can have. */
export function stdinChunks(): AsyncIterable<Uint8Array> {
  if (stdinTaken) throw usageError("Stdin is asked for twice. It can bring the targets or the text, not both");
  stdinTaken = true;
  return Bun.stdin.stream();
}

export async function readStdin(limit: number): Promise<string> {
  if (isTerminal(0)) throw usageError("- reads a pipe or a file, but stdin is a terminal");
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stdinChunks()) {
    size += chunk.length;
    if (size > limit) throw tooLarge("Stdin", limit);
    chunks.push(chunk);
  }
  return decodeText(Buffer.concat(chunks), "Stdin");
}

export function home(): string {
  return process.env.HOME || homedir();
}

/** An absolute path, with a leading `~` expanded: launchd plists and JSON records do not do that. */
export function absolutePath(path: string): string {
  return resolve(path === "~" || path.startsWith("~/") ? join(home(), path.slice(1)) : path);
}
