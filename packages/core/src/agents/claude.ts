import { type Grammar, lastingFlags, runsProgram, withSwitches, words } from "./argv";
import { readClaudeScreen } from "./claude-screen";
import { readClaudeRecord } from "./claude-transcript";
import { arrowKeys } from "./dialog";
import type { Agent } from "./types";

const FULL_ACCESS = ["--dangerously-skip-permissions"];

const GRAMMAR: Grammar = {
  switches: words(`--allow-account-switch --allow-dangerously-skip-permissions --ax-screen-reader --bg --background
    --bare --brief --chrome -c --continue --dangerously-skip-permissions --desktop --disable-slash-commands
    --exclude-dynamic-system-prompt-sections --fork-session --forward-subagent-text --ide --include-hook-events
    --include-partial-messages --no-chrome --no-session-persistence -p --print --replay-user-messages --restricted
    --safe-mode --strict-mcp-config --tmux --verbose`),
  single: words(`--agent --agents --append-system-prompt --append-system-prompt-file --autocompact --debug-file --effort
    --environment --fallback-model --input-format --json-schema --max-budget-usd --max-turns --model -n --name
    --output-format --permission-mode --permission-prompts --plugin-dir --plugin-url
    --remote-control-session-name-prefix --session-id --setting-sources --settings --system-prompt
    --system-prompt-file --system-prompt-snapshot`),
  optional: words(`--cloud -d --debug --from-pr --prompt-suggestions --remote-control -r --resume --teleport
    -w --worktree`),
  variadic: words(`--add-dir --allowedTools --allowed-tools --betas --disallowedTools --disallowed-tools --file
    --mcp-config --tools`),
  passing: words("-c --continue -r --resume --session-id --fork-session --from-pr --teleport"),
};

/** A resumed conversation goes back to its worktree by itself. With the flag it would move to a new one. */
const RESUMING: Grammar = { ...GRAMMAR, passing: [...GRAMMAR.passing, "-w", "--worktree"] };

export const claude: Agent = {
  backend: "claude",
  readable: true,
  fullAccessArgs: FULL_ACCESS,
  isProcess: (argv) => runsProgram(argv, "claude", /\/claude-code\/cli[\w-]*\.c?js$|\/claude\/versions\/[^/]+$/),
  launchArgs: ({ args, fullAccess }) => withSwitches(fullAccess ? FULL_ACCESS : [], args, GRAMMAR),
  lastingArgs: (args) => lastingFlags(args, GRAMMAR),
  resumeArgs: (session, launch) => ["--resume", session, ...lastingFlags(claude.launchArgs(launch), RESUMING)],
  queueKey: "enter",
  mention: (path) => (/^[\w./-]+$/.test(path) ? `@${path}` : `@"${path}"`),
  isPasteToken: (draft) => /^\[Pastedtext#\d+(\+\d+lines?)?\]$/.test(draft.replace(/\s/g, "")),
  chooseKeys(dialog, option) {
    const focused = dialog.options.some((candidate) => candidate.selected);
    const takesDigit = focused && dialog.kind === "permission" && dialog.numbered && option.number <= 9;
    return takesDigit ? [String(option.number)] : arrowKeys(dialog, option);
  },
  readScreen: readClaudeScreen,
  readRecord: readClaudeRecord,
};
