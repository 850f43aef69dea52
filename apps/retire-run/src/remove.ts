// Removes a unit file that nothing uses and nobody has changed.
import { linkSync, lstatSync, renameSync, unlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { errorMessage, failure, refusal, usageError } from "@drover/core/cli/failure";
import type { Fields } from "@drover/core/cli/record";
import { absolutePath, MIB, readBytes } from "@drover/core/cli/text";
import { randomHex, sha256 } from "@drover/core/store/files";
import { Launchd } from "./launchd";
import type { Manager } from "./manager";
import { Systemd } from "./systemd";

export interface Removal {
  file: string;
  digest: string;
  manager: Manager;
}

/** A unit is named by its file. A plist holds its label, which by custom is its file's name too. */
export function planRemoval(path: string | undefined, digest: string | undefined, label?: string): Removal | null {
  if (path === undefined && digest === undefined) return null;
  if (path === undefined || digest === undefined) throw usageError("--remove-unit and --sha256 go together");
  if (!/^[0-9a-f]{64}$/i.test(digest)) throw usageError(`--sha256 takes 64 hex digits, not "${digest}"`);
  if (!/\.(service|plist)$/.test(path)) throw usageError("--remove-unit takes a .service or a .plist file");
  const manager = path.endsWith(".plist")
    ? new Launchd(label ?? basename(path, ".plist"))
    : new Systemd(basename(path));
  return { file: absolutePath(path), digest: digest.toLowerCase(), manager };
}

function holds(file: string, digest: string): boolean {
  const stat = lstatSync(file);
  return stat.isFile() && stat.size <= MIB && sha256(readBytes(file, MIB)) === digest;
}

/** Checks the bytes under a name of our own, so that a file put there in the last moment is not the one removed. */
function removeIfSame(file: string, digest: string): boolean {
  const aside = join(dirname(file), `.retired-${randomHex(6)}`);
  renameSync(file, aside);
  const same = holds(aside, digest);
  try {
    if (!same) linkSync(aside, file);
  } catch (error) {
    throw failure("unit_changed", `${file} has changed, and is kept as ${aside} (${errorMessage(error)})`);
  }
  unlinkSync(aside);
  return same;
}

export async function removeUnit({ file, digest, manager }: Removal, dryRun: boolean): Promise<Fields> {
  if (!lstatSync(file, { throwIfNoEntry: false })) return { result: "absent", message: `There is no ${file}` };
  const changed = refusal("unit_changed", `Kept ${file}: it does not hold the expected bytes`);
  if (!holds(file, digest)) throw changed;
  // A label is the file's name only by custom, and asking after the wrong one would always give "not loaded".
  const label = /<key>Label<\/key>\s*<string>([^<]*)</.exec(readBytes(file, MIB).toString())?.[1];
  if (manager instanceof Launchd && label !== manager.name) {
    throw refusal("label_mismatch", `Kept ${file}: its label is ${label ?? "unreadable"}, not ${manager.name}`);
  }
  const hold = await manager.hold();
  if (hold) {
    const { stop, uninstall } = manager.commands();
    const evidence = { hint: uninstall, stop_command: stop, uninstall_command: uninstall };
    throw refusal(`unit_${hold}`, `Kept ${file}: ${manager.name} is ${hold}`, evidence);
  }
  if (dryRun) return { result: "would_remove", dry_run: true, message: `Would remove ${file}` };
  if (!removeIfSame(file, digest)) throw changed;
  return { result: "removed", message: `Removed ${file}` };
}
