// What a transcript says of one mission: whether it ended, and what the agent was last doing.
import { fields, string } from "../agents/json";
import { markerInText, type Sought } from "../agents/marker";
import { TranscriptFollower, transcriptSize } from "../agents/transcript";
import type { Agent, Stop, TranscriptEvent } from "../agents/types";
import { errorMessage } from "../cli/failure";
import { log } from "../cli/log";
import { MIB } from "../cli/text";
import { failMarkerOf, type Mission, promptDigest } from "./journal";

/** What ends a mission. Without `done`, no reply does. */
export interface Goal {
  done: Sought | null;
  failed: string | null;
  /** The journalled dispatch that asked for it. */
  mission: Mission | null;
}

export interface Finding {
  result: "marker" | "gave_up";
  line: string;
  /** The reply that holds the line. */
  answer: string;
  at: string | null;
}

/** How much of a transcript's past is searched. */
export const HISTORY_BYTES: number = 64 * MIB;

export function goalOf(mission: Mission): Goal {
  return { done: mission.marker, failed: mission.fail_marker ?? failMarkerOf(mission.marker), mission };
}

/** Whether an earlier task may have ended in the same words: a pattern, or a marker such as a bare TASK_DONE. */
export function isReusable({ done }: Goal): boolean {
  return typeof done !== "string" || !/\d|_[a-f]{4,}$/.test(done);
}

/** Of the two markers, the later in the reply. */
function findIn(answer: string, goal: Goal, endsTurn: boolean, at: string | null): Finding | null {
  const done = goal.done === null ? null : markerInText(answer, goal.done, endsTurn);
  const failed = goal.failed === null ? null : markerInText(answer, goal.failed, endsTurn);
  if (failed !== null && (done === null || answer.lastIndexOf(failed) >= answer.lastIndexOf(done))) {
    return { result: "gave_up", line: failed, answer, at };
  }
  return done === null ? null : { result: "marker", line: done, answer, at };
}

interface Call {
  label: string;
  at: number;
}

export class Story {
  finding: Finding | null = null;
  /** The last reply since the last prompt. */
  reply: string | null = null;
  stop: Stop | null = null;
  turnEnded = false;
  /** When the last prompt came, in milliseconds since 1970. */
  promptedAt = 0;
  /** How many prompts and how many events of any kind were read. */
  prompts = 0;
  events = 0;
  private replyIsLast = false;
  /** A queued mission starts only at its prompt. Until then a reusable marker is the running task's. */
  private begun: boolean;
  private readonly open = new Map<string, Call>();
  private readonly detached = new Map<string, Call>();
  private readonly followers = new Map<string, TranscriptFollower | null>();

  constructor(private readonly goal: Goal) {
    this.begun = !(goal.mission?.state === "queued" && isReusable(goal));
  }

  /** Adds a transcript to those that `read` follows. An agent starts a new one at `/clear`. */
  follow(agent: Agent, path: string): void {
    if (this.followers.has(path)) return;
    const { mission } = this.goal;
    const start = mission?.transcript === path ? mission.offset : 0;
    this.attempt(path, () => {
      const offset = Math.max(start, transcriptSize(path) - HISTORY_BYTES);
      this.followers.set(path, new TranscriptFollower(agent, path, offset));
    });
  }

  read(): void {
    for (const [path, follower] of this.followers) {
      this.attempt(path, () => {
        while (follower?.behind) for (const event of follower.read()) this.add(event);
      });
    }
  }

  /** Whether this transcript is being read. */
  reads(path: string | null): boolean {
    return path !== null && this.followers.get(path) != null;
  }

  /** The tools that were called since `time` and have not returned. An earlier one died with its process. */
  openTools(time: number): string[] {
    return labelsSince(this.open, time);
  }

  backgroundTasks(time: number): string[] {
    return labelsSince(this.detached, time);
  }

  add(event: TranscriptEvent): void {
    if (event.type === "usage" || event.type === "queued") return;
    this.events++;
    if (event.type === "turn_end") this.endTurn(event.stop, event.time);
    else if (event.type === "tool_result") this.open.delete(event.id);
    else {
      this.turnEnded = false;
      this.stop = null;
      this.replyIsLast = event.type === "reply";
      if (event.type === "prompt") this.addPrompt(event.text, event.origin, event.time);
      else if (event.type === "tool_call") this.addCall(event.id, event.name, event.input, event.time);
      else {
        this.reply = event.text;
        this.search(false, event.time);
      }
    }
  }

  /** A transcript that cannot be read is given up, and the screen may still tell. */
  private attempt(path: string, work: () => void): void {
    try {
      work();
    } catch (error) {
      this.followers.set(path, null);
      log.warn(`Cannot read the transcript ${path} (${errorMessage(error)})`);
    }
  }

  private search(endsTurn: boolean, time: string | null): void {
    if (this.begun) this.finding = findIn(this.reply ?? "", this.goal, endsTurn, time) ?? this.finding;
  }

  private endTurn(stop: Stop | null, time: string | null): void {
    if (this.replyIsLast && stop === null) this.search(true, time);
    this.stop = stop ?? this.stop;
    this.turnEnded = true;
    this.replyIsLast = false;
    this.open.clear();
  }

  private addPrompt(text: string, origin: string, time: string | null): void {
    this.open.clear();
    for (const id of this.detached.keys()) if (origin === "task" && text.includes(id)) this.detached.delete(id);
    if (origin !== "human") return;
    this.prompts++;
    this.promptedAt = Date.parse(time ?? "") || Date.now();
    this.reply = null;
    const { done, mission } = this.goal;
    const isOurs = mission?.digest === promptDigest(text);
    const asksAgain = typeof done === "string" && text.includes(done);
    if (isOurs || asksAgain || (!mission && isReusable(this.goal))) this.finding = null;
    this.begun ||= isOurs;
  }

  private addCall(id: string, name: string, input: unknown, time: string | null): void {
    const at = Date.parse(time ?? "") || Date.now();
    const { command, description, run_in_background: detaches } = fields(input);
    this.open.set(id, { label: name, at });
    if (detaches === true) this.detached.set(id, { label: string(command) ?? string(description) ?? name, at });
  }
}

function labelsSince(calls: Map<string, Call>, time: number): string[] {
  return [...calls.values()].filter(({ at }) => at >= time).map(({ label }) => label);
}
