// Claude Code takes one --settings, so the user's and our hooks are merged into a file of our own.
import { dirname, join, resolve } from "node:path";
import { errorMessage, usageError } from "@drover/core/cli/failure";
import { type Fields, isFields } from "@drover/core/cli/record";
import { MIB, readTextFile } from "@drover/core/cli/text";

/** The value of the last `--settings`, which is the one that counts, and the arguments without any. */
export function takeSettings(args: string[]): { value: string | null; others: string[] } {
  const others: string[] = [];
  let value: string | null = null;
  const rest = [...args];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === "--") others.push(word, ...rest.splice(0));
    else if (word === "--settings" && rest.length > 0) value = rest.shift() ?? null;
    else if (word.startsWith("--settings=")) value = word.slice("--settings=".length);
    else others.push(word);
  }
  return { value, others };
}

/** In a permission rule, `/path` starts at the folder of the settings file, and `//path` at the root. */
function anchored(settings: Fields, folder: string): Fields {
  if (!isFields(settings.permissions)) return settings;
  const anchor = (rule: unknown): unknown =>
    typeof rule === "string"
      ? rule.replace(/^((?:Read|Edit|Write|Glob|Grep|NotebookEdit)\()(\/(?!\/).*)\)$/, (_, tool, path) => {
          return `${tool}/${join(folder, path)})`;
        })
      : rule;
  const entries = Object.entries(settings.permissions);
  const permissions = entries.map(([key, rules]) => [key, Array.isArray(rules) ? rules.map(anchor) : rules]);
  return { ...settings, permissions: Object.fromEntries(permissions) };
}

function parseSettings(text: string, what: string): Fields {
  let cause = "";
  try {
    const settings: unknown = JSON.parse(text);
    if (isFields(settings)) return settings;
  } catch (error) {
    cause = ` (${errorMessage(error)})`;
  }
  throw usageError(`${what} is not a JSON object${cause}`);
}

export function readSettings(value: string | null, cwd: string): Fields {
  if (value === null) return {};
  const file = value.trim().startsWith("{") ? null : resolve(cwd, value);
  const settings = parseSettings(file ? readTextFile(file, 4 * MIB) : value, file ?? "The value of --settings");
  return anchored(settings, file ? dirname(file) : cwd);
}

export interface Hook {
  command: string;
  events: string[];
}

/** The settings with these hooks after their own. */
export function withHooks(settings: Fields, added: Hook[]): Fields {
  const hooks = settings.hooks ?? {};
  if (!isFields(hooks)) throw usageError("The hooks in --settings are not a JSON object");
  const merged = { ...hooks };
  for (const { command, events } of added) {
    for (const event of events) {
      const groups = merged[event] ?? [];
      if (!Array.isArray(groups)) throw usageError(`The ${event} hooks in --settings are not a list`);
      merged[event] = [...groups, { hooks: [{ type: "command", command }] }];
    }
  }
  return { ...settings, hooks: merged };
}
