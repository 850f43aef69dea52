// Emptying a composer, and keeping what was in it.
import { type Failure, failure, refusal } from "@drover/core/cli/failure";
import { targetLabel } from "@drover/core/fleet/target";
import { pollUntil } from "@drover/core/proc/wait";
import { randomHex, writeAtomic } from "@drover/core/store/files";
import { ownPath } from "@drover/core/store/paths";
import { readHint } from "./decide";
import { squash } from "./evidence";
import { observeAgain, press, type Sight } from "./pane";

const ROUNDS = 4;
/** What an agent draws in place of a large paste or an image, whose content the screen does not show. */
const TOKEN = /\[(Pastedtext#|PastedContent\d|paste#|Image#)/;

/** A draft that cannot be saved whole is never cleared. */
export function unsavable({ screen, target }: Sight): Failure | null {
  if (!screen.draftCut && !TOKEN.test(squash(screen.draft ?? ""))) return null;
  const message = `The screen of ${targetLabel(target)} shows only part of its draft, so it cannot be saved and is not cleared`;
  return refusal("stray_composer_text", message, { composer: screen.draft, hint: readHint(target) });
}

/**
 * Moves to the end and deletes backwards. Ctrl+C and Esc would be shorter, but they interrupt a turn, answer a gate
 * or, pressed twice, end the agent.
 */
async function rubOut(sight: Sight, length: number): Promise<Sight> {
  const times = (key: string): string[] => Array<string>(length).fill(key);
  await press(sight, [...times("right"), ...times("backspace")]);
  let last = sight;
  let changedAt = performance.now();
  await pollUntil(
    async () => {
      const now = await observeAgain(sight);
      if (now.screen.draft !== last.screen.draft) changedAt = performance.now();
      last = now;
      return now.screen.composer === "empty" || performance.now() - changedAt > 2000;
    },
    { timeout: 20_000, interval: 15 },
  );
  return last;
}

async function empty(first: Sight, length: number, beforeEach: (sight: Sight) => void): Promise<Sight> {
  let sight = first;
  for (let round = 0; round < ROUNDS && sight.screen.draft !== null; round++) {
    beforeEach(sight);
    sight = await rubOut(sight, round === 0 ? length : sight.screen.draft.length + 8);
  }
  return sight;
}

/** Takes back text of our own that was not submitted. */
export function withdraw(sight: Sight, text: string): Promise<Sight> {
  const shown = sight.screen.draft ?? "";
  return empty(sight, (sight.screen.draftCut ? text : shown).length + 1, () => {});
}

/** Saves the draft, tells `saved` where, and clears it. */
export async function clearStray(first: Sight, saved: (path: string) => void): Promise<Sight> {
  const path = ownPath("drafts", `${new Date().toISOString().replace(/[:.]/g, "-")}-${randomHex(3)}.txt`);
  const kept: string[] = [];
  const after = await empty(first, (first.screen.draft ?? "").length, (sight) => {
    const refused = unsavable(sight);
    if (refused) throw refused;
    const draft = sight.screen.draft ?? "";
    // What is left of the saved draft is its start. Anything else has been typed since.
    if (kept.some((earlier) => squash(earlier).startsWith(squash(draft)))) return;
    kept.push(draft);
    writeAtomic(path, `${kept.join("\n")}\n`);
    saved(path);
  });
  if (after.screen.draft === null) return after;
  throw failure(
    "draft_not_cleared",
    `The draft is saved in ${path}, but the composer did not empty. Nothing was sent`,
    {
      composer: after.screen.draft,
      hint: readHint(after.target),
    },
  );
}
