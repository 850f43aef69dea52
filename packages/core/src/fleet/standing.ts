// How the mission of a live agent stands, for those who look again and again.
import { type Ending, endingOf, storyOf } from "./ending";
import type { Mission } from "./journal";
import type { Proved } from "./prove";
import { goalOf, isReusable, type Story } from "./story";

/** By agent, so that a later look reads only what was added, and a new mission frees the last one's. */
const stories = new Map<string, { key: string; story: Story }>();

/**
 * As `endingOf`, but it also reads the conversation that the agent is in now. The journal may not know that one:
 * Codex has none before its first prompt, and `/clear` starts another.
 */
export function standingOf(mission: Mission, { agent, conversation, pane }: Proved): Ending | null {
  const { ending } = mission;
  if (ending?.result === "marker" || ending?.result === "gave_up") return endingOf(mission);

  const known = stories.get(pane.terminal_id);
  const story = known?.key === mission.key ? known.story : storyOf(mission);
  stories.set(pane.terminal_id, { key: mission.key, story });
  // In another conversation, a marker such as a bare TASK_DONE may be another task's.
  const isSafe = !isReusable(goalOf(mission)) || conversation.session === (mission.session ?? conversation.session);
  if (conversation.transcript && isSafe) story.follow(agent, conversation.transcript);
  story.read();

  const { finding } = story;
  if (finding) return { result: finding.result, final: true, at: finding.at, cause: null, via: "transcript" };
  return ending ? { ...ending, final: false, cause: ending.cause ?? null, via: "journal" } : null;
}
