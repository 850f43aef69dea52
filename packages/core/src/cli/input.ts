// Records from a pipe, each as soon as it is whole: JSON Lines, pretty-printed JSON, or an array of either.
import { Exit, errorMessage, Failure, usageError } from "./failure";
import type { Fields } from "./record";
import { isTerminal } from "./terminal";
import { badEncoding, encodingOf, MIB, stdinChunks, strictDecoder, tooLarge } from "./text";

export const MAX_RECORD: number = 4 * MIB;

export function badRecord(message: string): Failure {
  return new Failure(Exit.usage, "bad_record", message);
}

/** Finds where each top-level object ends. */
export class RecordSplitter {
  private pending = "";
  private depth = 0;
  private inString = false;
  private escaped = false;
  private line = 1;
  private startLine = 1;

  *push(text: string): Generator<Fields> {
    let from = 0;
    for (let at = 0; at < text.length; at++) {
      const char = text.charAt(at);
      if (char === "\n") this.line++;
      if (this.depth === 0) {
        if (/[\s,[\]]/.test(char)) continue;
        if (char !== "{") throw badRecord(`Line ${this.line} of stdin is not a JSON record`);
        from = at;
        this.startLine = this.line;
      }
      if (this.closes(char)) yield this.parse(text.slice(from, at + 1));
    }
    if (this.depth > 0) this.pending += text.slice(from);
    this.checkSize(this.pending);
  }

  end(): void {
    if (this.depth > 0) throw badRecord(`The record at line ${this.startLine} of stdin is cut short`);
  }

  private checkSize(text: string): void {
    if (text.length > MAX_RECORD) throw tooLarge(`The record at line ${this.startLine} of stdin`, MAX_RECORD);
  }

  private closes(char: string): boolean {
    if (this.escaped) this.escaped = false;
    else if (this.inString && char === "\\") this.escaped = true;
    else if (char === '"') this.inString = !this.inString;
    else if (!this.inString && char === "{") this.depth++;
    else if (!this.inString && char === "}") return --this.depth === 0;
    return false;
  }

  private parse(last: string): Fields {
    const text = this.pending + last;
    this.pending = "";
    this.checkSize(text);
    try {
      return JSON.parse(text) as Fields;
    } catch (error) {
      throw badRecord(`The record at line ${this.startLine} of stdin is not JSON (${errorMessage(error)})`);
    }
  }
}

export async function* parseRecords(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Fields> {
  const splitter = new RecordSplitter();
  let decoder: TextDecoder | undefined;
  let head = Buffer.alloc(0);
  const decode = (bytes: Uint8Array, stream: boolean): string => {
    decoder ??= strictDecoder(encodingOf(bytes));
    try {
      return decoder.decode(bytes, { stream });
    } catch {
      throw badEncoding("Stdin");
    }
  };
  for await (const chunk of chunks) {
    head = Buffer.concat([head, chunk]);
    // Two bytes tell the encoding.
    if (!decoder && head.length < 2) continue;
    yield* splitter.push(decode(head, true));
    head = Buffer.alloc(0);
  }
  yield* splitter.push(decode(head, false));
  splitter.end();
}

/** The records on stdin, for the operand `-`. */
export function readRecords(): AsyncGenerator<Fields> {
  if (isTerminal(0)) throw usageError("- takes records from a pipe, but stdin is a terminal");
  return parseRecords(stdinChunks());
}
