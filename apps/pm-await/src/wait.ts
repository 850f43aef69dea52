// One wait: rounds of observing and deciding, until a round gives an ending or the time is up.
import { AGENTS } from "@drover/core/agents/registry";
import { type Failure, toFailure } from "@drover/core/cli/failure";
import { transcriptsOf } from "@drover/core/fleet/ending";
import { amendDispatch, dispatchesTo } from "@drover/core/fleet/journal";
import { reportsGates } from "@drover/core/fleet/look";
import type { Proved } from "@drover/core/fleet/prove";
import { type Finding, type Goal, isReusable, Story } from "@drover/core/fleet/story";
import type { Target } from "@drover/core/fleet/target";
import { findNamedTranscript } from "@drover/core/fleet/transcripts";
import { ServerFault } from "@drover/core/herdr/transport";
import { liveness } from "@drover/core/proc/identity";
import {
  type AbsentVerdict,
  DEATH_STEADY,
  DIALOG_STEADY,
  decideAbsent,
  decidePresent,
  type Graces,
  type PresentVerdict,
} from "./decide";
import { type Asked, chooseGoal } from "./goal";
import { Observer } from "./observer";
import { warn } from "./progress";
import { type Server, serverAt } from "./server";
import { isAbsence, Tracker } from "./tracker";

export type Found = Finding & { via: "screen" | "transcript" | "journal" };
export type Verdict = Found | NonNullable<PresentVerdict | AbsentVerdict> | "timeout";

/** Claude Code stores a reply about 100 ms after it draws it. An answer cut by the screen's top is worth that wait. */
const TRANSCRIPT_LAG = 700;
/** An ending that the first round saw gets this long to be confirmed, however short the timeout. */
const CONFIRMING = 1000;
/** How often a wait that reads the screen also asks which conversation the agent is in. */
const REFRESH = 500;
/** How often it proves that the agent still has the foreground, where nothing else calls for that. */
const RECHECK = 5000;

export class Wait {
  readonly story: Story;
  readonly observer: Observer;
  /** The agent as it was last proved. */
  met: Proved | null = null;
  private refreshedAt = Number.NEGATIVE_INFINITY;
  private checkedAt = performance.now();
  private warnedOfOutage = false;
  /** Set where the next round is due in this many milliseconds, before the tick: an ending is all but steady, say. */
  private soon: number | null = null;
  /** What the transcript held before the wait began. */
  private readonly earlier: Finding | null;

  /** Proves the target and reads its mission so far. An agent that is not there may have finished, or be back soon. */
  static async begin(target: Target, asked: Asked, graces: Graces): Promise<Wait> {
    const server = serverAt(target.socket);
    const tracker = new Tracker(server, target);
    tracker.marker = asked.marker ?? null;
    try {
      await tracker.start();
    } catch (error) {
      if (!isAbsence(error) || error.reason === "ambiguous_session") throw error;
      tracker.lose(error);
    }
    const sent = dispatchesTo({ ...tracker.target, named: tracker.proved?.named ?? tracker.named() });
    const goal = chooseGoal(asked, sent);
    return new Wait(server, tracker, goal, graces, goal.mission === sent.at(-1));
  }

  private constructor(
    private readonly server: Server,
    readonly tracker: Tracker,
    readonly goal: Goal,
    private readonly graces: Graces,
    /** Whether nothing was sent to the agent after the mission. */
    private readonly isLatest: boolean,
  ) {
    const { mission } = goal;
    tracker.marker = mission?.marker ?? tracker.marker;
    this.story = new Story(goal);
    this.observer = new Observer(server, goal, this.story, graces, mission?.process ?? tracker.target.process ?? null);
    if (mission) for (const path of transcriptsOf(mission)) this.story.follow(AGENTS[mission.backend], path);
    if (tracker.proved) this.followTranscript(tracker.proved);
    else if (!mission) this.followLastSession();
    this.story.read();
    this.earlier = this.story.finding;
  }

  async until(deadline: number): Promise<Verdict> {
    this.server.waits++;
    const expiry = Promise.withResolvers<"timeout">();
    let timer: Timer | undefined;
    let over = false;
    const rounds = async (): Promise<Verdict> => {
      let verdict = await this.firstRound();
      // From here on a server that hangs cannot hold the wait past its time.
      const isEnding = this.tracker.absence || this.observer.sighting || this.observer.look?.activity === "blocked";
      const left = Math.max(isEnding ? CONFIRMING : 0, deadline - performance.now());
      timer = setTimeout(() => expiry.resolve("timeout"), left);
      while (verdict === null && !over) {
        await (this.soon === null ? this.server.tick() : Bun.sleep(Math.ceil(this.soon) + 1));
        this.soon = null;
        verdict = await this.round();
      }
      return verdict ?? "timeout";
    };
    // A round can be held up by a slow server, of which the transcript needs nothing.
    const reading = async (): Promise<Verdict> => {
      while (!over) {
        await this.server.tick();
        this.story.read();
        const { finding } = this.story;
        if (finding && finding !== this.earlier) return { ...finding, via: "transcript" };
      }
      return "timeout";
    };
    try {
      return await Promise.race([rounds(), reading(), expiry.promise]);
    } finally {
      over = true;
      clearTimeout(timer);
      this.server.waits--;
    }
  }

  /** A server that cannot be reached at the start is an error, unless a live agent shows that it is being replaced. */
  private async firstRound(): Promise<Verdict | null> {
    const { absence, target } = this.tracker;
    if (!absence) return this.round();
    const replaced = absence.reason === "server_down" && !!target.process && liveness(target.process) === "alive";
    if (absence instanceof ServerFault && !replaced) return this.stored() ?? "server_fault";
    return this.stored() ?? decideAbsent({ ...this.tracker.lose(absence), steadyFor: 0 }, this.graces);
  }

  private async round(): Promise<Verdict | null> {
    try {
      const verdict = await this.observe(await this.tracker.follow());
      this.tracker.settle();
      return verdict;
    } catch (error) {
      if (!isAbsence(error)) throw error;
      return this.miss(error);
    }
  }

  private async observe(proved: Proved): Promise<Verdict | null> {
    const { observer, tracker } = this;
    if (proved !== this.met) observer.meet(proved);
    this.met = proved;
    await this.askForReport(proved);
    const looks = observer.wantsLook(proved);
    if (looks) await this.look(proved, performance.now() - this.refreshedAt >= REFRESH);
    const first = this.judge(proved);
    // A marker of this mission alone needs no further request, so long as the pane id cannot have been given out again.
    const isSure = ({ via }: Found): boolean => via !== "screen" || (!isReusable(this.goal) && tracker.isUndisturbed());
    if (typeof first === "object" && first !== null && isSure(first)) return first;
    if (first === null && !(looks && performance.now() - this.checkedAt >= RECHECK)) return null;

    // A state is judged on a fresh look. A pane id is only an address, so what it showed counts after a new proof.
    if (typeof first === "string") await this.look(proved, true);
    await tracker.confirm(proved);
    this.checkedAt = performance.now();
    return this.judge(proved);
  }

  /** The shared list is too slow for a gate that shows nowhere but in the status. */
  private async askForReport(proved: Proved): Promise<void> {
    const { report } = this.server.pace;
    if (report === null || !reportsGates(proved)) return;
    const pane = await proved.herdr.pane(proved.pane.pane_id);
    if (pane.terminal_id === proved.pane.terminal_id) proved.pane = pane;
    this.soon = report;
  }

  private async look(proved: Proved, refresh: boolean): Promise<void> {
    if (refresh) {
      this.refreshedAt = performance.now();
      this.tracker.refresh(proved);
      this.followTranscript(proved);
    }
    await this.observer.readScreen(proved);
    this.story.read();
  }

  private judge(proved: Proved): Verdict | null {
    const seen = this.observer.present(proved);
    if ((seen.dialog || seen.reported) && seen.quietFor < DIALOG_STEADY) this.soon = DIALOG_STEADY - seen.quietFor;
    // A prompt reaches the screen before the transcript, so a marker from before the wait may be the last task's.
    const doubted = seen.activity === "working" && this.story.finding === this.earlier && isReusable(this.goal);
    const stored = doubted ? null : this.stored();
    const { sighting, sightedAt } = this.observer;
    if (stored?.via === "transcript" || !sighting) return stored ?? decidePresent(seen, this.graces);
    const awaitsTranscript = sighting.cut && performance.now() - sightedAt < TRANSCRIPT_LAG;
    return awaitsTranscript ? null : { ...sighting, via: "screen" };
  }

  private miss(absence: Failure): Verdict | null {
    const seen = this.tracker.lose(absence);
    this.story.read();
    if (seen.server === "up" && seen.steadyFor < DEATH_STEADY) this.soon = DEATH_STEADY - seen.steadyFor;
    if (seen.server === "down" && seen.steadyFor > 1000 && !this.warnedOfOutage) {
      this.warnedOfOutage = true;
      warn(`${absence.message}. Waiting for it to come back`);
    }
    return this.stored() ?? decideAbsent(seen, this.graces);
  }

  /** The ending that the transcript holds, or that an earlier wait journalled. */
  private stored(): Found | null {
    if (this.story.finding) return { ...this.story.finding, via: "transcript" };
    const { mission, failed } = this.goal;
    const result = mission?.ending?.result;
    if (!mission || !this.isLatest || this.story.events > 0 || (result !== "marker" && result !== "gave_up"))
      return null;
    const line = result === "marker" ? mission.marker : (failed ?? "");
    return { result, line, answer: line, at: mission.ending?.at ?? null, via: "journal" };
  }

  private followTranscript({ agent, conversation: { session, transcript } }: Proved): void {
    if (!transcript) return;
    this.story.follow(agent, transcript);
    const { mission } = this.goal;
    if (!mission || mission.transcript || (mission.session ?? session) !== session) return;
    // An agent has no transcript before its first prompt. Once it is dead, only the journal can lead to it.
    mission.transcript = transcript;
    amendDispatch(mission.key, { transcript }).catch((error) => warn(toFailure(error).message));
  }

  private followLastSession(): void {
    const named = this.tracker.named();
    const session = named?.session ?? this.tracker.target.session;
    if (!session) return;
    for (const agent of named ? [AGENTS[named.backend]] : Object.values(AGENTS)) {
      const path = findNamedTranscript(agent.backend, session, named);
      if (path) this.story.follow(agent, path);
    }
  }
}
