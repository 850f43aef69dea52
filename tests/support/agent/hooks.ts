// Claude Code's command hooks, with the payloads of tests/fixtures/transcripts/claude-hooks.jsonl.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { shell } from "./children";
import { die, flag, type Launch } from "./launch";
import { claudeHome } from "./transcripts/claude";
import type { Transcript } from "./transcripts/transcript";

type Group = { matcher?: string; hooks: { command: string; timeout?: number }[] };

/** `stop` is the reason of a `continue: false`; `block` that of an exit 2, a block or a denial. */
export type Verdict = { stop?: string; block?: string };

export class Hooks {
  private readonly settings: { hooks?: Record<string, Group[]> }[] = [];

  constructor(launch: Launch) {
    if (launch.backend !== "claude") return;
    const files = [join(claudeHome(), "settings.json"), ".claude/settings.json", ".claude/settings.local.json"];
    // In HOME the first two are one file.
    const texts = new Set(files.filter(existsSync).map((path) => readFileSync(path, "utf8")));
    const given = flag(launch, "--settings");
    if (given?.trim().startsWith("{")) texts.add(given);
    else if (given)
      texts.add(existsSync(given) ? readFileSync(given, "utf8") : die(`Error: Settings file not found: ${given}`));
    try {
      for (const text of texts) this.settings.push(JSON.parse(text));
    } catch {
      die("Error: Invalid JSON provided to --settings");
    }
  }

  async run(event: string, transcript: Transcript, fields: Record<string, unknown>): Promise<Verdict> {
    const subject = String(fields.tool_name ?? fields.source ?? "");
    const hooks = this.settings
      .flatMap((settings) => settings.hooks?.[event] ?? [])
      .filter(({ matcher }) => !subject || !matcher || matcher === "*" || new RegExp(`^(${matcher})$`).test(subject))
      .flatMap((group) => group.hooks);
    const common = { session_id: transcript.id, transcript_path: transcript.path, cwd: process.cwd() };
    const stdin = `${JSON.stringify({ ...common, hook_event_name: event, ...fields })}\n`;
    const verdict: Verdict = {};
    const env = { CLAUDE_PROJECT_DIR: process.cwd() };
    const runs = hooks.map(({ command, timeout = 600 }) =>
      shell(command, { program: "sh", stdin, env, signal: AbortSignal.timeout(timeout * 1000) }),
    );
    for (const { status, stdout, stderr } of await Promise.all(runs)) {
      const said = status === 0 ? jsonIn(stdout) : {};
      if (status === 2) verdict.block = stderr;
      if (said.continue === false) verdict.stop = said.stopReason ?? "";
      if (said.decision === "block") verdict.block = said.reason ?? "";
      const own = said.hookSpecificOutput;
      if (own?.hookEventName === event && own.permissionDecision === "deny")
        verdict.block = own.permissionDecisionReason ?? "";
    }
    return verdict;
  }
}

function jsonIn(text: string): any {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}
