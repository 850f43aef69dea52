// Whether a reply holds a marker: on a line of its own, or ending the turn's last message. A mention does not count.

import type { Screen, ScreenMessage } from "./types";
import { joinRows, unwrap } from "./wrap";

/** A literal marker, or a pattern for one line. */
export type Sought = string | RegExp;

/** Bold, italics and backticks around a marker. */
const EMPHASIS = /^[*_`]*$/;

function isWholeLine(line: string, marker: string): boolean {
  const at = line.indexOf(marker);
  if (at < 0) return false;
  const after = line.slice(at + marker.length).trimEnd();
  return EMPHASIS.test(line.slice(0, at).trimStart()) && EMPHASIS.test(after);
}

function endsLine(line: string, marker: string): boolean {
  const at = line.lastIndexOf(marker);
  if (at < 0 || !EMPHASIS.test(line.slice(at + marker.length).trimEnd())) return false;
  const before = line.slice(Math.max(0, at - 8), at).replace(/[*_`]+$/, "");
  return !/[\p{L}\p{N}/.=-]$/u.test(before);
}

function matches(line: string, sought: Sought, endsTurn: boolean): boolean {
  if (typeof sought !== "string") return sought.test(line);
  return isWholeLine(line, sought) || (endsTurn && endsLine(line, sought));
}

/** The line of a reply that holds the marker, or null. `endsTurn` says that the reply was the last of its turn. */
export function markerInText(text: string, sought: Sought, endsTurn: boolean): string | null {
  const lines = text.trimEnd().split(/\r?\n/);
  return lines.find((line, index) => matches(line, sought, endsTurn && index === lines.length - 1))?.trim() ?? null;
}

/** A line's rows joined in each way that they may have been cut: the marker may span the last few of them. */
function readings(rows: string[], width: number): string[] {
  if (rows.length === 1) return rows;
  const tails = rows.map((_, at) => `${rows.slice(0, at).join(" ")} ${rows.slice(at).join("")}`.trim());
  return [joinRows(rows, width), ...tails];
}

function markerInRows(
  rows: string[],
  width: number,
  sought: Sought,
  state: "growing" | "whole" | "last",
): string | null {
  const lines = unwrap(rows, width);
  // More words may yet be drawn on the last line of a reply that is streaming.
  if (state === "growing") lines.pop();
  for (const [index, line] of lines.entries()) {
    const endsTurn = state === "last" && index === lines.length - 1;
    const found = readings(line, width).find((reading) => matches(reading, sought, endsTurn));
    if (found !== undefined) return found.trim();
  }
  return null;
}

export interface ScreenMarker {
  line: string;
  /** The reply that holds it, and its place in `Screen.messages`. */
  message: ScreenMessage;
  index: number;
}

/** The newest reply on screen that holds the marker. Echoes, tool output and text of unknown origin never count. */
export function markerOnScreen(screen: Screen, sought: Sought): ScreenMarker | null {
  const { messages } = screen;
  const atRest = !screen.working && screen.dialog === null && screen.stop === null;
  const newest = messages.findLastIndex((message) => message.role === "assistant");
  for (let index = newest; index >= 0; index--) {
    const message = messages[index];
    if (message?.role !== "assistant") continue;
    const followed = index < messages.length - 1;
    const last = message.endsTurn === true || (atRest && !followed);
    // A reply whose top has scrolled off starts in mid-line.
    const rows =
      message.cut && message.rows.length > 1 ? [`… ${message.rows[0]}`, ...message.rows.slice(1)] : message.rows;
    const line = markerInRows(
      rows,
      screen.width,
      sought,
      last ? "last" : followed || !screen.working ? "whole" : "growing",
    );
    if (line !== null) return { line, message, index };
  }
  return null;
}
