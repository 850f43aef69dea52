// Reading a pane and typing into it.
import { HerdrError, type Json } from "../../wire";
import { encodeKey } from "../keys";
import type { Pane } from "../pane";
import type { Session } from "../session";
import { type Methods, OK, oneOf, poll } from "./method";

const SOURCES = ["visible", "recent", "recent_unwrapped", "detection"];
const wheel = (button: number): string => `\x1b[<${button};42;24M`.repeat(3);

function running(session: Session, id: string): Pane {
  const pane = session.pane(id);
  if (!pane.pid) throw new HerdrError("pane_not_found", `pane ${id} not found`);
  return pane;
}

function readRecord(pane: Pane, { source, format, lines }: Json): Json {
  oneOf(source, SOURCES);
  oneOf(format, ["text", "ansi"]);
  const read = pane.screen.read({ source, format, lines: lines ?? undefined });
  return { ...pane.ids, source, format: format ?? "text", ...read, revision: 0 };
}

/** A plain read of more than one screen scrolls an idle full-screen agent, as herdr's does. */
export function read(session: Session, id: string, params: Json): Json {
  const pane = running(session, id);
  const record = readRecord(pane, params);
  const wantsHistory = record.source.startsWith("recent") && (params.lines ?? 80) > pane.screen.terminal.rows;
  const idle = pane.occupant.agent && ["idle", "done"].includes(pane.occupant.status);
  if (wantsHistory && record.format === "text" && idle && pane.screen.scrollsByMouse) {
    for (const button of [65, 64, 65]) pane.send(wheel(button));
    if (!record.text.endsWith("\n")) record.text += "\n";
  }
  return { type: "pane_read", read: record };
}

export function sendInput(pane: Pane, text: string, keys: string[]): Json {
  pane.send(pane.paste(text) + keys.map((key) => encodeKey(key, pane.screen.kittyKeys)).join(""));
  return OK;
}

function lineTest({ type, value }: Json): (line: string) => boolean {
  oneOf(type, ["substring", "regex"]);
  if (type === "substring") return (line) => line.includes(value);
  try {
    if (/\(\?<?[=!]/.test(value))
      throw new Error("look-around, including look-ahead and look-behind, is not supported");
    const regex = new RegExp(value.replace(/^\(\?i\)/, ""), value.startsWith("(?i)") ? "i" : "");
    return (line) => regex.test(line);
  } catch (error: any) {
    throw new HerdrError("invalid_regex", `regex parse error:\n    ${value}\nerror: ${error.message}`);
  }
}

/** A function that looks once for a matching line. */
export function outputMatcher(session: Session, { pane_id, source, lines, match }: Json): () => Json | undefined {
  const matches = lineTest(match);
  return () => {
    const pane = running(session, pane_id);
    const record = readRecord(pane, { source: source === "recent" ? "recent_unwrapped" : source, lines });
    const matched_line = record.text.split("\n").find(matches);
    return matched_line === undefined ? undefined : { pane_id: pane.id, matched_line, read: record };
  };
}

export const terminalMethods: Methods = {
  "pane.read pane_id source": (params, { session }) => read(session, params.pane_id, params),
  "pane.wait_for_output pane_id source match": async (params, { session, signal }) => ({
    type: "output_matched",
    revision: 0,
    ...(await poll(outputMatcher(session, params), { signal, timeoutMs: params.timeout_ms, what: "output match" })),
  }),
  "pane.send_text pane_id text": ({ pane_id, text }, { session }) => {
    running(session, pane_id).send(text);
    return OK;
  },
  "pane.send_keys pane_id keys": ({ pane_id, keys }, { session }) => sendInput(running(session, pane_id), "", keys),
  "pane.send_input pane_id": ({ pane_id, text, keys }, { session }) =>
    sendInput(running(session, pane_id), text ?? "", keys ?? []),
};
