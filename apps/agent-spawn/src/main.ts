import { defineCommand, main } from "@drover/core/cli/command";
import { checkFlags, FLAGS } from "./flags";
import { render } from "./report";
import { resume } from "./resume";
import { forget, list } from "./roster";
import { takeHook, watch } from "./session";
import { spawn } from "./spawn";

const internal = { kind: "agent", flags: {}, examples: [], maxOperands: 1 };

export const command = defineCommand({
  name: "agent-spawn",
  summary: "Start or resume one agent in a new pane, and record how.",
  synopsis: [
    "agent-spawn [--cwd DIR] [--tab TERM | --beside TERM] [--backend B] [--name NAME] [FLAGS] [-- ARGS]",
    "agent-spawn --branch BRANCH [--base REF | --reuse] [--setup COMMAND] [FLAGS] [-- ARGS]",
    "agent-spawn --resume NAME",
    "agent-spawn --list | --forget NAME",
  ],
  notes:
    "It returns when the agent can take input. A trust, login or hook-review question is left open and\nreported (exit 4). Any other failed start is undone.",
  examples: [
    [
      "Start Claude Code here and give it a mission",
      "agent-spawn --cwd . | pm-dispatch - --file mission.md | pm-await -",
    ],
    ["Start a named Codex with arguments of its own", "agent-spawn --name docs --backend codex -- --no-alt-screen"],
    ["Start an agent in a new lane", "agent-spawn --branch pm/parser --setup 'npm ci'"],
    ["Bring a named agent back after a crash", "agent-spawn --resume docs"],
  ],
  kind: "agent",
  flags: FLAGS,
  takesRest: true,
  render,
  verbs: {
    hook: defineCommand({
      ...internal,
      name: "hook",
      summary: "Store the session that a named agent reports. The agent runs this itself",
      run: ({ operands: [name = ""] }) => takeHook(name),
    }),
    watch: defineCommand({
      ...internal,
      name: "watch",
      summary: "Store the session of a named agent that has no hook. Its start runs this itself",
      run: ({ operands: [name = ""] }) => watch(name),
    }),
  },
  async run({ flags, given, rest, out }) {
    checkFlags(flags, given, rest);
    if (flags.list) return list(flags, out);
    try {
      if (flags.forget) out.emit(await forget(flags.forget, flags));
      else out.emit(await (flags.resume ? resume(flags.resume, flags) : spawn(flags, rest)));
    } catch (error) {
      out.fail(error, { name: flags.name ?? flags.resume ?? flags.forget });
    }
  },
});

if (import.meta.main) await main(command);
