import { type Command, defineCommand } from "@drover/core/cli/command";
import { Failure, usageError } from "@drover/core/cli/failure";
import type { Output } from "@drover/core/cli/output";
import { isTerminal, paint, STDOUT, write } from "@drover/core/cli/terminal";
import { liveAgents } from "@drover/core/fleet/prove";
import { type Herdr, herdrAt, isHerdrError } from "@drover/core/herdr/client";
import { findSocket, SERVER_FLAGS } from "@drover/core/herdr/socket";
import { ServerFault } from "@drover/core/herdr/transport";
import { byNeed } from "./attention";
import { type Facts, factsOf } from "./facts";
import { fleetTable } from "./render";

type Row = Facts & { ok: true };

const AT_ONCE = 8;
const MIN_INTERVAL = 100;

async function fleetOf(herdr: Herdr): Promise<Row[]> {
  const agents = await liveAgents(herdr);
  const workspaces = await herdr.workspaces();
  const rows: Row[] = [];
  for (let from = 0; from < agents.length; from += AT_ONCE) {
    const looks = agents.slice(from, from + AT_ONCE).map(async (agent): Promise<Row[]> => {
      try {
        return [{ ok: true, ...(await factsOf({ herdr, pane: agent.pane, agent, absence: null }, workspaces)) }];
      } catch (error) {
        if (isHerdrError(error, "pane_not_found")) return [];
        throw error;
      }
    });
    rows.push(...(await Promise.all(looks)).flat());
  }
  return rows.sort(byNeed);
}

/** Draws over the last picture, and no further down than the screen goes. */
function redraw(out: Output, text: string): void {
  const lines = text.split("\n");
  const room = Math.max(2, (process.stdout.rows || lines.length + 1) - 1);
  const shown = lines.length > room ? [...lines.slice(0, room - 1), `… and ${lines.length - room + 1} more`] : lines;
  write(STDOUT, "\x1b[H\x1b[J\x1b[?7l");
  out.text(shown.join("\n"));
  write(STDOUT, "\x1b[?7h");
}

/** Prints the rows that differ from the last look, and a record for each agent that has gone since. */
function printChanges(out: Output, before: Map<string, Row>, now: Map<string, Row>): void {
  for (const [key, row] of now) if (JSON.stringify(before.get(key)) !== JSON.stringify(row)) out.emit(row);
  for (const [key, { socket, term, process, name }] of before) {
    if (!now.has(key)) out.emit({ ok: true, result: "gone", socket, term, process, name });
  }
}

/** A server that stops or restarts is waited for. Meanwhile nothing is known of its agents. */
function passing(error: unknown): Failure {
  if (error instanceof ServerFault || isHerdrError(error)) return error;
  throw error;
}

async function watch(herdr: Herdr, interval: number, out: Output): Promise<never> {
  let known = new Map<string, Row>();
  let picture = "";
  let wasDown = false;
  for (herdr.patient = true; ; await Bun.sleep(interval)) {
    const seen = await fleetOf(herdr).catch(passing);
    if (out.human && isTerminal(STDOUT)) {
      const next = seen instanceof Failure ? paint("red", seen.message) : fleetTable(seen);
      if (next !== picture) redraw(out, next);
      picture = next;
    } else if (seen instanceof Failure) {
      if (!wasDown) out.emit(seen.fields());
    } else {
      const now = new Map(seen.map((row) => [JSON.stringify(row.process), row]));
      printChanges(out, known, now);
      known = now;
    }
    wasDown = seen instanceof Failure;
  }
}

export const list: Command = defineCommand({
  name: "list",
  kind: "agent",
  masked: true,
  summary: "List every live agent with its mission, whoever needs a person first",
  synopsis: ["pm-inspect list [--watch [--interval DURATION]]"],
  examples: [
    ["Keep the fleet on screen", "pm-inspect list --watch"],
    ["Name the terminals, for a script", "pm-inspect list --print term"],
  ],
  flags: {
    watch: { type: "boolean", description: "Go on looking: redraw the table or, in a pipe, print each change" },
    interval: { type: "duration", default: "2s", description: "The time between two looks" },
    ...SERVER_FLAGS,
  },
  async run({ flags, given, out }) {
    if (given.has("interval") && !flags.watch) throw usageError("--interval goes with --watch");
    if (flags.interval < MIN_INTERVAL) throw usageError(`--interval is ${MIN_INTERVAL}ms at least`);
    const herdr = herdrAt(findSocket(flags));
    if (flags.watch) await watch(herdr, flags.interval, out);
    out.list(await fleetOf(herdr), fleetTable);
  },
});
