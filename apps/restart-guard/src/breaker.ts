// The breaker of one agent, as a pure function from its state and one event to its next state.

export interface Mark {
  at: number;
  /** `restart`: the turn started one. `cut_short`: it was the first after a resume, and a restart ended it. */
  cause: "restart" | "cut_short";
}

export interface Turn {
  /** The caller's name for it, if any. */
  id: string | null;
  began: number;
  open: boolean;
  /** It is the first since a resume. */
  resumed: boolean;
  /** `task` is the notice that a background task has ended. */
  origin: "person" | "automatic" | "task";
  /** Restart commands that have begun, and not ended. They are on disk first, since the restart may kill the turn. */
  pending: { call: string; at: number }[];
  /** It ran a restart command, with whatever result, so it is not real work. */
  tried: boolean;
  marked: boolean;
}

export interface Breaker {
  marks: Mark[];
  suspended_at: number | null;
  /** The latest turn. */
  turn: Turn | null;
  /** The agent has been resumed, and has begun no turn since. */
  resumed: boolean;
  /** When its last life was known to have ended. */
  died_at?: number;
  /** When it last started a restart, whether or not that earned a mark. */
  restarted_at?: number;
}

export interface Limits {
  threshold: number;
  window: number;
  onlyAutomatic: boolean;
}

export type Event = { at: number } & (
  | { type: "prompt"; origin: Turn["origin"]; id?: string }
  | { type: "origin"; origin: Turn["origin"] }
  | { type: "restart_begun"; call: string }
  | { type: "restart_failed"; call: string }
  /** `call` is absent when the program says so itself. */
  | { type: "restart_done"; call?: string }
  /** `finished` is false after an error or an interruption: that is neither work nor a restart. */
  | { type: "turn_end"; finished: boolean }
  /** The agent's process has ended. `excused`: another agent is known to have caused that. */
  | { type: "death"; excused: boolean }
);

export const CLOSED: Breaker = { marks: [], suspended_at: null, turn: null, resumed: false };

function begin(state: Breaker, at: number, origin: Turn["origin"], id: string | null = null): Turn {
  const { resumed } = state;
  state.resumed = false;
  state.turn = { id, began: at, open: true, resumed, origin, pending: [], tried: false, marked: false };
  return state.turn;
}

function mark(state: Breaker, turn: Turn, added: Mark, limits: Limits): void {
  if (added.cause === "restart") state.restarted_at = added.at;
  if (turn.marked || state.suspended_at !== null || (limits.onlyAutomatic && turn.origin === "person")) return;
  turn.marked = true;
  // The window ends at this mark, not now: a slow reboot must not let a loop outwait it.
  state.marks = [...state.marks.filter(({ at }) => added.at - at <= limits.window), added];
  if (state.marks.length >= limits.threshold) state.suspended_at = added.at;
}

function change(state: Breaker, event: Event, limits: Limits): void {
  const { turn } = state;
  const { at } = event;
  switch (event.type) {
    case "prompt":
      if (turn && event.id !== undefined && event.id === turn.id) turn.open = true;
      else if (!turn?.open) begin(state, at, event.origin, event.id);
      // A prompt that is queued behind a running turn joins it.
      else if (event.origin === "automatic") turn.origin = event.origin;
      return;
    case "origin":
      if (turn) turn.origin = event.origin;
      return;
    case "restart_begun": {
      // A turn can go on after its end was reported: another Stop hook may send the agent back to work.
      const running = turn ?? begin(state, at, "automatic");
      Object.assign(running, { open: true, tried: true }).pending.push({ call: event.call, at });
      return;
    }
    case "restart_failed":
      if (turn) turn.pending = turn.pending.filter(({ call }) => call !== event.call);
      return;
    case "restart_done":
      if (!turn || (event.call !== undefined && !turn.pending.some(({ call }) => call === event.call))) return;
      turn.tried = true;
      mark(state, turn, { at, cause: "restart" }, limits);
      return;
    case "turn_end":
      if (!turn) return;
      // A command that has no result when the turn ends never ran: a gate or another hook denied it.
      Object.assign(turn, { open: false, pending: [] });
      if (event.finished && !turn.tried && turn.origin !== "task" && state.suspended_at === null) state.marks = [];
      return;
    case "death":
      if (turn?.open) {
        const [unanswered] = turn.pending;
        if (unanswered) mark(state, turn, { at: unanswered.at, cause: "restart" }, limits);
        if (turn.resumed && !event.excused) mark(state, turn, { at, cause: "cut_short" }, limits);
      }
      state.turn = null;
      state.resumed = true;
      state.died_at = at;
  }
}

export function advance<State extends Breaker>(state: State, events: Event[], limits: Limits): State {
  const next = structuredClone(state);
  for (const event of events) change(next, event, limits);
  return next;
}

/** For events that are learnt of late. A run of restarts that real work has since followed suspends nobody. */
export function advanceLate<State extends Breaker>(state: State, events: Event[], limits: Limits): State {
  const next = advance(state, events, { ...limits, threshold: Number.POSITIVE_INFINITY });
  if (events.length > 0 && next.marks.length >= limits.threshold) next.suspended_at ??= next.marks.at(-1)?.at ?? null;
  return next;
}

/** The marks within the window, with the one that a restart command has earned unless it fails yet. */
export function standingMarks(state: Breaker, now: number, limits: Limits): Mark[] {
  if (state.suspended_at !== null) return state.marks;
  const { marks } = advance(state, [{ type: "death", excused: true, at: now }], limits);
  return marks.filter(({ at }) => now - at <= limits.window);
}

/** Whether this agent has started a restart since that time. */
export function restartedSince({ restarted_at, turn }: Breaker, time: number): boolean {
  return [restarted_at, ...(turn?.pending ?? []).map(({ at }) => at)].some((at) => at !== undefined && at >= time);
}
