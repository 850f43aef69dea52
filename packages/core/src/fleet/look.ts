// What a proved agent is doing, from its screen and its own word. herdr's status is only a hint.
import type { Screen } from "../agents/types";
import type { AgentStatus } from "../herdr/types";
import type { Proved } from "./prove";

/** `idle` means that a composer is up and no turn runs. It may still hold a draft. */
export type Activity = "blocked" | "working" | "idle" | "unreadable";

export interface Look {
  screen: Screen;
  ansi: string;
  activity: Activity;
}

/** `word` is the agent's own (`Conversation.state`). */
export function activityOf(screen: Screen, status: AgentStatus, word: string | null): Activity {
  const hasComposer = screen.composer === "empty" || screen.composer === "draft";
  if (screen.dialog || (!hasComposer && (status === "blocked" || word === "waiting"))) return "blocked";
  if (screen.working || word === "busy") return "working";
  // herdr says `working` for as long as a background shell runs.
  if (status === "working" && word === null && screen.background.length === 0) return "working";
  return hasComposer ? "idle" : "unreadable";
}

/** Whether herdr's `blocked` is this agent's own report. pi's extensions report gates, and need not draw them. */
export function reportsGates({ agent }: Proved): boolean {
  return agent.backend === "pi";
}

export function hasReportedGate(proved: Proved): boolean {
  return reportsGates(proved) && proved.pane.agent_status === "blocked";
}

export function activityIn(proved: Proved, screen: Screen): Activity {
  return hasReportedGate(proved) ? "blocked" : activityOf(screen, proved.pane.agent_status, proved.conversation.state);
}

export async function look(proved: Proved): Promise<Look> {
  const ansi = await proved.herdr.screen(proved.pane.pane_id);
  const screen = proved.agent.readScreen(ansi);
  return { screen, ansi, activity: activityIn(proved, screen) };
}

/** A screen without its styles, for a person to read. */
export function plainScreen(ansi: string): string {
  return Bun.stripANSI(ansi)
    .replace(/[ \r\u00a0]+$/gm, "")
    .replace(/\n{3,}/g, "\n\n")
    .replace(/^\n+|\n+$/g, "");
}
