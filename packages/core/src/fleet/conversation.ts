// Which conversation a live agent is in. Its own word goes before herdr's, which can be missing, stale or a nested run's.
import { closeSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { textOrNull } from "../cli/record";
import { sameProcess } from "../proc/identity";
import { environmentOf, openFiles, startedAt } from "../proc/inspect";
import { parseObject } from "../store/files";
import type { NamedAgent } from "./names";
import type { Occupant } from "./occupant";
import { claudeFolder, type Environment, findTranscript, rolloutId } from "./transcripts";

export interface Conversation {
  session: string | null;
  /** `agent`: its own word, now. `record`: its hook's last word. `launch`: its arguments, which `/clear` outdates. */
  source: "agent" | "record" | "herdr" | "launch" | null;
  /** Null until the first prompt, and where the session is not known. */
  transcript: string | null;
  /** Claude Code's own word on its turn: `idle`, `busy`, `waiting`, or `shell` (only background shells run). */
  state: string | null;
}

type Speaker = Occupant & { named?: NamedAgent | null };

function modifiedAt(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

/** Clocks and file times are not exact. */
const SLACK = 2000;

function claudeWord(occupant: Occupant, env: Environment): Partial<Conversation> | null {
  for (const pid of occupant.pids) {
    const path = join(claudeFolder(env), "sessions", `${pid}.json`);
    try {
      const word = parseObject(readFileSync(path, "utf8"));
      const session = textOrNull(word?.sessionId);
      // A file that an earlier process with this pid left behind is not this agent's word.
      const isOurs =
        word?.procStart === occupant.process.start || modifiedAt(path) >= startedAt(occupant.process) - SLACK;
      if (session && isOurs) return { session, state: textOrNull(word?.status) };
    } catch {
      // Not written yet, or a Claude Code that keeps no such file.
    }
  }
  return null;
}

/** Whether a rollout is that of a subagent or of `codex exec`, and so not a conversation in a pane. */
function isNestedRollout(path: string): boolean {
  const head = Buffer.alloc(2048);
  try {
    const fd = openSync(path, "r");
    readSync(fd, head);
    closeSync(fd);
  } catch {
    return true;
  }
  return /"originator":"codex_exec"|"source":(?:"exec"|\{)/.test(head.toString());
}

function codexWord(occupant: Occupant): Partial<Conversation> | null {
  const open = occupant.pids.flatMap((pid) => openFiles(pid) ?? []);
  const rollouts = open.filter((path) => rolloutId(path) && !isNestedRollout(path));
  // After /clear the old rollout can stay open.
  const [transcript] = rollouts.sort((a, b) => modifiedAt(b) - modifiedAt(a));
  return transcript ? { session: rolloutId(transcript), transcript } : null;
}

function sessionInArguments(argv: string[]): string | null {
  const line = argv.join("\0");
  if (line.includes("\0--fork-session")) return null;
  const match = /\0(?:--resume|-r|resume|--session-id|--session)[\0=]([0-9a-f-]{36}|\/[^\0]+)(?:\0|$)/.exec(line);
  return match?.[1] ?? null;
}

/**
 * Whether only herdr says that the agent is in this conversation. A pane keeps its session for whatever starts there
 * next, so that cannot prove that one process carries on another's.
 */
export function isHearsay({ session, source }: Conversation, argv: string[]): boolean {
  const launched = sessionInArguments(argv);
  return source === "herdr" && !(launched !== null && session?.includes(launched));
}

export function conversationOf(speaker: Speaker): Conversation {
  const { agent, pane, process: id, named } = speaker;
  const env = environmentOf(id.pid) ?? { ...process.env, ...named?.env };
  const locate = (session: string): string | null => findTranscript(agent.backend, session, speaker.cwd, env);
  const of = (session: string | null, source: Conversation["source"]): Conversation => ({
    session,
    source: session ? source : null,
    transcript: session ? locate(session) : null,
    state: null,
  });

  const word =
    agent.backend === "claude" ? claudeWord(speaker, env) : agent.backend === "codex" ? codexWord(speaker) : null;
  if (word?.session) {
    const transcript = word.transcript ?? locate(word.session);
    return { session: word.session, source: "agent", transcript, state: word.state ?? null };
  }
  const recorded = named && sameProcess(named.process, id) ? named.session : null;
  // Claude Code's hook and pi's extension report each change at once.
  const reports = agent.backend === "claude" || (agent.backend === "pi" && Boolean(named?.transcript));
  if (recorded && reports) return of(recorded, "record");

  const launched = sessionInArguments(speaker.argv);
  const listed = of(pane.agent_session?.agent === agent.backend ? pane.agent_session.value : null, "herdr");
  // A restored shell's session sticks to whatever starts there, so one that this process never wrote to is not its own.
  const isForeign =
    listed.transcript !== null &&
    listed.session !== launched &&
    (modifiedAt(listed.transcript) < startedAt(id) ||
      (agent.backend === "codex" && isNestedRollout(listed.transcript)));
  if (listed.session && !isForeign) return listed;
  return recorded ? of(recorded, "record") : of(launched, "launch");
}
