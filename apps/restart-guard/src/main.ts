import { type Context, DRY_RUN, defineCommand, execute } from "@drover/core/cli/command";
import { Exit, refusal, toFailure, usageError } from "@drover/core/cli/failure";
import { log } from "@drover/core/cli/log";
import { MIB, readStdin } from "@drover/core/cli/text";
import { checkName, NAME_VARIABLE, recordedNames, requireName } from "@drover/core/fleet/names";
import { hear, matters, parsePayload } from "./hook";
import { runsScript } from "./match/runs";
import { POLICY_FLAGS, type Policy, type PolicyFlags, policyFor, policyOf, SCRIPT_FLAG } from "./policy";
import { alertOnce, type GuardFields, guardFields } from "./report";
import { freshGuard, type Guard, guardedNames, readGuard, updateGuard } from "./store";
import { boot, caughtUp, endTurn } from "./verbs";

const kind = "guard";
const MAX_PAYLOAD = 32 * MIB;

function nameFrom([operand]: string[]): string {
  const name = operand ?? (process.env[NAME_VARIABLE] || undefined);
  if (name === undefined) throw usageError(`Name the agent. Inside one, ${NAME_VARIABLE} does that`);
  return checkName(name);
}

/** A mistyped name must not pass for an agent with no marks. */
function known(name: string): string {
  return guardedNames().includes(name) ? name : requireName(name).name;
}

type Call = Pick<Context, "operands"> & { flags: PolicyFlags & { "dry-run": boolean } };

async function apply({ operands, flags }: Call, change: (old: Guard, policy: Policy) => Guard): Promise<GuardFields> {
  const dryRun = flags["dry-run"];
  const guard = await updateGuard(nameFrom(operands), (old) => change(old, policyFor(old, flags)), dryRun);
  const policy = policyFor(guard, flags);
  if (!dryRun) await alertOnce(guard, policy);
  return { ...guardFields(guard, policy), dry_run: dryRun || undefined };
}

const bootVerb = defineCommand({
  name: "boot",
  summary: "Say whether an agent may be resumed, and count the turn that its last life ended in",
  synopsis: ["restart-guard boot NAME [FLAGS]"],
  examples: [["Resume an agent unless it is suspended", "restart-guard boot api && agent-spawn --resume api"]],
  flags: { ...POLICY_FLAGS, ...DRY_RUN },
  maxOperands: 1,
  kind,
  async run(context) {
    const fields = await apply(context, boot);
    if (fields.suspended) context.out.fail(refusal("suspended", fields.message), fields);
    else context.out.emit({ ok: true, ...fields });
  },
});

const turnEnd = defineCommand({
  name: "turn-end",
  summary: "Report a turn: real work clears the marks, and a restart adds one",
  synopsis: ["restart-guard turn-end [NAME] [--restarted] [--cut-short] [FLAGS]"],
  examples: [
    ["In a program that is about to restart its host", "restart-guard turn-end --restarted"],
    ["After a turn of real work", "restart-guard turn-end api"],
  ],
  flags: {
    restarted: { type: "boolean", description: "The turn started a restart" },
    "cut-short": { type: "boolean", description: "A restart ended the turn. It counts if it was the first since boot" },
    "by-person": { type: "boolean", description: "A person prompted the turn" },
    turn: { type: "string", value: "ID", description: "Makes several reports one turn" },
    ...POLICY_FLAGS,
    ...DRY_RUN,
  },
  maxOperands: 1,
  kind,
  async run(context) {
    context.out.emit({ ok: true, ...(await apply(context, (old, policy) => endTurn(old, context.flags, policy))) });
  },
});

const status = defineCommand({
  name: "status",
  summary: "Show the marks of one agent, or of all",
  synopsis: ["restart-guard status [NAME]"],
  examples: [["Is it suspended?", "restart-guard status api --print suspended"]],
  flags: { threshold: POLICY_FLAGS.threshold, window: POLICY_FLAGS.window },
  maxOperands: 1,
  kind,
  render: ({ ok, message, hint }) => (ok ? [message, hint].filter(Boolean).join("\nNext: ") : undefined),
  run({ operands, flags, out }) {
    const names = operands.length > 0 ? operands.map(known) : new Set([...guardedNames(), ...recordedNames()].sort());
    for (const name of names) {
      try {
        const guard = readGuard(name);
        const policy = policyFor(guard, flags);
        out.emit({ ok: true, ...guardFields(caughtUp(guard, policy), policy) });
      } catch (error) {
        out.fail(error, { name });
      }
    }
  },
});

const reset = defineCommand({
  name: "reset",
  summary: "Clear an agent's marks, and lift its suspension",
  synopsis: ["restart-guard reset NAME"],
  examples: [["Bring a suspended agent back, idle", "restart-guard reset api && resume_session.sh api"]],
  flags: DRY_RUN,
  maxOperands: 1,
  kind,
  async run(context) {
    const [name] = context.operands.map(known);
    // DROVER_AGENT_NAME does not serve here: an agent should not lift its own suspension in passing.
    if (name === undefined) throw usageError("Name the agent to reset");
    const clear = ({ hook, policy }: Guard): Guard => ({ ...freshGuard(name), hook, policy, read_until: Date.now() });
    context.out.emit({ ok: true, ...(await apply(context, clear)) });
  },
});

const match = defineCommand({
  name: "match",
  summary: "Say whether a shell line runs the restart script, or only mentions it",
  synopsis: ["restart-guard match [--script FILE] -- LINE"],
  examples: [["Prints false", "restart-guard match --print runs -- 'cat safe-restart.py'"]],
  flags: SCRIPT_FLAG,
  takesRest: true,
  kind: "match",
  render: ({ ok, runs }) => (ok ? `It ${runs ? "runs" : "does not run"} the restart script` : undefined),
  run({ rest, flags, out }) {
    const [line] = rest;
    if (line === undefined || rest.length > 1) throw usageError("Give the shell line after --, quoted as one word");
    out.emit({ ok: true, runs: runsScript(line, policyOf(flags).scripts) });
  },
});

const hook = defineCommand({
  name: "hook",
  summary: "Take one of Claude Code's hook payloads on stdin",
  synopsis: ["restart-guard hook [NAME] [FLAGS]"],
  notes: "It prints nothing on stdout, and never exits 2. With no name it does nothing.",
  examples: [["As a hook's command", "restart-guard hook --script deploy.sh --only-automatic"]],
  flags: POLICY_FLAGS,
  maxOperands: 1,
  kind,
  // Claude Code reads stdout as orders or as context, so failures go to stderr, as text.
  plain: true,
  async run({ operands, flags }) {
    try {
      const payload = parsePayload(await readStdin(MAX_PAYLOAD));
      const policy = policyOf(flags);
      if ((operands.length === 0 && !process.env[NAME_VARIABLE]) || !matters(payload, policy)) return Exit.done;
      await alertOnce(await updateGuard(nameFrom(operands), (old) => hear(old, payload, policy)), policy);
      return Exit.done;
    } catch (error) {
      log.info(`restart-guard hook: ${toFailure(error).message}`);
      return Exit.failed;
    }
  },
});

export const command = defineCommand({
  name: "restart-guard",
  summary: "Suspend an agent that keeps restarting its own host",
  examples: [
    ["Resume an agent unless it is suspended", "restart-guard boot api && agent-spawn --resume api"],
    ["See every agent's marks", "restart-guard status"],
    ["Lift a suspension", "restart-guard reset api"],
  ],
  flags: {},
  verbs: { boot: bootVerb, "turn-end": turnEnd, status, reset, match, hook },
  kind,
});

/** A hook that exits 2 blocks the agent's tool call or prompt, so there even wrong usage is 1. */
export async function start(): Promise<never> {
  const argv = process.argv.slice(2);
  const exit = await execute(command, argv);
  process.exit(exit === Exit.usage && argv.includes("hook") ? Exit.failed : exit);
}

if (import.meta.main) await start();
