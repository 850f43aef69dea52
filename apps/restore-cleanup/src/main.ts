// Closes the empty shell that a restore left in an agent's place.
import { DRY_RUN, defineCommand, main } from "@drover/core/cli/command";
import { toFailure, usageError } from "@drover/core/cli/failure";
import { atMostOne } from "@drover/core/cli/flags";
import type { Fields } from "@drover/core/cli/record";
import { absolutePath } from "@drover/core/cli/text";
import { requireName } from "@drover/core/fleet/names";
import { herdrAt } from "@drover/core/herdr/client";
import { chosenSocket, findSocket, SERVER_FLAGS } from "@drover/core/herdr/socket";
import type { Pane } from "@drover/core/herdr/types";
import { startedAt } from "@drover/core/proc/inspect";
import { withLock } from "@drover/core/store/lock";
import { clean, type Outcome, settle } from "./clean";
import { holdsSession } from "./decide";
import { objectionTo, observeServer, serverKey, serverStartedAs, writeRecord } from "./server";

function paneFields(pane: Pane): Fields {
  return { term: pane.terminal_id, pane: pane.pane_id, session: pane.agent_session?.value ?? null };
}

function describe(outcome: Outcome, label: string): string {
  const id = outcome.pane.pane_id;
  if (outcome.result === "kept") return `Kept ${id} of ${label}: ${outcome.message}`;
  if (outcome.result === "gone") return `${id} of ${label} had closed already`;
  return `${outcome.result === "closed" ? "Closed" : "Would close"} ${id}, the empty shell that ${label} left`;
}

const record = defineCommand({
  name: "record",
  summary: "Record the server that you have just started as one whose panes may be cleaned up",
  synopsis: ["restore-cleanup record --pid N [--config FILE] [--herdr-session NAME] [--dry-run]"],
  examples: [
    ["In a bootstrap", "herdr --session fleet server & restore-cleanup record --herdr-session fleet --pid $!"],
  ],
  flags: {
    pid: { type: "integer", min: 2, max: 2 ** 31 - 1, description: "The process that you started" },
    config: { type: "string", value: "FILE", description: "The config that it was started with" },
    ...SERVER_FLAGS,
    ...DRY_RUN,
  },
  kind: "server",
  async run({ flags, out }): Promise<void> {
    if (flags.pid === undefined) throw usageError("Give the server's process with --pid");
    const socket = findSocket(flags);
    const process = await serverStartedAs(flags.pid, socket);
    const server = { socket, process, config: flags.config ? absolutePath(flags.config) : null };
    if (!flags["dry-run"]) writeRecord(server);
    const message = `${flags["dry-run"] ? "Would record" : "Recorded"} process ${process.pid} as the server at ${socket}`;
    out.emit({ ok: true, ...server, pid: process.pid, message, dry_run: flags["dry-run"] || undefined });
  },
});

const server = defineCommand({
  name: "server",
  summary: "Say whether the live server is the recorded one",
  synopsis: ["restore-cleanup server [--herdr-session NAME]"],
  examples: [["Print its pid", "restore-cleanup server --herdr-session fleet --print pid"]],
  flags: SERVER_FLAGS,
  kind: "server",
  async run({ flags, out }): Promise<void> {
    const seen = await observeServer(findSocket(flags));
    const { socket, live, recorded } = seen;
    // This names the cause: no server, or a socket that is denied.
    if (!live) await herdrAt(socket).checkVersion();
    const fields = { socket, pid: live?.pid, process: live };
    const objection = objectionTo(seen);
    if (objection) return out.fail(objection, fields);
    const message = `The server at ${socket} (pid ${live?.pid}) is the one that the bootstrap started`;
    out.emit({ ok: true, ...fields, config: recorded?.config, message });
  },
});

export const command = defineCommand({
  name: "restore-cleanup",
  summary: "Close the empty shell that a restore left in an agent's place",
  synopsis: ["restore-cleanup (--name NAME | --session ID) [--dry-run]", "restore-cleanup (record | server) [FLAGS]"],
  notes:
    "A pane is closed only on the server that the bootstrap recorded, if it holds that session, has no agent, runs\n" +
    "nothing but its shell, and takes no other pane along. A pane that is kept is no failure.",
  examples: [
    ["Resume an agent, then close its old pane", "agent-spawn --resume api && restore-cleanup --name api"],
    ["See what would be closed", "restore-cleanup --name api --dry-run"],
  ],
  flags: {
    name: { type: "string", value: "NAME", description: "The agent, for any session that it has held" },
    session: { type: "string", value: "ID", description: "The agent session that is being resumed" },
    ...SERVER_FLAGS,
    ...DRY_RUN,
  },
  verbs: { record, server },
  kind: "pane",
  async run({ flags, given, out }): Promise<void> {
    atMostOne(given, "name", "session");
    const label = flags.name ?? flags.session;
    if (label === undefined) throw usageError("Name what is being resumed with --name or --session");
    const named = flags.name === undefined ? null : requireName(flags.name);
    const sessions = named ? [...named.sessions, ...(named.session ? [named.session] : [])] : [label];
    const socket = chosenSocket(flags) ?? named?.socket ?? findSocket();
    const herdr = herdrAt(socket);

    const holders = (await herdr.panes()).filter((pane) => holdsSession(pane, sessions));
    if (holders.length === 0 && out.human) out.text(`No pane holds a session of ${label}`);
    const live = (await observeServer(socket).catch(() => null))?.live;

    for (const pane of holders) {
      const target = { socket, name: flags.name, ...paneFields(pane), dry_run: flags["dry-run"] || undefined };
      try {
        if (live) await settle(herdr, pane, sessions, startedAt(live));
        // Two cleanups in one workspace would each take the other's shell for a pane that stays.
        const outcome = await withLock(`cleanup-${serverKey(socket)}`, () =>
          clean(herdr, pane, sessions, flags["dry-run"]),
        );
        out.emit({ ok: true, ...target, ...outcome, ...paneFields(outcome.pane), message: describe(outcome, label) });
      } catch (error) {
        out.fail(toFailure(error), target);
      }
    }
  },
});

if (import.meta.main) await main(command);
