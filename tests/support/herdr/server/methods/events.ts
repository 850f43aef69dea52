// events.subscribe
import { HerdrError, type Json } from "../../wire";
import type { Session } from "../session";
import { invalidRequest, type Methods, oneOf } from "./method";
import { outputMatcher } from "./terminal";

const DELIVERY_MS = 100;

const spell = (noun: string, verbs: string): string[] => verbs.split(" ").map((verb) => `${noun}.${verb}`);
const PER_PANE = spell("pane", "output_matched agent_status_changed scroll_changed");
const TYPES = [
  ...spell("workspace", "created updated metadata_updated renamed moved reordered closed focused"),
  ...spell("worktree", "created opened removed"),
  ...spell("tab", "created closed focused renamed moved"),
  ...spell("pane", "created closed updated focused moved exited agent_detected"),
  ...PER_PANE,
  "layout.updated",
];

type Source = () => Json | undefined;

function follow(session: Session, subscription: Json): Source {
  const { type: event, pane_id, agent_status: wanted } = subscription;
  oneOf(event, TYPES);
  if (!PER_PANE.includes(event)) return session.events.follow(event);
  if (typeof pane_id !== "string") throw invalidRequest("missing field `pane_id`");
  const pane = session.pane(pane_id);
  if (event === "pane.scroll_changed") return () => undefined;

  if (event === "pane.output_matched") {
    const match = outputMatcher(session, subscription);
    let matching = false;
    return () => {
      const data = pane.closed ? undefined : match();
      const appeared = data && !matching;
      matching = Boolean(data);
      return appeared ? { event, data } : undefined;
    };
  }
  const shown = (): Json => ({ agent_status: pane.occupant.status, ...pane.metadata.fields(), tokens: undefined });
  let last = wanted ? undefined : shown();
  return () => {
    const now = shown();
    if (pane.closed || Bun.deepEquals(now, last)) return undefined;
    last = now;
    const data = { pane_id: pane.id, workspace_id: pane.tab.workspace.id, agent: pane.occupant.agent, ...now };
    return !wanted || wanted === now.agent_status ? { event, data } : undefined;
  };
}

export const eventMethods: Methods = {
  "events.subscribe subscriptions": async ({ subscriptions }, { session, signal, stream, id }) => {
    const sources: Source[] = subscriptions.map((subscription: Json) => follow(session, subscription));
    stream({ id, result: { type: "subscription_started" } });
    while (!signal.aborted) {
      for (const line of sources.map((next) => next())) if (line) stream(line);
      await Bun.sleep(DELIVERY_MS);
    }
    return {};
  },
  "events.wait match_event": () => {
    throw new HerdrError("unsupported_event_wait_match", "events.wait currently supports pane agent status matches");
  },
};
