import { type Grammar, lastingFlags, runsProgram, withSwitches, words } from "./argv";
import { readCodexScreen } from "./codex-screen";
import { readCodexRecord } from "./codex-transcript";
import { arrowKeys } from "./dialog";
import type { Agent } from "./types";

const FULL_ACCESS = ["--dangerously-bypass-approvals-and-sandbox"];
/** Panes that share Codex's background server report their sessions to the first of them. */
const OWN_SERVER = "--no-daemon";

const GRAMMAR: Grammar = {
  switches: words(`--strict-config --cloud --oss --approve-for-me --dangerously-bypass-approvals-and-sandbox --yolo
    --dangerously-bypass-hook-trust --worktree --search --no-alt-screen --no-daemon --full-auto --last --all
    --include-non-interactive`),
  single: words(`-c --config --enable --disable --remote --remote-auth-token-env --env -m --model --local-provider
    -p --profile -s --sandbox -C --cd --add-dir -a --ask-for-approval`),
  optional: [],
  variadic: words("-i --image"),
  passing: words("--last --all --include-non-interactive -i --image"),
};

/** With `--worktree` a resume would move to a new worktree, and without this it would ask which folder is meant. */
const OWN_WORKTREE = ["-c", 'tui.resume_cwd="session"'];

export const codex: Agent = {
  backend: "codex",
  readable: true,
  fullAccessArgs: FULL_ACCESS,
  isProcess: (argv) => runsProgram(argv, "codex", /\/codex-(x86_64|aarch64)-[\w-]+$/),
  launchArgs({ args, fullAccess }) {
    const access = fullAccess && !args.includes("--yolo") ? FULL_ACCESS : [];
    return withSwitches([OWN_SERVER, ...access], args, GRAMMAR);
  },
  lastingArgs: (args) => lastingFlags(args, GRAMMAR),
  resumeArgs(session, launch) {
    const flags = codex.lastingArgs(codex.launchArgs(launch));
    return ["resume", session, ...flags.flatMap((flag) => (flag === "--worktree" ? OWN_WORKTREE : flag))];
  },
  queueKey: "tab",
  mention: (path) => (/\s/.test(path) ? `"${path}"` : path),
  isPasteToken: (draft) => /^\[PastedContent\d+chars\](#\d+)?$/.test(draft.replace(/\s/g, "")),
  chooseKeys: arrowKeys,
  readScreen: readCodexScreen,
  readRecord: readCodexRecord,
};
