// Journals the text, types it once, and records what came of it.
import { transcriptSize } from "@drover/core/agents/transcript";
import { Exit, Failure, toFailure } from "@drover/core/cli/failure";
import { log } from "@drover/core/cli/log";
import { amendDispatch, type Dispatch, failMarkerOf, journalDispatch, promptDigest } from "@drover/core/fleet/journal";
import { keepSession } from "@drover/core/fleet/names";
import { agentFields } from "@drover/core/fleet/prove";
import { ServerFault } from "@drover/core/herdr/transport";
import { pollUntil } from "@drover/core/proc/wait";
import { randomHex } from "@drover/core/store/files";
import { confirm, Rejected, rejectForMenu, submitKey } from "./confirm";
import { readHint } from "./decide";
import { conversationDigest, countEchoes, holdsOurText, type Proof } from "./evidence";
import { observeAgain, press, type Sight } from "./pane";
import type { Payload } from "./payload";
import { isCommand } from "./text";

/** A menu is drawn a moment after the text that opens it. */
const MENU_DELAY = 200;

export function entryFor(sight: Sight, payload: Payload, text: string): Dispatch {
  const { socket, term, process, session, name, cwd } = agentFields(sight.proved);
  const { transcript } = sight.proved.conversation;
  const { file, marker, id = null } = payload;
  return {
    key: randomHex(8),
    id,
    at: new Date().toISOString(),
    state: "typing",
    socket,
    term,
    process,
    session,
    name,
    backend: sight.proved.agent.backend,
    cwd,
    digest: promptDigest(text),
    file,
    marker,
    fail_marker: marker && failMarkerOf(marker),
    transcript,
    offset: transcript ? transcriptSize(transcript) : 0,
    echoes: countEchoes(sight.screen, text),
    screen: conversationDigest(sight.screen),
  };
}

/** Once the text is typed, state that cannot be written must not hide what happened to it. */
function warn(error: unknown): void {
  log.warn(toFailure(error).message);
}

export async function note(entry: Dispatch, change: Partial<Dispatch>): Promise<void> {
  await amendDispatch(entry.key, change).catch(warn);
}

async function write(entry: Dispatch, sight: Sight, keys: string[], text?: string): Promise<void> {
  try {
    await press(sight, keys, text);
  } catch (error) {
    // With no answer the write may have happened, and the evidence will tell.
    if (error instanceof ServerFault && error.sent) return;
    if (text !== undefined) await note(entry, { state: "unsent" });
    throw error;
  }
  await note(entry, { state: "typed" });
}

/** Waits until a pasted command stands in the composer with no menu over it. */
async function commandShown(first: Sight, text: string, timeout: number): Promise<Sight> {
  let sight = first;
  let since: number | null = null;
  const steady = async (): Promise<boolean> => {
    sight = await observeAgain(sight);
    const ours = sight.activity !== "blocked" && holdsOurText(sight.proved.agent, sight.screen, text);
    since = ours ? (since ?? performance.now()) : null;
    return since !== null && performance.now() - since >= MENU_DELAY;
  };
  if (await pollUntil(steady, { timeout: timeout + MENU_DELAY, interval: 20, maxInterval: 40 })) {
    return sight.screen.menu ? rejectForMenu(sight, text) : sight;
  }
  const message = "The command was pasted, but the composer never showed it alone, so Enter was not pressed";
  throw new Failure(Exit.unknown, "submit_unconfirmed", message, {
    composer: sight.screen.draft,
    hint: readHint(sight.target),
  });
}

export interface Delivery {
  entry: Dispatch;
  text: string;
  /** The text is in the composer already. */
  pasted: boolean;
  timeout: number;
  actions: string[];
  /** Looks at the agent, and throws if it may not be typed at after all. */
  lastLook(): Promise<Sight>;
}

export async function deliver(delivery: Delivery): Promise<[Proof, Sight]> {
  const { entry, text, pasted, timeout, actions } = delivery;
  const command = isCommand(text);
  await journalDispatch(entry);
  let before: Sight;
  try {
    // The journal's write can take a while, so the look that the typing rests on comes after it.
    before = await delivery.lastLook();
  } catch (error) {
    if (!pasted) await note(entry, { state: "unsent" });
    throw error;
  }
  // The space ends a last word that a menu would complete, and parts a last backslash from the Enter.
  const paste = pasted ? undefined : `${text} `;
  try {
    if (command) {
      if (!pasted) await write(entry, before, [], paste);
      before = await commandShown(before, text, timeout);
    }
    await write(entry, before, [submitKey(before)], command ? undefined : paste);
    actions.push(pasted ? "submit" : "type");
    const [proof, after] = await confirm({ entry, text, before, isCommand: command, actions }, timeout);
    const { session, transcript } = after.proved.conversation;
    const learnt = entry.transcript ? {} : { session: entry.session ?? session, transcript };
    await note(entry, { state: proof.result, ...learnt });
    await keepSession(entry.name ?? undefined, entry.process, after.proved.conversation).catch(warn);
    return [proof, after];
  } catch (error) {
    if (error instanceof Rejected) await note(entry, { state: "unsent" });
    throw error;
  }
}
