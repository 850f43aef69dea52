// The ignored files that would be lost with a worktree, and their rescue.
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { refusal } from "@drover/core/cli/failure";
import { MIB } from "@drover/core/cli/text";
import { makeFolder } from "@drover/core/store/files";
import { gitIn, type Inspected, status } from "./git/checkout";
import { nulFields } from "./git/git";

/** Folders that a package manager or a build makes again. */
const REMADE = new Set(
  `node_modules bower_components jspm_packages .pnpm-store Pods .venv venv .tox .nox .eggs site-packages
   _build htmlcov DerivedData .build dist-newstyle .stack-work zig-out .zig-cache
   .next .nuxt .output .svelte-kit .astro .angular .turbo .parcel-cache .vite .gradle .dart_tool .cache
   __pycache__ .pytest_cache .mypy_cache .ruff_cache`.split(/\s+/),
);
/** Ordinary words, which count only where an ignore rule names that folder: `experiments/run1/out` may be results. */
const REMADE_IF_NAMED = new Set("vendor deps dist build out target obj coverage".split(" "));
const REMADE_MARKS = ["CACHEDIR.TAG", "pyvenv.cfg"];

const MAX_FILES = 10_000;
const MAX_BYTES = 1024 * MIB;
/** A larger file is saved without being compared. */
const MAX_COMPARED = 64 * MIB;

function isRemade(folder: string, isNamed: boolean): boolean {
  const name = basename(folder);
  return (
    REMADE.has(name) ||
    (isNamed && REMADE_IF_NAMED.has(name)) ||
    REMADE_MARKS.some((mark) => fs.existsSync(join(folder, mark)))
  );
}

/** Whether `other` is a copy that will outlive the lane, and no link back into it. */
function isCopy(file: string, stat: fs.Stats, other: string): boolean {
  try {
    if (stat.isSymbolicLink()) return fs.readlinkSync(file) === fs.readlinkSync(other);
    if (stat.size > MAX_COMPARED || fs.realpathSync(other) !== other || fs.statSync(other).size !== stat.size)
      return false;
    return fs.readFileSync(file).equals(fs.readFileSync(other));
  } catch {
    return false;
  }
}

/** Repositories made inside tracked folders. git ignores every `.git`, and lists none of them. */
async function innerRepositories(inspected: Inspected): Promise<string[]> {
  const folders = nulFields(await gitIn(inspected, ["ls-tree", "-r", "-d", "-z", "--name-only", "HEAD"]));
  return folders
    .map((folder) => join(folder, ".git"))
    .filter((path) => fs.existsSync(join(inspected.worktree.path, path)));
}

/** The ignored files and links, by their path in the worktree, of which the main checkout has no copy. */
export async function onlyCopies(inspected: Inspected): Promise<string[]> {
  const { repository, worktree } = inspected;
  if (worktree.missing) return [];
  const found: string[] = [];
  let bytes = 0;
  const visit = (path: string, isNamed = false): void => {
    const file = join(worktree.path, path);
    const stat = fs.lstatSync(file);
    if (stat.isDirectory()) {
      const names = isRemade(file, isNamed) ? [] : fs.readdirSync(file).sort();
      for (const name of names) visit(join(path, name));
      // git takes no folder for a repository without this one, which is empty once the refs are packed.
      if (`/${path}`.endsWith("/.git/refs")) found.push(`${path}/`);
    } else if ((stat.isFile() || stat.isSymbolicLink()) && !isCopy(file, stat, join(repository.root, path))) {
      found.push(path);
      bytes += stat.size;
    }
    if (found.length > MAX_FILES || bytes > MAX_BYTES) {
      const message = `its ignored files are too many to save (over ${MAX_FILES} or 1 GiB, reached at ${path})`;
      throw refusal("too_much_to_save", message);
    }
  };
  for (const entry of await status(inspected, "--ignored=matching")) {
    if (entry.status === "!!") visit(entry.path.replace(/\/$/, ""), true);
  }
  for (const path of await innerRepositories(inspected)) visit(path);
  return found;
}

/** Copies the files, for the owner alone, and sees them onto the disk. An earlier copy is replaced. */
export function saveFiles(from: string, paths: string[], to: string): void {
  for (const path of paths) {
    const [source, copy] = [join(from, path), join(to, path)];
    const stat = fs.lstatSync(source);
    makeFolder(stat.isDirectory() ? copy : dirname(copy));
    if (stat.isDirectory()) continue;
    fs.rmSync(copy, { force: true });
    if (stat.isSymbolicLink()) {
      fs.symlinkSync(fs.readlinkSync(source), copy);
      continue;
    }
    fs.copyFileSync(source, copy);
    fs.chmodSync(copy, 0o600 | (stat.mode & 0o100));
    const fd = fs.openSync(copy, "r");
    fs.fsyncSync(fd);
    fs.closeSync(fd);
  }
}
