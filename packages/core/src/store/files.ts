// Files that are replaced whole, and stored records that are never misread or overwritten when damaged.
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { errorCode, type Failure, failure } from "../cli/failure";
import { type Fields, isFields } from "../cli/record";
import { write } from "../cli/terminal";

export const FORMAT_VERSION = 1;

export function makeFolder(path: string): void {
  fs.mkdirSync(path, { recursive: true, mode: 0o700 });
}

export function randomHex(bytes: number): string {
  return Buffer.from(crypto.getRandomValues(new Uint8Array(bytes))).toString("hex");
}

export function sha256(data: string | Uint8Array): string {
  return new Bun.CryptoHasher("sha256").update(data).digest("hex");
}

/** An error from an open file names no path, and "the disk is full" is little use without knowing which. */
export function writeFully(fd: number, data: string | Uint8Array, path: string, durable: boolean): void {
  try {
    write(fd, data);
    if (durable) fs.fsyncSync(fd);
  } catch (error) {
    if (error instanceof Error) error.message += ` '${path}'`;
    throw error;
  }
}

const ABANDONED_AFTER = 3_600_000;

/** Removes the scratch copies that killed writers of one file have left. */
function sweepScratch(folder: string, prefix: string): void {
  for (const name of listFolder(folder)) {
    if (!name.startsWith(prefix) || !/^[0-9a-f]{12}\.tmp$/.test(name.slice(prefix.length))) continue;
    const stat = fs.lstatSync(join(folder, name), { throwIfNoEntry: false });
    if (stat?.isFile() && Date.now() - stat.mtimeMs > ABANDONED_AFTER) fs.rmSync(join(folder, name), { force: true });
  }
}

function withScratchCopy(
  path: string,
  data: string | Uint8Array,
  mode: number,
  place: (scratch: string) => void,
): void {
  makeFolder(dirname(path));
  const prefix = `.${basename(path).slice(0, 64)}.`;
  const scratch = join(dirname(path), `${prefix}${randomHex(6)}.tmp`);
  const fd = fs.openSync(scratch, "wx", mode);
  try {
    sweepScratch(dirname(path), prefix);
    writeFully(fd, data, path, true);
    place(scratch);
  } finally {
    fs.closeSync(fd);
    fs.rmSync(scratch, { force: true });
  }
}

/** Readers see the old file or the new one, never a part. A link at `path` is replaced, not followed. */
export function writeAtomic(path: string, data: string | Uint8Array, mode = 0o600): void {
  withScratchCopy(path, data, mode, (scratch) => fs.renameSync(scratch, path));
}

/** Makes the file, whole, unless something has that name already. Says whether it made it. */
export function writeNew(path: string, data: string | Uint8Array, mode = 0o600): boolean {
  let made = true;
  withScratchCopy(path, data, mode, (scratch) => {
    try {
      fs.linkSync(scratch, path);
    } catch (error) {
      if (errorCode(error) !== "EEXIST") throw error;
      made = false;
    }
  });
  return made;
}

/** The result of `read`, or null if what it reads does not exist. Any other fault is thrown. */
export function unlessMissing<T>(read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) === "ENOENT") return null;
    throw error;
  }
}

export function listFolder(path: string): string[] {
  return unlessMissing(() => fs.readdirSync(path).sort()) ?? [];
}

export function parseObject(text: string): Fields | null {
  try {
    const value: unknown = JSON.parse(text);
    return isFields(value) ? value : null;
  } catch {
    return null;
  }
}

export function asidePath(path: string): string {
  return `${path}.damaged-${Date.now()}-${randomHex(2)}`;
}

/** Moves a damaged file out of the way, and gives the failure that names where it went. */
export function setAside(path: string): Failure {
  const aside = asidePath(path);
  fs.renameSync(path, aside);
  return failure("state_damaged", `${path} is damaged. It is kept as ${aside}`, { set_aside: aside });
}

/** A record of a later release is not damaged, so it stays where it is. */
export function checkVersion(record: Fields | null, path: string): void {
  if (typeof record?.v === "number" && record.v > FORMAT_VERSION) {
    throw failure("state_too_new", `${path} has format ${record.v}, from a later Drover. Upgrade this one`);
  }
}

/** A stored record, or null if there is none. One that fails `isValid` is set aside, and that is thrown. */
export function readStored<T>(path: string, isValid: (record: Fields) => boolean): T | null {
  const text = unlessMissing(() => fs.readFileSync(path, "utf8"));
  if (text === null) return null;
  const record = parseObject(text.replace(/^\ufeff/, ""));
  checkVersion(record, path);
  if (record?.v !== FORMAT_VERSION || !isValid(record)) throw setAside(path);
  return record as T;
}

export function writeStored(path: string, record: object): void {
  writeAtomic(path, `${JSON.stringify({ v: FORMAT_VERSION, ...record }, null, 2)}\n`);
}
