// Which agent a process is, and what state its title and screen show. The recorded screens hold these rules to herdr's.
import { basename } from "node:path";
import { type ProcessInfo, variableOf } from "./processes";

export type State = "idle" | "working" | "blocked" | "unknown";

export const KINDS = ["claude", "codex", "pi", "hermes", "gemini", "opencode", "amp", "droid"];

export function kindOf({ pid, name, argv }: ProcessInfo): string | undefined {
  const [program = "", ...args] = argv;
  const interpreted = /^(node|bun|python[\d.]*|(ba|z|da)?sh)$/.test(basename(program)) && !args.includes("-c");
  const script = interpreted ? args.find((arg) => !arg.startsWith("-")) : undefined;
  const names = [name, program, script ?? ""].map((word) => basename(word).replace(/\.(js|exe)$/, ""));
  return [...names, variableOf(pid, "HERDR_AGENT")].find((word) => KINDS.includes(word ?? ""));
}

interface View {
  title: string;
  all: string;
  /** The last `count` rows that are not blank. */
  tail: (count: number) => string;
  /** What follows the last row that matches. */
  after: (row: RegExp) => string;
  /** What lies between the last two horizontal rules. */
  box: string;
}

/** A rule whose state is `unknown` keeps the state as it was. */
type Rule = [id: string, state: State, holds: (view: View) => boolean];

const RULE = /^\s*─{3,}/;
const asksYes = (text: string): boolean => /do you want to|would you like to/i.test(text) && /yes|❯/i.test(text);

const RULES: Record<string, Rule[]> = {
  claude: [
    ["osc_title_working", "working", (v) => /^[⠀-⣿◐-◓] /.test(v.title)],
    ["transcript_viewer", "unknown", (v) => /showing detailed transcript/i.test(v.tail(3))],
    [
      "live_blocked_form",
      "blocked",
      (v) => /^(?=.*esc to cancel)(?=.*enter to confirm|(?=.*enter to select).*to navigate)/is.test(v.after(RULE)),
    ],
    [
      "live_turn_working",
      "working",
      (v) => /^ *([⏸⏵].*esc to interrupt|[*·✢✶✻✽] .*…( \(\d+[smh]|$))/m.test(v.tail(12)),
    ],
    ["background_shell_working", "working", (v) => /^ *[⏸⏵].*· [1-9]\d* shells? ·/m.test(v.tail(5))],
    ["background_agents_working", "working", (v) => /^\S Waiting for \d+ background agents? to/m.test(v.tail(7))],
    ["live_prompt_box", "idle", (v) => /^\s*❯/m.test(v.box) && !/enter to select|esc to cancel/i.test(v.box)],
    ["model_picker_menu", "unknown", (v) => /select model.*enter to set as default/is.test(v.all)],
    ["bash_permission_prompt", "blocked", (v) => /bash( command|\().*do you want to proceed\?.*1\. yes/is.test(v.all)],
    ["generic_permission_prompt", "blocked", (v) => /want to proceed\?.*1\. yes.*esc to cancel/is.test(v.after(RULE))],
    ["legacy_no_prompt_blocker", "blocked", (v) => asksYes(v.all) && !/^\s*❯\s*$/m.test(v.all)],
    ["osc_title_idle", "idle", (v) => v.title.startsWith("✳ ")],
  ],
  codex: [
    ["osc_title_blocked", "blocked", (v) => /action required/i.test(v.title)],
    ["osc_title_working", "working", (v) => /(^| )[⠁-⣿]( |$)/.test(v.title)],
    ["trust_directory", "blocked", (v) => /^\s*> You are in .*trust\s+the\s+contents/s.test(v.all)],
    [
      "live_strong_blocker",
      "blocked",
      (v) => /press enter to confirm or esc to cancel|enter to submit a/i.test(v.after(/^›/)),
    ],
    ["weak_blocker", "blocked", (v) => asksYes(v.all) || /\[y\/n\]|yes \(y\)/i.test(v.all)],
    ["screen_working_fallback", "working", (v) => /^[•◦] Working \(.*esc to interrupt\)/m.test(v.tail(3))],
    ["osc_title_idle", "idle", (v) => v.title.trim() !== ""],
  ],
  pi: [["working_literal", "working", (v) => /working\.\.\./i.test(v.all)]],
};

export function judge(kind: string, title: string, screen: string): { rule?: string; state: State } {
  const rows = screen.split("\n");
  const rules = rows.flatMap((row, index) => (RULE.test(row) ? index : []));
  const filled = rows.filter((row) => row.trim());
  const view: View = {
    title,
    all: screen,
    tail: (count) => filled.slice(-count).join("\n"),
    after: (mark) => rows.slice(rows.findLastIndex((row) => mark.test(row)) + 1).join("\n"),
    box: rules.length < 2 ? "" : rows.slice((rules.at(-2) as number) + 1, rules.at(-1)).join("\n"),
  };
  const [rule, state = "idle"] = RULES[kind]?.find(([, , holds]) => holds(view)) ?? [];
  return { rule, state };
}
