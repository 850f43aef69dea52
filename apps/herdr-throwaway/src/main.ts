// herdr-throwaway: runs something in a disposable herdr session, keeps the evidence, and leaves nothing behind.
import { DRY_RUN, defineCommand, main } from "@drover/core/cli/command";
import { Exit, Failure, refusal, toFailure, usageError } from "@drover/core/cli/failure";
import type { Output } from "@drover/core/cli/output";
import { commandLine } from "@drover/core/cli/quote";
import { cleanUp } from "./cleanup";
import { HOLD_TERMINAL, holdTerminal } from "./client";
import { ID_VARIABLE, plainEnv } from "./environment";
import { Evidence, tolerating } from "./evidence";
import { catchSignals } from "./interrupt";
import { claim, draft, launch, type Plan } from "./launch";
import { planOf, SESSION_FLAGS, TIMEOUT_FLAG } from "./options";
import {
  afterCommand,
  commandFailure,
  drawList,
  ended,
  interrupted,
  type Outcome,
  sessionFields,
  stateOf,
  stopHint,
} from "./outcome";
import { isOurs, prove, replaced } from "./ownership";
import { lookUp } from "./program";
import { find, load, recordedNames, type Throwaway, update } from "./registry";
import { writeReport } from "./report";
import { takeSnapshot } from "./snapshot";
import { checkCommand, runStep } from "./step";

const STYLE = { kind: "throwaway", masked: true };

function named([name]: string[]): Throwaway {
  if (name === undefined) throw usageError("Give the name of a session", "herdr-throwaway list");
  return load(name);
}

function needCommand(rest: string[], path: string | undefined): void {
  if (rest.length === 0) throw usageError("Give the command after --");
  checkCommand(rest, path);
}

function wouldStart(out: Output, plan: Plan): void {
  const session = draft(plan, Date.now());
  const message = `Would start ${session.name} with ${session.herdr}, and keep evidence in ${session.evidence}`;
  out.emit({ ok: true, ...sessionFields(session), result: "would_start", dry_run: true, message });
}

const run = defineCommand({
  ...STYLE,
  name: "run",
  summary: "Run one command in a new session, then remove the session",
  synopsis: ["herdr-throwaway run [FLAGS] -- COMMAND…"],
  examples: [["Try a build without your config", "herdr-throwaway run --herdr ./herdr --clean-config -- sh repro.sh"]],
  flags: { ...SESSION_FLAGS, ...TIMEOUT_FLAG },
  takesRest: true,
  async run(context) {
    const { flags, rest, given, out } = context;
    const plan = await planOf(context);
    needCommand(rest, plan.env.PATH ?? process.env.PATH);
    if (flags["dry-run"]) return wouldStart(out, plan);

    const signal = catchSignals();
    const session = await claim(plan);
    let fault: Failure | undefined;
    try {
      await launch(session, plan, signal);
      if (signal.aborted || !session.socket) throw interrupted(signal);
      fault = commandFailure(
        await runStep(session, session.socket, rest, { timeout: flags.timeout, signal, last: true }),
      );
    } catch (error) {
      fault = toFailure(error);
    }
    return afterCommand(out, given, ended(session, await cleanUp(session), fault));
  },
});

const begin = defineCommand({
  ...STYLE,
  name: "start",
  summary: "Start a new session and leave it running",
  examples: [["Keep its name", "name=$(herdr-throwaway start --topic resize --print name)"]],
  flags: SESSION_FLAGS,
  async run(context) {
    const { flags, out } = context;
    const plan = await planOf(context);
    if (flags["dry-run"]) return wouldStart(out, plan);

    const signal = catchSignals();
    const session = await claim(plan);
    try {
      await launch(session, plan, signal);
      if (signal.aborted) throw interrupted(signal);
      writeReport(new Evidence(session));
      update(session, { owner: null });
    } catch (error) {
      return out.emit(ended(session, await cleanUp(session), toFailure(error)));
    }
    const message = `Started ${session.name}. To remove it, run ${stopHint(session)}`;
    out.emit({ ok: true, ...sessionFields(session), result: "started", message });
  },
});

const exec = defineCommand({
  ...STYLE,
  name: "exec",
  summary: "Run a command in a started session",
  synopsis: ["herdr-throwaway exec NAME [FLAGS] -- COMMAND…"],
  examples: [["List its panes", 'herdr-throwaway exec "$name" -- herdr pane list']],
  flags: { ...TIMEOUT_FLAG, ...DRY_RUN },
  maxOperands: 1,
  takesRest: true,
  async run({ flags, operands, rest, given, out }) {
    const session = named(operands);
    needCommand(rest, plainEnv(session).PATH);
    const { running, socket_path } = await prove(session);
    const fields = sessionFields(session);
    if (!running) {
      const message = `The server of ${session.name} is not running`;
      throw new Failure(Exit.gone, "session_stopped", message, { ...fields, hint: stopHint(session) });
    }
    if (flags["dry-run"]) {
      const message = `Would run ${commandLine(...rest)} in ${session.name}`;
      return out.emit({ ok: true, ...fields, result: "would_run", dry_run: true, message });
    }
    const step = await runStep(session, socket_path, rest, {
      timeout: flags.timeout,
      signal: catchSignals(),
      last: false,
    });
    await tolerating(() => writeReport(new Evidence(session)));
    return afterCommand(out, given, { ok: true, ...fields, result: "ran", ...commandFailure(step)?.fields() });
  },
});

const evidence = defineCommand({
  ...STYLE,
  name: "evidence",
  summary: "Record the panes, screens and logs as they are now, and update the report",
  synopsis: ["herdr-throwaway evidence NAME"],
  examples: [["Read the report", 'cat "$(herdr-throwaway evidence "$name" --print report)"']],
  flags: {},
  maxOperands: 1,
  async run({ operands, out }) {
    const session = named(operands);
    const { socket_path, session_dir } = await prove(session);
    const folder = new Evidence(session);
    const snapshot = folder.path(await takeSnapshot(folder, socket_path, "on request"));
    folder.copyLogs(session_dir);
    const message = `Snapshot: ${snapshot}\nReport: ${writeReport(folder)}`;
    out.emit({ ok: true, ...sessionFields(session), result: "recorded", snapshot, message });
  },
});

const stop = defineCommand({
  ...STYLE,
  name: "stop",
  summary: "Remove a session that this program made, and keep its evidence",
  synopsis: ["herdr-throwaway stop NAME [--dry-run]"],
  examples: [["Remove a session", 'herdr-throwaway stop "$name"']],
  flags: DRY_RUN,
  maxOperands: 1,
  async run({ flags, operands, out }) {
    const session = named(operands);
    if (process.env[ID_VARIABLE] === session.id) {
      const message = `This command runs inside ${session.name}, and would be ended halfway. Stop it from outside`;
      throw refusal("inside_session", message, sessionFields(session));
    }
    const listed = await lookUp(session);
    const refused = listed && !isOurs(session, listed) ? replaced(session) : undefined;
    if (flags["dry-run"]) {
      if (refused) throw refused;
      const message = `Would stop and delete ${session.name}`;
      return out.emit({ ok: true, ...sessionFields(session), result: "would_remove", dry_run: true, message });
    }
    catchSignals();
    if (listed && !refused)
      await tolerating(() => takeSnapshot(new Evidence(session), listed.socket_path, "at the stop"));
    out.emit(ended(session, await cleanUp(session), refused));
  },
});

async function describe(name: string): Promise<Outcome[]> {
  try {
    const session = find(name);
    if (!session) return [];
    const state = await stateOf(session);
    const hint = state === "orphan" || state === "stopped" ? stopHint(session) : undefined;
    return [{ ok: true, ...sessionFields(session), state, hint }];
  } catch (error) {
    return [{ name, ...toFailure(error).fields() }];
  }
}

const list = defineCommand({
  ...STYLE,
  name: "list",
  summary: "List the sessions that this program made and has not removed",
  examples: [["Find what a killed run left", "herdr-throwaway list"]],
  flags: {},
  async run({ out }) {
    out.list((await Promise.all(recordedNames().map(describe))).flat(), drawList);
  },
});

export const command = defineCommand({
  ...STYLE,
  name: "herdr-throwaway",
  summary: "Run something in a disposable herdr session, with evidence and nothing left behind",
  synopsis: [
    "herdr-throwaway run [FLAGS] -- COMMAND…",
    "herdr-throwaway start [FLAGS] | exec NAME -- COMMAND… | evidence NAME | stop NAME | list",
  ],
  notes: "It refuses the default session, and any session that it has no record of making.",
  examples: [
    ["Run one command", "herdr-throwaway run --topic panes -- herdr pane list"],
    ["Watch it, from inside herdr", "herdr-throwaway run --visible -- sh repro.sh"],
    [
      "Work in steps",
      'name=$(herdr-throwaway start --print name)\nherdr-throwaway exec "$name" -- herdr agent list\nherdr-throwaway stop "$name"',
    ],
  ],
  flags: {},
  verbs: { run, start: begin, exec, evidence, stop, list },
});

export async function start(): Promise<never> {
  const [first, ...others] = process.argv.slice(2);
  return first === HOLD_TERMINAL ? process.exit(await holdTerminal(others)) : main(command);
}

if (import.meta.main) await start();
