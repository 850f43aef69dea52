// Runs a shell line on a disk that is full, or in a folder that is read-only, as root or as anyone else.
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { quote, type Result, type World } from "./world";

/**
 * Where mounts are allowed, the folder is copied to a small tmpfs that only this command sees, which is filled and
 * afterwards copied back. Elsewhere no file may grow at all.
 */
export async function onFullDisk(w: World, folder: string, line: string): Promise<Result> {
  const canMount = (await w.sh("unshare -m mount -t tmpfs none tmp")).status === 0;
  if (!canMount) return w.sh(`ulimit -f 0; ${line}`);
  const script = `set -e; folder=$1; copy=$(mktemp -d); mount --bind "$folder" "$copy"
    mount -t tmpfs -o size=1m none "$folder"; cp -a "$copy/." "$folder"
    cat /dev/zero >"$folder/filler" 2>/dev/null || true
    status=0; bash -c "$2" || status=$?
    rm "$folder/filler"; find "$copy" -mindepth 1 -delete; cp -a "$folder/." "$copy"; exit $status`;
  return w.run(["unshare", "-m", "bash", "-c", script, "bash", folder, line]);
}

export async function whileReadOnly(w: World, folder: string, line: string): Promise<Result> {
  await w.must(["chmod", "-R", "a-w", folder]);
  try {
    const asAnyone = process.getuid?.() === 0 ? "setpriv --bounding-set=-dac_override" : "";
    return await w.sh(`${asAnyone} bash -c ${quote(line)}`);
  } finally {
    await w.must(["chmod", "-R", "u+w", folder]);
  }
}

/** Every file under the folder with its content, apart from the locks, which are empty. */
export function contentsOf(folder: string): Record<string, string> {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.name.endsWith(".lock"))
    .map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(files.map((file) => [relative(folder, file), readFileSync(file, "latin1")]));
}
