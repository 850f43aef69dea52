// Outwaits a state that forbids typing but may be about to pass.
import { pollUntil } from "@drover/core/proc/wait";
import { conversationDigest } from "./evidence";
import { observeAgain, type Sight } from "./pane";

/** A turn's end is drawn a little after its marker, and a screen can be caught half drawn. */
const SETTLE = 1000;
/** herdr's status can say `working` for seconds after an agent has started up, and may first say `idle`. */
const STATUS_LAG = 6000;

/** The look to decide on. With `queue`, work forbids nothing. */
export async function settle(first: Sight, queue: boolean): Promise<Sight> {
  const { readable } = first.proved.agent;
  const passing = ({ activity }: Sight): boolean =>
    readable && (activity === "unreadable" || (activity === "working" && !queue));
  if (!passing(first)) return first;
  const began = performance.now();
  const shown = conversationDigest(first.screen);
  const onHerdrsWordAlone = ({ activity, screen, proved }: Sight): boolean =>
    activity === "working" && !screen.working && !proved.conversation.state && conversationDigest(screen) === shown;
  let sight = first;
  const settled = async (): Promise<boolean> => {
    sight = await observeAgain(sight);
    return !passing(sight) || (performance.now() - began >= SETTLE && !onHerdrsWordAlone(sight));
  };
  await pollUntil(settled, { timeout: STATUS_LAG, interval: 15 });
  return sight;
}
