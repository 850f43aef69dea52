// One herdr server, shared by every wait on it. The more waits there are, the less each of them asks.
import { statSync } from "node:fs";
import { liveAgents, type Proved } from "@drover/core/fleet/prove";
import { type Herdr, herdrAt } from "@drover/core/herdr/client";
import type { Pane } from "@drover/core/herdr/types";
import { listTabs, withStatuses } from "./tabs";

/** Intervals in milliseconds. */
export interface Pace {
  /** Between reads of the transcript. */
  tick: number;
  /** Between lists of the panes, whose statuses are cues to look. */
  list: number;
  /** Between questions about the status of an agent that reports its gates. Null where the list must do. */
  report: number | null;
  /** Between looks at a screen without a cue: where there is a transcript, and where the screen is all there is. */
  look: number;
  lookWithoutTranscript: number;
}

/** Up to this many waits read their screens at every tick, twice as often as herdr's own waits do. */
const FEW = 5;
const AT_ONCE = 8;
/** Among more waits, how long a list of panes is kept current from the tabs before it is made anew. */
const RELIST = 5000;
/** A server does nothing else while it lists, so a slow one is left alone for twice as long as it took, up to this. */
const MAX_REST = 2000;

export function paceFor(waits: number): Pace {
  if (waits <= FEW) return { tick: 50, list: 500, report: 25, look: 30, lookWithoutTranscript: 30 };
  const tick = Math.min(200, waits * 10);
  const look = Math.min(10_000, waits * 100);
  return { tick, list: 200, report: null, look, lookWithoutTranscript: Math.min(600, waits * 6) };
}

/** An answer that everyone shares while it is fresh, or still on its way. */
class Shared<T> {
  private answer: Promise<T> | undefined;
  private askedAt = 0;
  private pending = false;

  constructor(private readonly ask: () => Promise<T>) {}

  get(maxAge: number): Promise<T> {
    if (!this.answer || (!this.pending && performance.now() - this.askedAt >= maxAge)) {
      this.askedAt = performance.now();
      this.pending = true;
      this.answer = this.ask().finally(() => {
        this.pending = false;
      });
    }
    return this.answer;
  }
}

/** One run of the server. Each start makes the socket file anew. */
export interface Life {
  id: string;
  /** By the wall clock. */
  since: number;
}

export class Server {
  waits = 0;
  readonly herdr: Herdr;
  private readonly list = new Shared(() => this.remember(this.listPanes()));
  private readonly updated = new Shared(() => this.remember(this.updatePanes()));
  private readonly recent = new Shared(() => this.freshOrLast());
  private last: Pane[] | null = null;
  /** When the panes were last listed in full, and in which run of the server. */
  private listed: { at: number; life: string | undefined } | null = null;
  private restsUntil = 0;
  private readonly live = new Shared(async () => liveAgents(this.herdr, await this.panes(0)));
  private next: Promise<void> | undefined;
  private running = 0;
  private readonly queue: (() => void)[] = [];

  constructor(socket: string) {
    this.herdr = herdrAt(socket);
  }

  get pace(): Pace {
    return paceFor(this.waits);
  }

  /** All waits wake together, so that one list serves them. */
  tick(): Promise<void> {
    this.herdr.patient = this.waits > FEW;
    this.next ??= Bun.sleep(this.pace.tick).then(() => {
      this.next = undefined;
    });
    return this.next;
  }

  panes(maxAge: number): Promise<Pane[]> {
    return this.list.get(maxAge);
  }

  /** A list of many panes is slow to make, and must not hold up a round. The one before it will do for cues. */
  recentPanes(): Promise<Pane[]> {
    return this.recent.get(this.pace.list).then((panes) => this.last ?? panes);
  }

  /** Every live agent. It costs a request a pane. */
  agents(): Promise<Proved[]> {
    return this.live.get(Math.max(200, 2 * this.pace.tick));
  }

  life(): Life | null {
    const socket = statSync(this.herdr.socket, { throwIfNoEntry: false });
    return socket ? { id: `${socket.ino}/${socket.mtimeMs}`, since: socket.mtimeMs } : null;
  }

  /** Runs `work` once few enough others are under way, since a socket's backlog is short. */
  async inTurn<T>(work: () => Promise<T>): Promise<T> {
    if (this.running < AT_ONCE) this.running++;
    else await new Promise<void>((go) => this.queue.push(go));
    try {
      return await work();
    } finally {
      const waiting = this.queue.shift();
      if (waiting) waiting();
      else this.running--;
    }
  }

  private async listPanes(): Promise<Pane[]> {
    const asked = performance.now();
    this.listed = { at: asked, life: this.life()?.id };
    const panes = await this.herdr.panes();
    this.restsUntil = performance.now() + Math.min(MAX_REST, 2 * (performance.now() - asked));
    return panes;
  }

  private async listUnlessResting(): Promise<Pane[]> {
    return this.last && performance.now() < this.restsUntil ? this.last : this.panes(this.pace.tick);
  }

  private async updatePanes(): Promise<Pane[]> {
    const tabs = await listTabs(this.herdr);
    return (this.last && withStatuses(this.last, tabs)) ?? this.listUnlessResting();
  }

  private canUpdate(): boolean {
    const { listed } = this;
    if (this.waits <= FEW || !this.last || !listed) return false;
    return performance.now() - listed.at < RELIST && listed.life === this.life()?.id;
  }

  private async remember(asking: Promise<Pane[]>): Promise<Pane[]> {
    try {
      this.last = await asking;
      return this.last;
    } catch (error) {
      this.last = null;
      throw error;
    }
  }

  private freshOrLast(): Promise<Pane[]> {
    const fresh = this.canUpdate() ? this.updated.get(0) : this.listUnlessResting();
    return Promise.race([fresh, Bun.sleep(this.pace.tick / 4).then(() => this.last ?? fresh)]);
  }
}

const servers = new Map<string, Server>();

export function serverAt(socket: string): Server {
  const server = servers.get(socket) ?? new Server(socket);
  servers.set(socket, server);
  return server;
}
