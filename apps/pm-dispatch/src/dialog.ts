// Works a dialog's keys, looking before and after each.
import { eventsBackward, transcriptSize } from "@drover/core/agents/transcript";
import type { Dialog, DialogOption } from "@drover/core/agents/types";
import { Exit, Failure, refusal, toFailure, usageError } from "@drover/core/cli/failure";
import { blockedFields } from "@drover/core/fleet/blocked";
import { plainScreen } from "@drover/core/fleet/look";
import { targetLabel } from "@drover/core/fleet/target";
import { isHerdrError } from "@drover/core/herdr/client";
import { ServerFault } from "@drover/core/herdr/transport";
import { pollUntil } from "@drover/core/proc/wait";
import { type Expectation, isExpected, sameDialog } from "./choice";
import { readHint, strayDraft } from "./decide";
import { observeAgain, press, type Sight } from "./pane";

/** How long to give a dialog to take one key. */
const REACTION = 1500;
/** Claude Code ignores an answer for about 150 ms after it draws a gate. */
const OPENING = 250;
const MAX_MOVES = 40;
const PRESSES = 3;

export function showing({ target, screen, ansi }: Sight): Record<string, unknown> {
  return blockedFields(target, screen.dialog, plainScreen(ansi));
}

export function expectedDialog(sight: Sight, expectation: Expectation): Dialog {
  const { screen, target } = sight;
  if (!screen.dialog) {
    throw refusal("no_dialog", `${targetLabel(target)} shows no dialog that can be read, so nothing was pressed`, {
      composer: screen.draft,
      hint: readHint(target),
    });
  }
  if (isExpected(screen.dialog, expectation)) return screen.dialog;
  throw refusal(
    "question_changed",
    `${targetLabel(target)} now asks something else, so nothing was pressed`,
    showing(sight),
  );
}

async function pressKeys(sight: Sight, keys: string[]): Promise<void> {
  try {
    await press(sight, keys);
  } catch (error) {
    if (isHerdrError(error, "invalid_key")) throw usageError(`Nothing was pressed. ${error.message}`);
    if (!(error instanceof ServerFault && error.sent)) throw error;
    const message = `The keys may have been pressed: ${error.message}`;
    throw new Failure(Exit.unknown, "answer_unconfirmed", message, { hint: readHint(sight.target) });
  }
}

/** Moves the pointer one checked step at a time, since a dialog that has just opened drops keys. */
async function pointAt(first: Sight, dialog: Dialog, option: DialogOption): Promise<[Sight, string[]]> {
  const keysFor = ({ proved, screen }: Sight): string[] => proved.agent.chooseKeys(screen.dialog ?? dialog, option);
  let sight = first;
  for (let moves = 0, ignored = 0; moves < MAX_MOVES && ignored < 3; moves++) {
    const keys = keysFor(sight);
    if (keys.length === 1) return [sight, keys];
    if (keys.length > 1) await pressKeys(sight, keys.slice(0, 1));
    const moved = async (): Promise<boolean> => {
      sight = await observeAgain(sight);
      return sight.screen.dialog !== null && keysFor(sight).length !== keys.length;
    };
    if (!(await pollUntil(moved, { timeout: REACTION, interval: 10 }))) ignored++;
    if (!sameDialog(expectedDialog(sight, { question: dialog.question }), dialog)) break;
  }
  throw new Failure(
    Exit.failed,
    "answer_not_accepted",
    `The pointer does not reach option ${option.number}`,
    showing(sight),
  );
}

/** Lets a dialog that may have only just opened become ready, and checks that it is still the same one. */
async function ready(first: Sight, dialog: Dialog): Promise<Sight> {
  await Bun.sleep(OPENING);
  const sight = await observeAgain(first);
  expectedDialog(sight, { question: dialog.question });
  if (sight.screen.draft !== null) throw strayDraft(sight.target, sight.screen.draft);
  return sight;
}

/**
 * Presses the keys. Gives true once the dialog has closed, and otherwise the last look, or null if that failed. The
 * same gate twice in a row shows only in the transcript.
 */
async function closes(sight: Sight, keys: string[], timeout: number): Promise<true | Sight | null> {
  const { agent, conversation } = sight.proved;
  const { transcript } = conversation;
  const from = transcript ? transcriptSize(transcript) : 0;
  await pressKeys(sight, keys);
  let last: Sight | null = null;
  const closed = async (): Promise<boolean> => {
    try {
      last = await observeAgain(sight);
    } catch (error) {
      last = null;
      // "No, exit" is an answer too.
      return toFailure(error).reason === "no_agent";
    }
    const { dialog } = last.screen;
    if (dialog ? !sameDialog(dialog, sight.screen.dialog) : last.activity !== "blocked") return true;
    return (
      transcript !== null && eventsBackward(agent, transcript, { from }).some(({ type }) => type === "tool_result")
    );
  };
  return (await pollUntil(closed, { timeout, interval: 10, maxInterval: 50 })) ? true : last;
}

/** Presses the keys once. Says whether that closed a dialog. */
export async function pressOnce(sight: Sight, keys: string[]): Promise<boolean> {
  const { dialog } = sight.screen;
  if (dialog) return (await closes(await ready(sight, dialog), keys, REACTION)) === true;
  await pressKeys(sight, keys);
  return false;
}

export async function select(first: Sight, dialog: Dialog, option: DialogOption, timeout: number): Promise<void> {
  let sight = await ready(first, dialog);
  // Only a transcript tells a gate that ignored the key from its twin that followed, which must not be answered too.
  const presses = dialog.kind === "permission" && !sight.proved.conversation.transcript ? 1 : PRESSES;
  for (let left = presses; left > 0; left--) {
    const [pointed, keys] = await pointAt(sight, dialog, option);
    const after = await closes(pointed, keys, left > 1 ? Math.min(REACTION, timeout) : timeout);
    if (after === true) return;
    if (!after?.screen.dialog) break;
    sight = after;
  }
  const message = `The key for option ${option.number} was pressed, but that dialog is not seen to close. Look before you retry`;
  throw new Failure(Exit.unknown, "answer_unconfirmed", message, { hint: readHint(sight.target) });
}
