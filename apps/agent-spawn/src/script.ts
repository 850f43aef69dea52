// The launch script, and the short line that runs it. Typed lines get cut, and each shell quotes in its own way, so
// nothing of the user's is ever typed.
import { commandLine, shellQuote } from "@drover/core/cli/quote";
import { NAME_VARIABLE } from "@drover/core/fleet/names";

export interface Program {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
}

/** What a server started from inside an agent hands to every pane. With the first, Claude Code saves no transcript. */
const INHERITED = [
  "CLAUDE_CODE_CHILD_SESSION",
  "CLAUDECODE",
  "CLAUDE_CODE_ENTRYPOINT",
  "CLAUDE_CODE_SESSION_ID",
  "CODEX_THREAD_ID",
  NAME_VARIABLE,
];

/**
 * A script that runs at most once: it must be the one to create `claim`, where it leaves the pid that the agent will
 * have. It creates `missing` if the program is not on the pane's PATH.
 */
export function launchScript({ argv, cwd, env }: Program, claim: string, missing: string): string {
  return [
    "set -C",
    `{ echo $$ > ${shellQuote(claim)}; } 2>/dev/null || exit`,
    `cd -P ${shellQuote(cwd)} || exit`,
    `unset ${INHERITED.join(" ")}`,
    ...Object.entries(env).map(([key, value]) => `export ${key}=${shellQuote(value)}`),
    `command -v ${shellQuote(argv[0] ?? "")} >/dev/null || : > ${shellQuote(missing)}`,
    `exec ${commandLine(...argv)}`,
    "",
  ].join("\n");
}

/** Plain ASCII that means the same to bash, zsh and fish. Its leading space keeps it out of most histories. */
export function launchLine(script: string): string {
  const isPlain = (text: string): boolean => /^[\w./-]+$/.test(text);
  if (isPlain(script)) return ` /bin/sh ${script}`;
  const spell = (byte: number): string =>
    isPlain(String.fromCharCode(byte)) ? String.fromCharCode(byte) : `\\${byte.toString(8).padStart(3, "0")}`;
  return ` /bin/sh -c '. "$(printf "${[...Buffer.from(script)].map(spell).join("")}")"'`;
}
