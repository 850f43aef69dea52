import { DRY_RUN, defineCommand, main } from "@drover/core/cli/command";
import { Exit, Failure, usageError } from "@drover/core/cli/failure";
import { atMostOne, type Flags } from "@drover/core/cli/flags";
import { readRecords } from "@drover/core/cli/input";
import { describeFailure, type Output } from "@drover/core/cli/output";
import { commandLine } from "@drover/core/cli/quote";
import { carried, type Fields } from "@drover/core/cli/record";
import { identify } from "@drover/core/proc/identity";
import type { Run } from "./manager";
import { planRemoval, removeUnit } from "./remove";
import { type Plan, retire } from "./retire";
import { parseSignal } from "./signal";
import { currentRun, managerAround, managerOf, runOf } from "./target";

const JOB_FLAGS = {
  unit: { type: "string", value: "UNIT", description: "A service of the user's systemd" },
  label: { type: "string", value: "LABEL", description: "A launchd job in the user's gui domain" },
  pid: { type: "integer", min: 1, max: 2 ** 31 - 1, description: "The process" },
} as const satisfies Flags;

const RUN_FLAGS = ["pid", "start", "boot", "invocation"];

/** The flags that name this run, ready to paste. */
function asFlags(record: Fields): string {
  const known = [...RUN_FLAGS, "unit", "label"].filter((flag) => record[flag] != null);
  return commandLine(...known.flatMap((flag) => [`--${flag}`, String(record[flag])]));
}

function processRun(pid: number | undefined): Run {
  if (pid === undefined) throw usageError("Give one of --unit, --label and --pid");
  const process = identify(pid);
  if (!process) throw new Failure(Exit.gone, "not_running", `No process has the pid ${pid}`);
  return { ...process, invocation: null };
}

const identifyVerb = defineCommand({
  name: "identify",
  summary: "Print the identity of the run that is there now",
  synopsis: ["retire-run identify (--unit UNIT | --label LABEL | --pid N)"],
  examples: [["Note a run, to end that very one later", "retire-run identify --unit drover-fleet.service >run.json"]],
  flags: JOB_FLAGS,
  kind: "run",
  render: (record) => (record.ok ? asFlags(record) : undefined),
  async run({ flags, given, out }) {
    atMostOne(given, "unit", "label", "pid");
    const named = managerOf(flags);
    const run = named ? await currentRun(named) : processRun(flags.pid);
    const manager = named ?? (await managerAround(run).catch(() => null));
    out.emit({ ok: true, ...run, ...manager?.names });
  },
});

async function retireOne(record: Fields, plan: Plan, out: Output): Promise<void> {
  const { kind = "run", signals, ending, successor_pid, stop_command, uninstall_command, ...fields } = carried(record);
  try {
    if (kind !== "run") {
      throw new Failure(Exit.usage, "wrong_kind", `A record of kind ${JSON.stringify(kind)} names no run`);
    }
    out.emit({ ...fields, ...(await retire(runOf(record), managerOf(record), plan)) });
  } catch (error) {
    out.fail(error, fields);
  }
}

async function retirePiped(plan: Plan, out: Output): Promise<void> {
  let count = 0;
  for await (const record of readRecords()) {
    count++;
    if (record.ok === false) out.pass(record);
    else await retireOne(record, plan, out);
  }
  if (count === 0) throw new Failure(Exit.usage, "no_target", "Stdin holds no record of a run");
}

export const command = defineCommand({
  name: "retire-run",
  summary: "End one exact run of a service, and say what follows",
  synopsis: [
    "retire-run identify (--unit UNIT | --label LABEL | --pid N)",
    "retire-run (- | --pid N --start S --boot B [--unit UNIT | --label LABEL]) [FLAGS]",
    "retire-run --remove-unit FILE --sha256 HASH",
  ],
  notes: "It never tells the manager to stop anything. Only the result `stopped` exits 0.",
  examples: [
    ["Retire the fleet's service", "retire-run identify --unit drover-fleet.service | retire-run - --signal USR1"],
    ["End a run noted earlier, by force if need be", "retire-run - --kill-after 10s <run.json"],
  ],
  flags: {
    ...JOB_FLAGS,
    start: { type: "string", description: "The run's start, from identify" },
    boot: { type: "string", description: "The run's boot, from identify" },
    invocation: { type: "string", description: "The manager's name for the run, from identify" },
    signal: { type: "string", value: "NAME", default: "TERM", description: "The signal to send" },
    timeout: {
      type: "duration",
      default: "30s",
      description: "How long to wait for the end, and then for the manager",
    },
    "kill-after": { type: "duration", description: "Send KILL if the run outlasts this" },
    "remove-unit": { type: "string", value: "FILE", description: "Remove this unit file, if it is unregistered" },
    sha256: { type: "string", value: "HASH", description: "The digest that the unit file must still have" },
    ...DRY_RUN,
  },
  verbs: { identify: identifyVerb },
  maxOperands: 1,
  kind: "run",
  render: (record) =>
    record.kind === "run" && record.uninstall_command
      ? `${describeFailure(record)}\nTo uninstall it: ${record.uninstall_command}`
      : undefined,
  async run({ flags, operands: [operand], given, out }) {
    atMostOne(given, "unit", "label");
    if (operand !== undefined && operand !== "-")
      throw usageError(`Unexpected operand "${operand}". Did you mean identify?`);
    if (operand && [...RUN_FLAGS, "unit", "label"].some((flag) => given.has(flag))) {
      throw usageError("Name the run by flags or by -, not both");
    }
    const { timeout, "kill-after": killAfter, "dry-run": dryRun, pid, start, boot, invocation, unit, label } = flags;
    const plan = { signal: parseSignal(flags.signal), timeout, killAfter, dryRun };
    const removal = planRemoval(flags["remove-unit"], flags.sha256, label);

    if (operand) await retirePiped(plan, out);
    else if (!removal || RUN_FLAGS.some((flag) => given.has(flag))) {
      const record = { ...runOf({ pid, start, boot, invocation }), ...managerOf({ unit, label })?.names };
      await retireOne(record, plan, out);
    }

    if (!removal) return;
    const subject = { kind: "unit_file", file: removal.file, ...removal.manager.names };
    await removeUnit(removal, dryRun).then(
      (fields) => out.emit({ ok: true, ...subject, ...fields }),
      (error) => out.fail(error, { ...subject, result: "kept" }),
    );
  },
});

if (import.meta.main) await main(command);
