// Finds and reads the user's config.
import { existsSync, readlinkSync, realpathSync, type Stats, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { errorMessage } from "@drover/core/cli/failure";
import { absolutePath, encodingOf, MIB, readBytes } from "@drover/core/cli/text";
import { configFolder } from "@drover/core/herdr/socket";
import { unlessMissing } from "@drover/core/store/files";
import { ConfigFault } from "./merge";
import { hasGeneratedName, stampedSource } from "./stamp";

const MAX_CONFIG = 4 * MIB;
const MAX_LINKS = 40;
const NO_FILE = "/dev/null";

export function orNull<T>(look: () => T): T | null {
  try {
    return look();
  } catch {
    return null;
  }
}

export function statOrNull(path: string): Stats | null {
  return orNull(() => statSync(path));
}

/** The path with the links in its folders followed, as far as they exist. Equal results name one folder entry. */
export function entryOf(path: string): string {
  const folder = dirname(path);
  return folder === path ? path : join(orNull(() => realpathSync(folder)) ?? entryOf(folder), basename(path));
}

/** An absolute path that reads `..` as the system does: after a link, it is the parent of the link's target. */
export function absolute(path: string, base = "."): string {
  const step = (from: string, part: string): string =>
    part === ".." ? dirname(orNull(() => realpathSync(from)) ?? from) : join(from, part);
  return path.split("/").reduce(step, isAbsolute(path) ? "/" : absolutePath(base));
}

/** Every folder entry that reading this path goes through, the last of which may not exist. */
export function linkChain(path: string): string[] {
  const chain: string[] = [];
  for (let next: string | null = path; next !== null && chain.length < MAX_LINKS; ) {
    const entry = entryOf(next);
    chain.push(entry);
    const target = orNull(() => readlinkSync(entry));
    next = target === null ? null : absolute(target, dirname(entry));
  }
  return chain;
}

/** The source that we generated this file for. A copy that the user has saved under another name is the user's own. */
export function generatedFrom(path: string): string | null {
  if (!hasGeneratedName(linkChain(path).at(-1) ?? path) || !statOrNull(path)?.isFile()) return null;
  return orNull(() => stampedSource(readBytes(path, 2 * MAX_CONFIG).toString()));
}

function originalOf(path: string): string {
  const seen = new Set<string>();
  let source = path;
  // A user who links config.toml to the generated file closes a loop. Its source is then config.toml.
  for (let from = generatedFrom(source); from !== null && !seen.has(from); from = generatedFrom(source)) {
    seen.add(from);
    source = from;
  }
  return source;
}

/** The absolute path of the user's own config, which need not exist. */
export function findSource(flag: string | undefined, env: Record<string, string | undefined>): string {
  const usual = join(configFolder(env), "config.toml");
  const given = flag?.startsWith("~/") ? absolutePath(flag) : (flag ?? env.HERDR_CONFIG_PATH ?? usual);
  // herdr takes an empty variable as set, and so reads no file.
  if (given === "") return NO_FILE;
  const named = absolute(given);
  // A server and its panes keep the generated file's name when that is deleted.
  return originalOf(hasGeneratedName(named) && !existsSync(named) ? usual : named);
}

/** Where the output belongs. Nothing belongs beside a device such as /dev/null. */
export function folderBeside(source: string): string {
  return statOrNull(source)?.isCharacterDevice() ? configFolder() : dirname(source);
}

function decode(bytes: Buffer): string {
  if (encodingOf(bytes) !== "utf-8") throw new ConfigFault("UTF-16, not UTF-8", 1);
  const text = bytes.toString();
  const again = Buffer.from(text);
  if (again.equals(bytes)) return text;
  const before = bytes.subarray(
    0,
    again.findIndex((byte, at) => byte !== bytes[at]),
  );
  throw new ConfigFault("not UTF-8", before.toString().split("\n").length);
}

/** The text, byte-order mark and line ends included. Null if there is no file. */
export function readSource(source: string): string | null {
  try {
    const stats = unlessMissing(() => statSync(source));
    if (!stats || source === NO_FILE) return null;
    if (!stats.isFile()) throw new ConfigFault("not a regular file");
    return decode(readBytes(source, MAX_CONFIG));
  } catch (error) {
    throw error instanceof ConfigFault ? error : new ConfigFault(errorMessage(error));
  }
}
