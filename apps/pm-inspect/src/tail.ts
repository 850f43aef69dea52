import { AGENTS, agentFor } from "@drover/core/agents/registry";
import type { Agent } from "@drover/core/agents/types";
import { type Command, defineCommand } from "@drover/core/cli/command";
import { Exit, Failure, failure, toFailure } from "@drover/core/cli/failure";
import { log } from "@drover/core/cli/log";
import { commandLine } from "@drover/core/cli/quote";
import type { Fields, ResultRecord } from "@drover/core/cli/record";
import { indent, paint } from "@drover/core/cli/terminal";
import { MIB } from "@drover/core/cli/text";
import { hasBeen, isName, readName } from "@drover/core/fleet/names";
import { forEachTarget } from "@drover/core/fleet/pipe";
import { findPlace, orOwnPane, type Place, placeFields } from "@drover/core/fleet/place";
import type { Proved } from "@drover/core/fleet/prove";
import { TARGET_FLAGS, type Target, targetWords } from "@drover/core/fleet/target";
import { findNamedTranscript } from "@drover/core/fleet/transcripts";
import { liveTranscript, SEARCHED } from "./transcript";
import { lastTurns, type Turn } from "./turns";

/** A transcript is always found by its session's id, never as the newest in a folder: that could be a neighbour's. */
interface Source {
  agent: Agent;
  /** Null until the conversation's first prompt. */
  path: string | null;
  live: boolean;
  warning: string | null;
}

function ofLiveAgent(proved: Proved, target: Target): Source {
  const { agent, conversation, pane } = proved;
  if (!agent.readable) {
    const hint = commandLine("pm-inspect", "read", ...targetWords(target));
    throw failure("no_transcript", `Drover cannot read the transcripts of ${agent.backend}`, { hint });
  }
  if (conversation.session === null) {
    const cause = agent.backend === "codex" ? "it has had no prompt yet, or herdr's" : "herdr's";
    const message = `The session of ${pane.terminal_id} is not known: ${cause} integration was missing when it started`;
    throw failure("no_transcript", message, { hint: `herdr integration install ${agent.backend}` });
  }
  const warning =
    conversation.source === "launch"
      ? "This is the session that the agent was started with. It may have left it"
      : null;
  return { agent, path: liveTranscript(proved), live: true, warning };
}

/** The conversation that an agent was in when it ended: by its name's record, or else by what its pane still holds. */
function ofEndedAgent(target: Target, place: Place | null, absence: Failure): Source {
  const recorded = target.name && isName(target.name) ? readName(target.name) : null;
  const named = recorded && (!target.process || hasBeen(recorded, target.process)) ? recorded : null;
  const listed = place?.pane.agent_session;
  const agent = named ? AGENTS[named.backend] : agentFor(listed?.agent ?? "");
  const session = named ? named.session : listed?.value;
  if (!agent || !session || (target.expectSession ?? session) !== session) throw absence;
  const path = findNamedTranscript(agent.backend, session, named);
  if (path === null) throw absence;
  return { agent, path, live: false, warning: `${absence.message}. This is its last conversation` };
}

async function sourceOf(target: Target, fields: Fields): Promise<Source> {
  let place: Place;
  try {
    place = await findPlace(target);
  } catch (error) {
    if (error instanceof Failure && error.status === Exit.gone) return ofEndedAgent(target, null, error);
    throw error;
  }
  Object.assign(fields, placeFields(place));
  return place.agent ? ofLiveAgent(place.agent, target) : ofEndedAgent(target, place, toFailure(place.absence));
}

function render(record: ResultRecord): string | undefined {
  if (!record.ok) return undefined;
  const turns = (record.turns as Turn[]).map(
    ({ role, ts, text }) =>
      `${paint(role === "user" ? "cyan" : "bold", role)} ${paint("dim", ts ?? "")}\n${indent(text)}`,
  );
  return turns.join("\n\n") || "Nothing has been said in this conversation";
}

export const tail: Command = defineCommand({
  name: "tail",
  kind: "agent",
  masked: true,
  summary: "Print the last prompts and replies of an agent's live conversation",
  synopsis: ["pm-inspect tail [- | --term T | --name N] [--session S] [--n N] [--chars N]"],
  examples: [["Read the last reply whole", "pm-inspect tail --name api --n 1 --chars 20000"]],
  flags: {
    n: { type: "integer", min: 1, max: 1000, default: "12", description: "How many turns" },
    chars: { type: "integer", min: 1, max: 100_000, default: "800", description: "How many characters of each" },
    ...TARGET_FLAGS,
  },
  maxOperands: 1,
  render,
  async run(context) {
    const { n, chars } = context.flags;
    await forEachTarget(await orOwnPane(context), {
      async act({ target, fields }) {
        const { agent, path, live, warning } = await sourceOf(target, fields);
        const { turns, limited } = path === null ? { turns: [], limited: false } : lastTurns(agent, path, n, chars);
        const bound = limited ? `Only the last ${SEARCHED / MIB} MiB of the transcript were searched` : null;
        const warnings = [warning, bound].filter((one) => one !== null);
        warnings.forEach(log.warn);
        return { ok: true, path, live, turns, warnings };
      },
    });
  },
});
