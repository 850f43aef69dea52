// The assignments on disk: one folder a slug in the state folder, with the PM's missions beside the assignment.
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Exit, Failure, toFailure, usageError } from "@drover/core/cli/failure";
import { nearest } from "@drover/core/cli/flags";
import { log } from "@drover/core/cli/log";
import { MIB, readTextFile } from "@drover/core/cli/text";
import { listFolder } from "@drover/core/store/files";
import { statePath } from "@drover/core/store/paths";
import { parseSheet, type Sheet, type Values, valuesOf } from "./format";

export interface Assignment {
  slug: string;
  path: string;
  sheet: Sheet;
  values: Values;
}

/** With `pm-` before it and a number after it, a slug still fits the 32 characters of a name in herdr. */
const MAX_STEM = 24;

function isSlug(slug: string): boolean {
  // On a disk that ignores case, "pause" would be the PAUSE file.
  return /^[a-z0-9][a-z0-9._-]{0,59}$/i.test(slug) && slug.toLowerCase() !== "pause";
}

export function checkSlug(slug: string): string {
  if (isSlug(slug)) return slug;
  throw usageError(`"${slug}" cannot be a slug: use up to 60 letters, digits and ._-, and not the word pause`);
}

/** The repository's name in lower-case ASCII, numbered if that is taken. */
export function freshSlug(repo: string, isTaken: (slug: string) => boolean): string {
  const letters = basename(repo).normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const words = letters.replace(/[^a-z0-9]+/g, "-").replace(/^-/, "");
  const stem = words.slice(0, MAX_STEM).replace(/-$/, "") || "project";
  for (let number = 1; ; number++) {
    const slug = number === 1 ? stem : `${stem}-${number}`;
    if (isSlug(slug) && !isTaken(slug)) return slug;
  }
}

export function assignmentOf(slug: string, sheet: Sheet): Assignment {
  return { slug, path: pathOf(slug), sheet, values: valuesOf(sheet) };
}

export function pathOf(slug: string): string {
  return statePath(slug, "assignment.md");
}

/** Newest first. */
export function slugs(): string[] {
  const changed = (slug: string): number => statSync(pathOf(slug), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const found = listFolder(statePath()).filter((slug) => isSlug(slug) && existsSync(pathOf(slug)));
  return found.sort((a, b) => changed(b) - changed(a));
}

export function load(slug: string): Assignment {
  const path = pathOf(checkSlug(slug));
  if (existsSync(path)) return assignmentOf(slug, parseSheet(readTextFile(path, MIB), path));
  const meant = nearest(slug, slugs());
  throw noAssignment(`There is no assignment ${slug}${meant ? `. Did you mean ${meant}?` : ""}`);
}

export function noAssignment(message: string): Failure {
  return new Failure(Exit.gone, "no_assignment", message, { hint: "pm-assign list" });
}

/** All that can be read, newest first. One that cannot is warned of, and hides no other. */
export function loadAll(): Assignment[] {
  return slugs().flatMap((slug) => {
    try {
      return [load(slug)];
    } catch (error) {
      log.warn(toFailure(error).message);
      return [];
    }
  });
}

export function nextMission({ path }: Assignment): string {
  const numbers = listFolder(dirname(path)).map((file) => Number(/^mission-(\d{1,9})\b/.exec(file)?.[1] ?? 0));
  return join(dirname(path), `mission-${String(Math.max(0, ...numbers) + 1).padStart(2, "0")}.md`);
}
