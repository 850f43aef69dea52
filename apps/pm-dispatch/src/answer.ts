// Answers a dialog with an option or with keys.
import { eventsBackward, transcriptSize } from "@drover/core/agents/transcript";
import type { Dialog, DialogOption } from "@drover/core/agents/types";
import { Exit, Failure, refusal, toFailure, usageError } from "@drover/core/cli/failure";
import { blockedFields } from "@drover/core/fleet/blocked";
import { plainScreen } from "@drover/core/fleet/look";
import type { Job } from "@drover/core/fleet/pipe";
import { targetLabel, textField } from "@drover/core/fleet/target";
import { isHerdrError } from "@drover/core/herdr/client";
import { ServerFault } from "@drover/core/herdr/transport";
import { pollUntil } from "@drover/core/proc/wait";
import { type Expectation, isExpected, pickOption, sameDialog } from "./choice";
import { readHint, strayDraft } from "./decide";
import { exclusively, observe, observeAgain, press, type Sight } from "./pane";
import type { Answer, Options } from "./request";
import type { Outcome } from "./send";
import { clearStray, unsavable } from "./stray";

/** How long to give a dialog to take one key. */
const REACTION = 1500;
const MAX_MOVES = 40;

function showing({ target, screen, ansi }: Sight): Record<string, unknown> {
  return blockedFields(target, screen.dialog, plainScreen(ansi));
}

function expectedDialog(sight: Sight, expectation: Expectation): Dialog {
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

/** Presses the keys, and says whether the dialog closed. The same gate twice in a row shows only in the transcript. */
async function closes(sight: Sight, keys: string[], timeout: number): Promise<boolean> {
  const { agent, conversation } = sight.proved;
  const { transcript } = conversation;
  const from = transcript ? transcriptSize(transcript) : 0;
  await pressKeys(sight, keys);
  if (!sight.screen.dialog) return false;
  const closed = async (): Promise<boolean> => {
    try {
      const { screen, activity } = await observeAgain(sight);
      if (screen.dialog ? !sameDialog(screen.dialog, sight.screen.dialog) : activity !== "blocked") return true;
    } catch (error) {
      // "No, exit" is an answer too.
      return toFailure(error).reason === "no_agent";
    }
    return (
      transcript !== null && eventsBackward(agent, transcript, { from }).some(({ type }) => type === "tool_result")
    );
  };
  return (await pollUntil(closed, { timeout, interval: 10, maxInterval: 50 })) !== null;
}

async function give(first: Sight, { record, fields }: Job, request: Answer, options: Options): Promise<Outcome> {
  const question = record.ok === false ? (textField(record, "question") ?? undefined) : undefined;
  const expectation = { words: options.expect, question };
  // A blocked record with no question is of a dialog that could not be read, which only keys can answer.
  const unread = record.ok === false && question === undefined;
  const stillUnread = unread && first.activity === "blocked" && !first.screen.dialog;
  const needsDialog = "choose" in request || options.expect !== undefined || (record.ok === false && !stillUnread);
  let sight = first;
  const label = targetLabel(sight.target);
  const dialog = needsDialog ? expectedDialog(sight, unread ? { question: "" } : expectation) : sight.screen.dialog;
  const option = dialog && "choose" in request ? pickOption(dialog, request.choose) : null;
  if (option instanceof Failure) throw refusal(option.reason, option.message, showing(sight));

  // Under an open dialog, a draft has the keyboard.
  if (dialog && sight.screen.draft !== null) {
    const refused = options["clear-stray"] ? unsavable(sight) : strayDraft(sight.target, sight.screen.draft);
    if (refused) throw refused;
    if (!options["dry-run"]) {
      sight = await clearStray(sight, (path) => Object.assign(fields, { saved_draft: path }));
      expectedDialog(sight, { question: dialog.question });
    }
  }

  let keys = "keys" in request ? request.keys : [];
  const what = option ? `choose ${option.number}. ${option.label}` : `press ${keys.join(" ")}`;
  const chose = option ? { chose: { number: option.number, label: option.label } } : { keys };
  if (options["dry-run"]) {
    const would_send = dialog && option ? sight.proved.agent.chooseKeys(dialog, option) : keys;
    const message = `Would ${what} at ${label}`;
    return { ok: true, result: "would_send", message, ...chose, composer: sight.screen.draft, would_send };
  }
  if (dialog && option) [sight, keys] = await pointAt(sight, dialog, option);
  const closed = await closes(sight, keys, option ? options.confirm : Math.min(REACTION, options.confirm));
  if (option && !closed) {
    const message = `The key for option ${option.number} was pressed, but ${label} still shows that dialog. Look before you retry`;
    throw new Failure(Exit.unknown, "answer_unconfirmed", message, { hint: readHint(sight.target) });
  }
  const message = option
    ? `Answered ${label}: ${option.number}. ${option.label}`
    : `Pressed ${keys.join(" ")} at ${label}`;
  return { ok: true, result: closed ? "answered" : "sent", message, ...chose };
}

export async function answer(job: Job, request: Answer, options: Options): Promise<Outcome> {
  const sight = await observe(job.target);
  Object.assign(job.fields, sight.target, { resolved_by: sight.proved.resolvedBy });
  if (options["dry-run"]) return give(sight, job, request, options);
  return exclusively(sight, async () => give(await observeAgain(sight), job, request, options));
}
