// Watches one proved agent's screen and transcript, and times how long it has shown no sign of work.
import { activityIn, hasReportedGate, type Look } from "@drover/core/fleet/look";
import type { Proved } from "@drover/core/fleet/prove";
import type { Goal, Story } from "@drover/core/fleet/story";
import { type ProcessId, sameProcess } from "@drover/core/proc/identity";
import { startedAt } from "@drover/core/proc/inspect";
import { type Graces, type Present, SETTLING } from "./decide";
import type { Server } from "./server";
import { type Sighting, sight, sightUnread } from "./sighting";

/** A screen can trail the cue to look at it, so each cue is worth this many looks. */
const LOOKS_PER_CUE = 2;
/** Clocks and process start times are not exact. */
const SLACK = 100;

export class Observer {
  look: Look | null = null;
  sighting: Sighting | null = null;
  /** When the marker was first seen on screen. */
  sightedAt = 0;
  private lookedAt = Number.NEGATIVE_INFINITY;
  private owed = 0;
  /** Waits that began together must not all look together, which would hold up any ending behind them. */
  private readonly stagger = 1 - Math.random() / 3;
  private cue = "";
  /** Changes with each sign of work on screen, or in the transcript. */
  private shown: number | bigint = 0;
  private events = 0;
  private quietSince = performance.now();
  private settlesAt = 0;
  /** After a resume the agent is expected to rest until this time, or until it is prompted in its new life. */
  private restsUntil = 0;
  private term: string | null = null;
  private born = 0;

  constructor(
    private readonly server: Server,
    private readonly goal: Goal,
    private readonly story: Story,
    private readonly graces: Graces,
    /** The process that was given the mission. */
    private process: ProcessId | null,
  ) {}

  /** Call when the agent is found, or found again. Nothing seen before then says that it rests now. */
  meet(proved: Proved): void {
    const now = performance.now();
    const term = proved.pane.terminal_id;
    if (this.process && !sameProcess(this.process, proved.process)) {
      const age = Date.now() - startedAt(proved.process);
      this.restsUntil = now + this.graces.resume - age;
    } else if (this.term !== null && this.term !== term) this.settlesAt = now + SETTLING;
    [this.term, this.process, this.born] = [term, proved.process, startedAt(proved.process) - SLACK];
    this.quietSince = now;
    this.look = this.sighting = null;
  }

  /** Whether to read the screen in this round. A tool call is a cue because a gate may follow it. */
  wantsLook({ pane, conversation }: Proved): boolean {
    const cue = `${pane.agent_status} ${this.story.turnEnded} ${this.story.prompts} ${this.openTools().length}`;
    if (cue !== this.cue) [this.cue, this.owed] = [cue, LOOKS_PER_CUE];
    const { look, lookWithoutTranscript } = this.server.pace;
    const interval = this.story.reads(conversation.transcript) ? look * this.stagger : lookWithoutTranscript;
    return performance.now() - this.lookedAt >= interval || this.owed > 0 || this.look === null;
  }

  async readScreen(proved: Proved): Promise<void> {
    this.lookedAt = performance.now();
    const ansi = await this.server.inTurn(() => proved.herdr.screen(proved.pane.pane_id));
    const now = performance.now();
    const before = this.look;
    const screen = before?.ansi === ansi ? before.screen : proved.agent.readScreen(ansi);
    const activity = activityIn(proved, screen);
    this.look = { ansi, screen, activity };
    this.owed--;
    if (activity === "working" || activity !== before?.activity) this.quietSince = now;
    if (screen === before?.screen) return;

    // A draft, a clock or a changing hint is not the agent's work.
    const readable = screen.composer !== "unreadable";
    const shown = Bun.hash(readable ? JSON.stringify(screen.dialog ?? [screen.messages, screen.queued]) : ansi);
    if (shown !== this.shown) [this.shown, this.quietSince] = [shown, now];
    if (screen.working) this.restsUntil = 0;
    const hasTranscript = this.story.reads(proved.conversation.transcript);
    const sighting = proved.agent.readable ? sight(screen, this.goal, hasTranscript) : sightUnread(ansi, this.goal);
    if (sighting && !this.sighting) this.sightedAt = now;
    this.sighting = sighting;
  }

  /** The running background tasks, by their commands where the transcript has them. */
  background({ conversation }: Proved): string[] {
    const drawn = this.look?.screen.background ?? [];
    if (drawn.length === 0 && conversation.state !== "shell") return [];
    const commands = this.story.backgroundTasks(this.born);
    return commands.length > 0 ? commands : drawn.length > 0 ? drawn : ["a background shell"];
  }

  openTools(): string[] {
    return this.story.openTools(this.born);
  }

  present(proved: Proved): Present {
    const now = performance.now();
    const activity = this.look?.activity ?? "unreadable";
    const openTools = this.openTools().length;
    const settling = now < this.settlesAt || (now < this.restsUntil && this.story.promptedAt < this.born);
    const busy = this.story.events !== this.events || openTools > 0;
    if (busy && activity !== "blocked") this.quietSince = now;
    this.events = this.story.events;
    return {
      activity,
      dialog: this.look?.screen.dialog ?? null,
      reported: hasReportedGate(proved),
      word: proved.conversation.state,
      turnEnded: this.story.turnEnded,
      openTools,
      background: this.background(proved).length,
      quietFor: now - this.quietSince,
      settling,
    };
  }
}
