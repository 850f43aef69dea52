import { Failure, refusal } from "@drover/core/cli/failure";
import type { Job } from "@drover/core/fleet/pipe";
import { targetLabel, textField } from "@drover/core/fleet/target";
import { pickOption } from "./choice";
import { strayDraft } from "./decide";
import { expectedDialog, pressOnce, select, showing } from "./dialog";
import { exclusively, observe, observeAgain, type Sight, sightFields } from "./pane";
import type { Answer, Options } from "./request";
import type { Outcome } from "./send";
import { clearStray, unsavable } from "./stray";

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

  const keys = "keys" in request ? request.keys : [];
  const what = option ? `choose ${option.number}. ${option.label}` : `press ${keys.join(" ")}`;
  const chose = option ? { chose: { number: option.number, label: option.label } } : { keys };
  if (options["dry-run"]) {
    const would_send = dialog && option ? sight.proved.agent.chooseKeys(dialog, option) : keys;
    const message = `Would ${what} at ${label}`;
    return { ok: true, result: "would_send", message, ...chose, composer: sight.screen.draft, would_send };
  }
  if (dialog && option) {
    await select(sight, dialog, option, options.confirm);
    return { ok: true, result: "answered", message: `Answered ${label}: ${option.number}. ${option.label}`, ...chose };
  }
  const result = (await pressOnce(sight, keys)) ? "answered" : "sent";
  return { ok: true, result, message: `Pressed ${keys.join(" ")} at ${label}`, ...chose };
}

export async function answer(job: Job, request: Answer, options: Options): Promise<Outcome> {
  const sight = await observe(job.target);
  Object.assign(job.fields, sightFields(sight));
  if (options["dry-run"]) return give(sight, job, request, options);
  return exclusively(sight, async () => give(await observeAgain(sight), job, request, options));
}
