// What became of an earlier run of the same dispatch.
import { Exit, Failure, refusal } from "@drover/core/cli/failure";
import { type Dispatch, dispatchesTo, identityOf, promptDigest } from "@drover/core/fleet/journal";
import { sameProcess } from "@drover/core/proc/identity";
import { pollUntil } from "@drover/core/proc/wait";
import { readHint } from "./decide";
import { conversationDigest, holdsOurText, holdsOurTextAndMore, proofOnScreen } from "./evidence";
import { observeAgain, type Sight } from "./pane";
import type { Payload } from "./payload";
import { isCommand } from "./text";
import { Transcripts } from "./transcripts";

/** How long after it was journalled a text may still be on its way to the screen. */
const IN_FLIGHT = 3000;

/** The run with this `--id`, or else the one that left this same mission's pointer in the composer. */
export function earlierRun({ proved, screen }: Sight, payload: Payload): Dispatch | undefined {
  const { id } = payload;
  const draft = screen.draft === null || payload.file === null ? null : promptDigest(screen.draft);
  if (id === undefined && draft === null) return undefined;
  const entries = dispatchesTo(identityOf(proved)).filter(({ state }) => state !== "unsent");
  if (id === undefined) {
    return entries.findLast((one) => one.state.startsWith("typ") && one.file === payload.file && one.digest === draft);
  }
  const earlier = entries.findLast((entry) => entry.id === id);
  if (!earlier) return undefined;
  const same = payload.file
    ? earlier.file === payload.file
    : earlier.digest === promptDigest(payload.text(proved.agent));
  // A --continue after a restart has carried the mission on, and its fate is now the mission's.
  if (same) return entries.findLast(({ marker }) => marker !== null && marker === earlier.marker) ?? earlier;
  throw refusal("id_reused", `--id ${id} was given to another ${earlier.file ? `mission, ${earlier.file}` : "text"}`);
}

export interface Traces {
  state: Dispatch["state"];
  /** The agent is still the process that was typed at, so it still has its input buffer and its queue. */
  sameProcess: boolean;
  /** The transcript, or the same process's screen, shows the text as taken. */
  taken: boolean;
  /** It shows as queued only. */
  waiting: boolean;
  inComposer: boolean;
  /** The transcript that would hold the text can be read, or the conversation on screen is as it was. */
  wouldShow: boolean;
}

export type Fate = "arrived" | "in_composer" | "lost" | "unknown";

export function fateOf(traces: Traces): Fate {
  const { state, sameProcess } = traces;
  if (state === "sent" || traces.taken) return "arrived";
  if (traces.inComposer) return "in_composer";
  if (sameProcess && (state === "queued" || traces.waiting)) return "arrived";
  // herdr took it, so a stalled agent may yet read it.
  if (sameProcess && state === "typed") return "unknown";
  return traces.wouldShow ? "lost" : "unknown";
}

function tracesOf(entry: Dispatch, text: string, sight: Sight, transcripts: Transcripts): Traces {
  const { proved, screen } = sight;
  const same = sameProcess(entry.process, proved.process);
  const inComposer = holdsOurText(proved.agent, screen, text) || holdsOurTextAndMore(screen, text);
  const proofs = [transcripts.proof(sight), same && !inComposer ? proofOnScreen(screen, text, entry) : null];
  const { session, source } = proved.conversation;
  // Claude Code names its session before it has a transcript, which the first prompt makes.
  const neverPrompted = source === "agent" && entry.session === session;
  const recorded = (transcripts.known || neverPrompted) && !isCommand(text) && screen.queued.length === 0;
  const unchanged = conversationDigest(screen) === entry.screen && entry.session === session;
  return {
    state: entry.state,
    sameProcess: same,
    taken: proofs.some((proof) => proof?.result === "sent"),
    waiting: proofs.some((proof) => proof?.result === "queued"),
    inComposer,
    wouldShow: recorded || unchanged,
  };
}

/** Looks until nothing of the earlier run can still be in flight. Throws if its fate cannot be told. */
export async function settleEarlier(entry: Dispatch, text: string, first: Sight): Promise<[Fate, Sight]> {
  const transcripts = new Transcripts(entry, text);
  let sight = first;
  const fate = (): Fate => fateOf(tracesOf(entry, text, sight, transcripts));
  // The earlier run's own Enter may yet take the text out of the composer, so only an arrival ends the wait early.
  const timeout = Math.min(IN_FLIGHT, Math.max(300, Date.parse(entry.at) + IN_FLIGHT - Date.now()));
  const arrived = async (): Promise<boolean> => {
    sight = await observeAgain(sight);
    return fate() === "arrived";
  };
  if (fate() !== "arrived") await pollUntil(arrived, { timeout, interval: 20 });
  const settled = fate();
  if (settled !== "unknown") return [settled, sight];
  const message = `An earlier run typed this at ${entry.at}, and nothing shows whether it arrived. Look, and to send it again give a new --id`;
  throw new Failure(Exit.unknown, "submit_unconfirmed", message, { hint: readHint(sight.target) });
}
