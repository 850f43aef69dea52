// Reads herdr's config, with the findings of `herdr config check`. Only some keys have their types checked.
import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { parse, TomlError } from "smol-toml";
import { configPath } from "./paths";
import type { Json } from "./wire";

type Rule = "boolean" | "string" | "u16" | "any" | string[] | { [key: string]: Rule };

const each = (names: string, rule: Rule): Record<string, Rule> =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name, rule]));

const SCHEMA: Record<string, Rule> = {
  onboarding: "boolean",
  ...each("theme keys advanced experimental remote", "any"),
  terminal: { default_shell: "string", shell_mode: "string", new_cwd: "string" },
  session: { resume_agents_on_restore: "boolean" },
  server: each("headless_cols headless_rows", "u16"),
  update: { channel: "string", version_check: "boolean", manifest_check: "boolean" },
  worktrees: { directory: "string" },
  ui: {
    ...each("sidebar_width sidebar_min_width sidebar_max_width mobile_width_threshold", "u16"),
    ...each(
      `sidebar_start_collapsed mouse_capture copy_on_select redraw_on_focus_gained confirm_close prompt_new_tab_name
       prompt_new_workspace_name pane_borders pane_outer_borders pane_scrollbars pane_gaps
       show_agent_labels_on_pane_borders hide_tab_bar_when_single_tab`,
      "boolean",
    ),
    ...each(
      `sidebar_collapsed_mode host_cursor right_click_passthrough_modifier mouse_scroll_lines tab_bar_position
       tab_bar_right agent_panel_sort status_indicators sidebar`,
      "any",
    ),
    ...each("tab_bar_right_separator window_title accent", "string"),
    toast: {
      delivery: ["off", "herdr", "terminal", "system"],
      ...each("enabled delay_seconds herdr clipboard", "any"),
    },
    sound: { enabled: "boolean", agents: "any", ...each("path done_path request_path", "string") },
  },
};

class Rejected extends Error {
  constructor(
    readonly line: number,
    message: string,
  ) {
    super(message);
  }
}

const isTable = (value: unknown): value is Json =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date);

function fits(value: unknown, rule: Rule): boolean {
  if (Array.isArray(rule)) return rule.includes(value as string);
  if (typeof rule === "object") return isTable(value);
  if (rule === "u16") return typeof value === "bigint" && value >= 0 && value < 65536;
  return rule === "any" || typeof value === rule;
}

function unknownKeys(table: Json, schema: Record<string, Rule>, text: string, prefix = ""): string[] {
  return Object.entries(table).flatMap(([key, value]) => {
    const rule = Object.hasOwn(schema, key) ? schema[key] : undefined;
    if (rule === undefined) {
      return !prefix && isTable(value)
        ? `unknown config section [${key}]; ignoring section`
        : `unknown config key ${prefix}${key}; ignoring key`;
    }
    if (!fits(value, rule)) {
      const line = text.split("\n").findIndex((row) => row.includes(key)) + 1;
      throw new Rejected(line, `invalid type or value for ${prefix}${key}`);
    }
    return isTable(rule) ? unknownKeys(value, rule as Json, text, `${prefix}${key}.`) : [];
  });
}

const STRING_OR_COMMENT = /"""(?:\\[\s\S]|[^\\])*?"{3,5}|'''[\s\S]*?'{3,5}|"(?:\\.|[^\\"\n])*"|'[^'\n]*'|#.*/g;

/** smol-toml reads TOML 1.1, and herdr does not. */
function rejectNewerToml(text: string): void {
  const lineAt = (source: string, index: number): number => source.slice(0, index).split("\n").length;
  const bare = text.replace(STRING_OR_COMMENT, (token, index) => {
    if (token.startsWith('"') && /\\[ex]/.test(token.replaceAll("\\\\", "")))
      throw new Rejected(lineAt(text, index), "invalid escape sequence");
    return token.replace(/[^\n]/g, token.startsWith("#") ? " " : "s");
  });
  const open: string[] = [];
  for (const { 0: mark, index } of bare.matchAll(/,\s*\}|[[\]{}\n]/g)) {
    if (mark.startsWith(",") || (mark === "\n" && open.at(-1) === "{"))
      throw new Rejected(lineAt(bare, index), "invalid inline table");
    if ("[{".includes(mark)) open.push(mark);
    else if (mark !== "\n") open.pop();
  }
}

function notices(config: Json, path: string): string[] {
  const found: string[] = [];
  for (const key of ["path", "done_path", "request_path"]) {
    const sound = config.ui?.sound?.[key];
    const file = sound && resolve(dirname(path), sound);
    if (file && !existsSync(file))
      found.push(`missing sound file: ui.sound.${key} = ${sound} resolves to ${file}; using default sound`);
  }
  const prefix = config.keys?.prefix;
  if (typeof prefix === "string" && !/^((ctrl|control|alt|option|meta|shift|cmd|super)\+)*(\w+|.)$/i.test(prefix))
    found.push(`invalid keybinding: keys.prefix = "${prefix}"; using fallback`);
  return found;
}

export function loadConfig(): { config: Json; findings: string[] } {
  const path = configPath();
  if (!existsSync(path)) return { config: {}, findings: [] };
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error: any) {
    const cause = error.code === "EISDIR" ? "Is a directory (os error 21)" : "stream did not contain valid UTF-8";
    return { config: {}, findings: [`config read error: ${cause}; using defaults`] };
  }
  try {
    const config = parse(text, { integersAsBigInt: true });
    rejectNewerToml(text);
    return { config, findings: [...unknownKeys(config, SCHEMA, text), ...notices(config, path)] };
  } catch (error) {
    if (!(error instanceof TomlError || error instanceof Rejected)) throw error;
    const finding = [
      `config parse error: TOML parse error at line ${error.line}, column 1`,
      "  |",
      `${error.line} | ${text.split("\n")[error.line - 1] ?? ""}`,
      "  | ^",
      error.message.split("\n")[0],
      "; using defaults",
    ];
    return { config: {}, findings: [finding.join("\n")] };
  }
}
