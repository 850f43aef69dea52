// Waits until an agent can take input. Its screen tells: herdr is seconds late, and calls a trust question idle.
import type { Agent, Dialog } from "@drover/core/agents/types";
import { plainScreen } from "@drover/core/fleet/look";
import { type Occupant, occupantOf } from "@drover/core/fleet/occupant";
import type { Herdr } from "@drover/core/herdr/client";
import type { Pane } from "@drover/core/herdr/types";
import { liveness, type ProcessId, statProcess } from "@drover/core/proc/identity";
import { pollUntil } from "@drover/core/proc/wait";
import type { Attempt } from "./undo";

/** `provisional`: a composer that may yet give way to a wall or an error. */
export type Stage = { stage: "loading" | "provisional" | "ready" } | { stage: "wall"; dialog: Dialog };

/** Codex draws a composer while it still loads. Its footer then has no status, only the key for help. */
function codexStage(screen: string): Stage {
  const footer = screen.replace(/^[\s\S]*^─.*$/m, "").trim();
  if (footer.startsWith("Waiting for startup")) return { stage: "loading" };
  if (!/^(\? for shortcuts)?$/.test(footer)) return { stage: "ready" };
  return { stage: /^ +(loading|(Resuming|Forking) session…)$/m.test(screen) ? "loading" : "provisional" };
}

const SIGNED_OUT = /^\s*[■⚠].*(token_revoked|sign in again|refresh token).*$/im;

export function stageOf(agent: Agent, ansi: string): Stage {
  if (!agent.readable) return { stage: "ready" };
  const { dialog, composer, working, stop } = agent.readScreen(ansi);
  if (dialog) return { stage: "wall", dialog };
  if (composer !== "empty" && composer !== "draft" && !working) return { stage: "loading" };
  const screen = plainScreen(ansi);
  const signedOut =
    agent.backend === "codex" && (SIGNED_OUT.exec(screen)?.[0] ?? (stop?.cause === "not_logged_in" && stop.detail));
  if (signedOut) {
    return { stage: "wall", dialog: { kind: "login", question: signedOut.trim(), options: [], numbered: false } };
  }
  return agent.backend === "codex" ? codexStage(screen) : { stage: "ready" };
}

export interface Arrival {
  occupant: Occupant;
  /** The dialog that it waits at, if it does. */
  wall: Dialog | null;
  screen: string;
  trusted: boolean;
}

/** Stricter than `stageOf`: it takes these words from anywhere on any agent's screen. */
export function needsLogin({ wall, screen }: Arrival): boolean {
  return wall?.kind === "login" || /token_revoked|sign\s+in\s+again|refresh\s+token|Not logged in/i.test(screen);
}

export interface Awaited {
  herdr: Herdr;
  pane: Pane;
  process: ProcessId;
  trust: boolean;
  timeout: number;
}

/** How long a stage must last to be believed. A dialog may be half drawn, and a user may have turned the status off. */
const SETTLE = { ready: 0, wall: 100, provisional: 15_000, loading: Number.POSITIVE_INFINITY };
const KEY_AGAIN = 2000;

/** The agent in the pane, if it is that process or, behind a wrapper, in its job. */
async function ownOccupant({ herdr, pane, process }: Awaited): Promise<Occupant | null> {
  const occupant = await occupantOf(herdr, pane);
  const group = statProcess(process.pid)?.group;
  return occupant && group !== undefined && statProcess(occupant.process.pid)?.group === group ? occupant : null;
}

function trustKey(agent: Agent, dialog: Dialog): string | undefined {
  const option = dialog.kind === "trust" ? dialog.options.find(({ label }) => /^(yes|trust)\b/i.test(label)) : null;
  return option ? agent.chooseKeys(dialog, option)[0] : undefined;
}

/** Null if it is not ready in time. */
export function awaitReady(awaited: Awaited, attempt: Attempt): Promise<Arrival | "ended" | null> {
  const { herdr, pane, process, trust, timeout } = awaited;
  let trusted = false;
  let last = { seen: "", believedAt: 0 };

  const look = async (): Promise<Arrival | "ended" | null> => {
    attempt.checkInterruption();
    if (liveness(process) === "ended") return "ended";
    const occupant = await ownOccupant(awaited);
    if (!occupant) return null;
    const ansi = await herdr.screen(pane.pane_id);
    const now = stageOf(occupant.agent, ansi);
    const seen = JSON.stringify(now);
    if (seen !== last.seen) last = { seen, believedAt: performance.now() + SETTLE[now.stage] };
    if (performance.now() < last.believedAt) return null;

    const wall = now.stage === "wall" ? now.dialog : null;
    const key = trust && wall ? trustKey(occupant.agent, wall) : undefined;
    if (!key) return { occupant, wall, screen: plainScreen(ansi), trusted };
    // One key for each look: were an arrow lost, the Enter after it would decline.
    await herdr.call("pane.send_keys", { pane_id: pane.pane_id, keys: [key] });
    trusted = true;
    last.believedAt = performance.now() + KEY_AGAIN;
    return null;
  };
  return pollUntil(look, { timeout, interval: 10, maxInterval: 40 });
}
