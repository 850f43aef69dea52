// How a journalled mission ended. It needs no server and no live agent, and no wait need have run.
import { AGENTS } from "../agents/registry";
import { amendDispatch, journal, type Mission } from "./journal";
import { hasBeen, isName, readName } from "./names";
import { piTranscriptOf } from "./pi-transcript";
import type { Proved } from "./prove";
import { goalOf, isReusable, Story } from "./story";
import { findTranscript } from "./transcripts";

export interface Ending {
  /** `marker` or `gave_up`; or else what a wait last saw: `blocked`, `idle_no_marker` or `gone`. */
  result: string;
  /** Only `marker` and `gave_up` are final. From the others the mission can go on. */
  final: boolean;
  at: string | null;
  cause: string | null;
  via: "journal" | "transcript";
}

function isFinal(result: string | undefined): boolean {
  return result === "marker" || result === "gave_up";
}

/** The mission's own transcript, then those of the conversations that its agent went on to. */
export function transcriptsOf(mission: Mission): string[] {
  const recorded = mission.name && isName(mission.name) ? readName(mission.name) : null;
  const named = recorded && hasBeen(recorded, mission.process) && !isReusable(goalOf(mission)) ? recorded : null;
  const from = named?.sessions.indexOf(mission.session ?? "") ?? -1;
  // Codex has no session before its first prompt, so then the name's current one is the mission's.
  const later = (from < 0 ? named?.sessions.slice(-1) : named?.sessions.slice(from + 1)) ?? [];
  const env = { ...process.env, ...named?.env };
  const locate = (session: string | null): string | null =>
    session && findTranscript(mission.backend, session, mission.cwd, env);
  const own = mission.transcript ?? locate(mission.session) ?? piTranscriptOf(mission, env);
  return [own, ...later.map(locate)].filter((path) => path !== null);
}

/** What the transcripts say of the mission so far: its marker, the last reply, why the last turn stopped. */
export function storyOf(mission: Mission): Story {
  const story = new Story(goalOf(mission));
  for (const path of transcriptsOf(mission)) story.follow(AGENTS[mission.backend], path);
  story.read();
  return story;
}

/** By agent, so that a later look reads only what was added, and a new mission frees the last one's. */
const stories = new Map<string, { key: string; story: Story }>();

/** With the conversation that the agent is in now: Codex has none before its first prompt, and `/clear` starts another. */
function liveStoryOf(mission: Mission, { agent, conversation, pane }: Proved): Story {
  const known = stories.get(pane.terminal_id);
  const story = known?.key === mission.key ? known.story : storyOf(mission);
  stories.set(pane.terminal_id, { key: mission.key, story });
  // In another conversation, a marker such as a bare TASK_DONE may be another task's.
  const isSafe = !isReusable(goalOf(mission)) || conversation.session === (mission.session ?? conversation.session);
  if (conversation.transcript && isSafe) story.follow(agent, conversation.transcript);
  story.read();
  return story;
}

/** Null while nothing shows that it has ended. Give its agent if that is live: the journal may not know its conversation. */
export function endingOf(mission: Mission, live?: Proved): Ending | null {
  const { ending } = mission;
  const recorded: Ending | null = ending
    ? {
        result: ending.result,
        final: isFinal(ending.result),
        at: ending.at,
        cause: ending.cause ?? null,
        via: "journal",
      }
    : null;
  if (recorded?.final) return recorded;
  const { finding } = live ? liveStoryOf(mission, live) : storyOf(mission);
  return finding ? { result: finding.result, final: true, at: finding.at, cause: null, via: "transcript" } : recorded;
}

export function isFinished(mission: Mission, live?: Proved): boolean {
  return endingOf(mission, live)?.final === true;
}

/** Journals what a wait saw. Nothing but another final ending replaces a final one. */
export async function recordEnding(mission: Mission, result: string, cause: string | null): Promise<void> {
  const before = journal().find(({ key }) => key === mission.key)?.ending;
  if (isFinal(before?.result) && (!isFinal(result) || before?.result === result)) return;
  await amendDispatch(mission.key, { ending: { result, at: new Date().toISOString(), cause } });
}
