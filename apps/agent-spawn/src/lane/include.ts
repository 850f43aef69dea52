// Copies into a new worktree the ignored files that .worktreeinclude names.
import { constants, copyFileSync, existsSync, lstatSync, mkdirSync, readlinkSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { git, gitFailure, tryGit } from "./git";

/** A file must match a pattern and be ignored too: any other would make the new lane dirty. */
async function includedFiles(source: string): Promise<string[]> {
  const patterns = join(source, ".worktreeinclude");
  if (!existsSync(patterns)) return [];
  const named = await git(source, "ls-files", "-z", "--others", "--ignored", `--exclude-from=${patterns}`);
  if (named === "") return [];
  // Without ./ a name that starts with a colon would be read as a pathspec's magic.
  const paths = named.replace(/[^\0]+/g, "./$&");
  const args = ["check-ignore", "-z", "--stdin"];
  const ignored = await tryGit(source, args, paths);
  if (ignored.status !== 0 && ignored.status !== 1) throw gitFailure(args, ignored);
  return ignored.stdout.split("\0").flatMap((file) => (file ? file.slice("./".length) : []));
}

/** Whether the lane has nothing at that path, and no link on the way that could lead out of it. */
function isFree(lane: string, file: string): boolean {
  const parts = file.split("/");
  for (let depth = 1; depth <= parts.length; depth++) {
    const stat = lstatSync(join(lane, ...parts.slice(0, depth)), { throwIfNoEntry: false });
    if (!stat) return true;
    if (!stat.isDirectory()) return false;
  }
  return false;
}

export async function copyIncluded(source: string, lane: string): Promise<{ copied: number; warnings: string[] }> {
  const skipped: string[] = [];
  let copied = 0;
  for (const file of await includedFiles(source)) {
    const [from, to] = [join(source, file), join(lane, file)];
    const stat = lstatSync(from);
    // git lists a repository inside this one as a folder.
    if (stat.isDirectory() || !isFree(lane, file)) {
      skipped.push(file);
      continue;
    }
    mkdirSync(dirname(to), { recursive: true });
    if (stat.isSymbolicLink()) symlinkSync(readlinkSync(from), to);
    else copyFileSync(from, to, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    copied++;
  }
  const some = skipped.slice(0, 5).join(", ") + (skipped.length > 5 ? ` and ${skipped.length - 5} more` : "");
  const warning = `Not copied, since the branch has something there or it is a repository of its own: ${some}`;
  return { copied, warnings: skipped.length > 0 ? [warning] : [] };
}
