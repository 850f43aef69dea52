import { type Command, defineCommand } from "@drover/core/cli/command";
import { log } from "@drover/core/cli/log";
import { isFields } from "@drover/core/cli/record";
import { maskSecrets } from "@drover/core/cli/secrets";
import { forEachTarget } from "@drover/core/fleet/pipe";
import { findPlace, orOwnPane, type Place, placeFields } from "@drover/core/fleet/place";
import { TARGET_FLAGS } from "@drover/core/fleet/target";

const SOURCES = ["recent-unwrapped", "recent", "visible", "detection"] as const;
type Source = (typeof SOURCES)[number];

/** herdr gives no more. */
export const MAX_LINES = 1000;
/** Read above the lines wanted, so that a secret which starts there is still recognised. */
const MARGIN = 100;

/** The last lines of a styled dump, as plain text. */
export function lastLines(dump: string, count: number): string[] {
  const rows = Bun.stripANSI(dump).replaceAll("\u00a0", " ").split("\n");
  const text = rows.map((row) => row.trimEnd()).join("\n");
  const masked = maskSecrets(text.trimEnd()).replace(/^\n+/, "");
  return masked === "" ? [] : masked.split("\n").slice(-count);
}

/** Always asks with styles: a plain read of more than one screen makes herdr scroll the agent. */
export async function paneLines({ herdr, pane }: Place, source: Source, count: number): Promise<string[]> {
  // herdr counts the blank rows at the bottom of the screen too.
  const lines = Math.min(MAX_LINES, count + MARGIN + (pane.scroll?.viewport_rows ?? 0));
  const params = { pane_id: pane.pane_id, source: source.replace("-", "_"), format: "ansi", lines };
  const { read } = await herdr.ask("pane.read", params);
  if (!isFields(read) || typeof read.text !== "string") throw herdr.garbled("pane.read");
  return lastLines(read.text, count);
}

export const read: Command = defineCommand({
  name: "read",
  kind: "agent",
  masked: true,
  plain: true,
  summary: "Print what a pane shows, without scrolling it",
  synopsis: ["pm-inspect read [- | --term T | --name N] [--session S] [--lines N] [--source SOURCE]"],
  notes: "A full-screen agent keeps no scrollback, so this gives one screen of it. For more, use tail.",
  examples: [["See an agent's last lines", "pm-inspect read --name api --lines 40"]],
  flags: {
    lines: { type: "integer", min: 1, default: "120", description: `How many at most. herdr has ${MAX_LINES} to give` },
    source: {
      type: "enum",
      options: SOURCES,
      value: "SOURCE",
      default: "recent-unwrapped",
      description: SOURCES.join(", "),
    },
    ...TARGET_FLAGS,
  },
  maxOperands: 1,
  render: (record) => (record.ok ? String(record.text) : undefined),
  async run(context) {
    const { source, lines } = context.flags;
    await forEachTarget(await orOwnPane(context), {
      async act({ target, fields }) {
        const place = await findPlace(target);
        if (place.absence && (target.process || target.name)) log.warn(place.absence.message);
        Object.assign(fields, placeFields(place));
        return { ok: true, text: (await paneLines(place, source, lines)).join("\n") };
      },
    });
  },
});
