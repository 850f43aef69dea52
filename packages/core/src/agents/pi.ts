import { type Grammar, lastingFlags, runsProgram, words } from "./argv";
import { arrowKeys } from "./dialog";
import { readPiScreen } from "./pi-screen";
import { readPiRecord } from "./pi-transcript";
import type { Agent } from "./types";

const GRAMMAR: Grammar = {
  switches: words(`-c --continue -r --resume -p --print --no-session -nt --no-tools -nbt --no-builtin-tools
    -ne --no-extensions --no-mcp -ns --no-skills -np --no-prompt-templates --no-themes -nc --no-context-files --verbose
    --offline -a --approve -na --no-approve`),
  single: words(`--provider --model --api-key --system-prompt --append-system-prompt --mode --session --session-id
    --fork --session-dir --agent-dir -n --name --models -t --tools -xt --exclude-tools --thinking -e --extension --skill
    --prompt-template --theme --use-theme --tui-mode --export`),
  optional: [],
  variadic: [],
  passing: words("-c --continue -r --resume --session --session-id --fork"),
};

export const pi: Agent = {
  backend: "pi",
  readable: true,
  // pi asks no permission.
  fullAccessArgs: [],
  isProcess: (argv) => runsProgram(argv, "pi", /\/pi-coding-agent\/dist\/(\w+\/)?cli\.js$/),
  launchArgs: ({ args }) => args,
  lastingArgs: (args) => lastingFlags(args, GRAMMAR),
  resumeArgs: (session, { args }) => ["--session", session, ...pi.lastingArgs(args)],
  queueKey: "enter",
  mention: (path) => (/\s/.test(path) ? `"${path}"` : path),
  isPasteToken: (draft) => /^\[paste#\d+(\+\d+lines?|\d+chars)?\]$/.test(draft.replace(/\s/g, "")),
  chooseKeys: arrowKeys,
  readScreen: readPiScreen,
  readRecord: readPiRecord,
};
