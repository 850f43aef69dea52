// Hermes can be started and resumed. Its screen and its transcript cannot be read.

import { parseRows } from "./ansi";
import { type Grammar, lastingFlags, runsProgram, withSwitches, words } from "./argv";
import { unreadable, widthOf } from "./box";
import type { Agent } from "./types";

const FULL_ACCESS = ["--yolo"];

const GRAMMAR: Grammar = {
  switches: FULL_ACCESS,
  single: words("-r --resume -q --query"),
  optional: words("-c --continue"),
  variadic: [],
  passing: words("-r --resume -c --continue -q --query"),
};

export const hermes: Agent = {
  backend: "hermes",
  readable: false,
  fullAccessArgs: FULL_ACCESS,
  isProcess: (argv) => runsProgram(argv, "hermes"),
  launchArgs: ({ args, fullAccess }) => withSwitches(fullAccess ? FULL_ACCESS : [], args, GRAMMAR),
  lastingArgs: (args) => [...(args[0] === "chat" ? ["chat"] : []), ...lastingFlags(args, GRAMMAR)],
  resumeArgs(session, { args, fullAccess }) {
    return [...hermes.launchArgs({ args: hermes.lastingArgs(args), fullAccess }), "--resume", session];
  },
  queueKey: "enter",
  mention: (path) => (/\s/.test(path) ? `"${path}"` : path),
  isPasteToken: () => false,
  chooseKeys: () => [],
  readScreen: (ansi) => unreadable(widthOf(parseRows(ansi))),
  readRecord: () => [],
};
