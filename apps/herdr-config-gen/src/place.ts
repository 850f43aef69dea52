// Chooses the output's name, and writes it there. Only a file that was generated for this same source is replaced.
import { accessSync, constants, existsSync, lstatSync } from "node:fs";
import { dirname, join } from "node:path";
import { unlessMissing, writeAtomic, writeNew } from "@drover/core/store/files";
import { entryOf, generatedFrom, linkChain, statOrNull } from "./source";
import { ownName, USUAL_NAME } from "./stamp";

function standing(path: string, source: string): "free" | "ours" | "taken" {
  // The source may be a link to this very name, even while nothing has the name yet.
  if (linkChain(source).includes(entryOf(path))) return "taken";
  const there = unlessMissing(() => lstatSync(path));
  if (!there) return "free";
  const original = statOrNull(source);
  if (!there.isFile() || (there.dev === original?.dev && there.ino === original.ino)) return "taken";
  const from = generatedFrom(path);
  return from !== null && entryOf(from) === entryOf(source) ? "ours" : "taken";
}

/** The names in this folder that may be written, best first. One in use goes first: a server may be reading it. */
export function safeNames(folder: string, source: string): string[] {
  const names = [USUAL_NAME, ownName(entryOf(source))].map((name) => join(folder, name));
  const standings = names.map((path) => standing(path, source));
  return ["ours", "free"].flatMap((wanted) => names.filter((_, at) => standings[at] === wanted));
}

/** Throws unless the folder, or the nearest one that exists above it, can be written. */
export function checkWritable(folder: string): void {
  if (existsSync(folder)) accessSync(folder, constants.W_OK);
  else checkWritable(dirname(folder));
}

/** Writes the text under the first of these names that is still safe, and gives that name. */
export function place(text: string, names: string[], source: string): string | null {
  for (const path of names) {
    // Making the file fails if a parallel run has just taken the name, perhaps for another source.
    if (standing(path, source) === "free" && writeNew(path, text)) return path;
    if (standing(path, source) !== "ours") continue;
    writeAtomic(path, text);
    return path;
  }
  return null;
}
