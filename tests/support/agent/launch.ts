// What the command line asks for, by the flags of each real agent.

export type Backend = "claude" | "codex" | "pi" | "hermes";
export const BACKENDS: Backend[] = ["claude", "codex", "pi", "hermes"];

export type Launch = {
  backend: Backend;
  /** Each flag under its long name. A switch has one empty value. */
  flags: Map<string, string[]>;
  words: string[];
};

/** The flags that take a value, each as "long" or "long,short". */
const VALUED: Record<Backend, string> = {
  claude: `--resume,-r --session-id --settings --permission-mode --model --name,-n --append-system-prompt --system-prompt
    --add-dir --allowedTools --allowed-tools --disallowedTools --disallowed-tools --mcp-config --agent --agents --effort
    --fallback-model --plugin-dir --setting-sources --tools --output-format`,
  codex: `--config,-c --model,-m --profile,-p --sandbox,-s --ask-for-approval,-a --cd,-C --add-dir --image,-i --enable
    --disable --base --commit --title --output-last-message,-o --color`,
  pi: `--session --session-dir --session-id --provider --model --api-key --system-prompt --append-system-prompt --thinking
    --tools,-t --extension,-e --skill --mode --name,-n`,
  hermes: "--resume,-r --model,-m --provider --toolsets,-t --query,-q",
};

export function parseLaunch(backend: Backend, argv: string[]): Launch {
  const longName = new Map<string, string>();
  for (const spellings of VALUED[backend].split(/\s+/).map((flag) => flag.split(","))) {
    for (const spelling of spellings) longName.set(spelling, spellings[0] as string);
  }
  const launch: Launch = { backend, flags: new Map(), words: [] };
  const rest = [...argv];
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    if (arg === "--") launch.words.push(...rest.splice(0));
    else if (!arg.startsWith("-")) launch.words.push(arg);
    else {
      const [, spelling = arg, joined] = /^(--[^=]+)=([\s\S]*)$/.exec(arg) ?? [];
      const name = longName.get(spelling) ?? spelling;
      const value = joined ?? (longName.has(spelling) ? rest.shift() : "") ?? "";
      launch.flags.set(name, [...(launch.flags.get(name) ?? []), value]);
    }
  }
  return launch;
}

export const flag = (launch: Launch, name: string): string | undefined => launch.flags.get(name)?.at(-1);
export const has = (launch: Launch, ...names: string[]): boolean => names.some((name) => launch.flags.has(name));

/** The permission mode, in the words of Claude Code's hooks. pi never asks. */
export function permissionMode(launch: Launch): string {
  const full = ["--dangerously-skip-permissions", "--dangerously-bypass-approvals-and-sandbox", "--yolo"];
  if (launch.backend === "pi" || has(launch, ...full)) return "bypassPermissions";
  const mode = flag(launch, "--permission-mode") ?? "auto";
  return mode === "manual" ? "default" : mode;
}

/** Ends as a real agent does on a bad command line: a line on stderr, and back to the shell. */
export function die(message: string, status = 1): never {
  console.error(message);
  process.exit(status);
}
