// A session's folder of evidence. All that enters it is masked.
import { closeSync, fstatSync, mkdirSync, openSync, readFileSync, readSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { errorCode, errorMessage } from "@drover/core/cli/failure";
import { log } from "@drover/core/cli/log";
import type { Fields } from "@drover/core/cli/record";
import { MIB } from "@drover/core/cli/text";
import { liveness } from "@drover/core/proc/identity";
import { environmentOf } from "@drover/core/proc/inspect";
import { FORMAT_VERSION, listFolder, makeFolder, parseObject, unlessMissing } from "@drover/core/store/files";
import { Masker } from "./mask";
import { scratchOf, type Throwaway } from "./registry";

/** The file, in the session's own folder, that takes the server's stdout and stderr. */
export const SERVER_OUTPUT = "server-output.log";

/** How much of the end of an output or a log is kept. */
export const KEPT_BYTES: number = MIB;

/** The text of an ending. The line that the cut fell in goes too, since it may hold half a secret. */
export function ending(bytes: Buffer, wasCut: boolean): string {
  if (!wasCut) return bytes.toString();
  const lineEnd = bytes.indexOf(10);
  return `[earlier output is left out]\n${lineEnd < 0 ? "" : bytes.subarray(lineEnd + 1).toString()}`;
}

function endOfFile(path: string): string {
  const fd = openSync(path, "r");
  try {
    const { size } = fstatSync(fd);
    const bytes = Buffer.alloc(Math.min(size, KEPT_BYTES));
    return ending(bytes.subarray(0, readSync(fd, bytes, 0, bytes.length, size - bytes.length)), size > KEPT_BYTES);
  } finally {
    closeSync(fd);
  }
}

/** Evidence that cannot be written must never stand between a session and its cleanup. */
export async function tolerating(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    log.warn(`The evidence is incomplete: ${errorMessage(error)}`);
  }
}

export class Evidence {
  private readonly masker: Masker;

  constructor(readonly session: Throwaway) {
    // The shell that started the server may have held secrets that this one lacks.
    const inherited = session.server && liveness(session.server) === "alive" ? environmentOf(session.server.pid) : null;
    this.masker = new Masker({ ...process.env, ...inherited, ...session.env });
  }

  path(file: string): string {
    return join(this.session.evidence, file);
  }

  /** /var/tmp is shared, so a folder that is already there is not trusted. */
  create(): void {
    mkdirSync(dirname(this.session.evidence), { recursive: true });
    mkdirSync(this.session.evidence, { mode: 0o700 });
  }

  text(file: string, text: string): void {
    this.write(file, this.masker.text(text));
  }

  data(file: string, record: object): void {
    this.write(file, `${JSON.stringify(this.masker.data({ v: FORMAT_VERSION, ...record }), null, 2)}\n`);
  }

  read(file: string): string {
    return unlessMissing(() => readFileSync(this.path(file), "utf8")) ?? "";
  }

  readData<T = Fields>(file: string): T | null {
    return parseObject(this.read(file)) as T | null;
  }

  /** Makes the next numbered folder. Two processes never get the same one. */
  next(parent: "commands" | "snapshots"): string {
    makeFolder(this.path(parent));
    for (let number = this.numbered(parent).length + 1; ; number++) {
      const folder = join(parent, String(number).padStart(3, "0"));
      try {
        mkdirSync(this.path(folder), { mode: 0o700 });
        return folder;
      } catch (error) {
        if (errorCode(error) !== "EEXIST") throw error;
      }
    }
  }

  numbered(parent: "commands" | "snapshots"): string[] {
    const numbers = listFolder(this.path(parent)).filter((entry) => /^\d+$/.test(entry));
    return numbers.sort((a, b) => Number(a) - Number(b)).map((entry) => join(parent, entry));
  }

  /** Copies the server's output, and the logs in herdr's folder for the session. */
  copyLogs(sessionDir: string | undefined): void {
    for (const folder of [scratchOf(this.session), sessionDir ?? []].flat())
      for (const file of listFolder(folder).filter((entry) => /\.log(\.\d+)?$/.test(entry)))
        this.text(join("logs", file), endOfFile(join(folder, file)));
  }

  private write(file: string, text: string): void {
    makeFolder(dirname(this.path(file)));
    writeFileSync(this.path(file), text, { mode: 0o600 });
  }
}
