import { realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/** The path with its links resolved, as far as it still exists. */
export function canonical(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    const parent = dirname(path);
    return parent === path ? path : join(canonical(parent), basename(path));
  }
}

/** A process's working folder. Linux marks one that has been removed. */
export function workingFolder(cwd: string): string {
  return canonical(cwd.replace(/ \(deleted\)$/, ""));
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

/** The deepest of these folders that holds the path. */
export function ownerOf(path: string, folders: { has(path: string): boolean }): string | null {
  if (folders.has(path)) return path;
  return dirname(path) === path ? null : ownerOf(dirname(path), folders);
}

/** The name that herdr gives a branch's folder: `pm-parser` for `pm/parser`. */
export function folderName(branch: string): string {
  return branch
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "");
}
