// Sends a recording's requests to a server again, and expects the recorded answers.
import { expect } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { until, type World, type WorldOptions, world } from "../../world";
import { exchange, type Json } from "../wire";

export const FIXTURES: string = join(import.meta.dir, "../../../fixtures");

/** A world like the one that was recorded. */
export function recordedWorld(options: WorldOptions = {}): Promise<World> {
  const program = `#!${process.execPath}\nawait import(${JSON.stringify(join(import.meta.dir, "agent.ts"))});\n`;
  const agents = (bin: string): void => {
    for (const kind of ["claude", "codex", "pi"]) writeFileSync(join(bin, kind), program, { mode: 0o755 });
  };
  return world({ agents, ...options, config: `${options.config ?? ""}\n[server]\nheadless_cols = 120` });
}

/** A recording, moved to this world's HOME, with `renames` applied to its text. */
export function trace(w: World, name: string, renames: Record<string, string> = {}): Json[] {
  let text = readFileSync(join(FIXTURES, "traces", `${name}.jsonl`), "utf8");
  for (const [from, to] of Object.entries({ ...renames, "/home/user": w.home })) text = text.replaceAll(from, to);
  return text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** These differ from one run of herdr to the next, so only their types are compared. */
const VARYING = new Set(
  "terminal_id shell_pid foreground_process_group_id pid cmdline viewport_rows max_offset_from_bottom state_change_seq revision".split(
    " ",
  ),
);

export function comparable(value: any): any {
  if (Array.isArray(value)) return value.map(comparable);
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).map(([key, field]: [string, any]) => {
    if (key === "argv" && "pid" in value)
      return [key, field.filter((word: string) => !/python3$|bun(\.exe)?$/.test(word))];
    if (key === "error") return [key, field.code];
    return [key, VARYING.has(key) ? typeof field : comparable(field)];
  });
  return Object.fromEntries(entries);
}

/** herdr notices things in its own time, so a look is repeated until it agrees. */
export async function eventually(look: () => Promise<unknown>, wanted: unknown, where: string): Promise<void> {
  let seen: unknown;
  const agrees = async (): Promise<boolean> => {
    seen = await look();
    return Bun.deepEquals(seen, wanted);
  };
  await until(agrees, where, 20_000).catch(() => {});
  expect(seen, where).toEqual(wanted);
}

const NOTED = ["agent", "agent_status", "agent_session"];
const NOTED_METADATA = ["title", "display_agent", "state_labels", "tokens"];

export interface Script {
  /** By request id: what the recording did, off the record, before that request. */
  before?: Record<number, () => unknown>;
  /** Requests to leave out: their answers rest on a race, or on what happened before the recording began. */
  skip?: number[];
  /** Text to replace in the recording, such as its pane ids. */
  renames?: Record<string, string>;
}

export async function replay(w: World, name: string, { before = {}, skip = [], renames }: Script = {}): Promise<void> {
  let last: Json | undefined;
  for (const line of trace(w, name, renames)) {
    if (line.request) {
      const { id, method } = line.request;
      await before[id]?.();
      last = skip.includes(Number(id)) ? undefined : line.request;
      if (!last) continue;
      const ask = async (): Promise<Json> => comparable(await exchange(w.socket, line.request));
      const where = `${name}, request ${id}: ${method}`;
      if (/\.(get|list|read|process_info|snapshot)$/.test(method))
        await eventually(ask, comparable(line.response), where);
      else expect(await ask(), where).toEqual(comparable(line.response));
    } else if (last && (/ms later$/.test(line.note) || (line.note === "now" && !last.params.ttl_ms))) {
      const { pane_id } = last.params;
      const fields = name === "report-agent" ? NOTED : NOTED_METADATA;
      const look = async (): Promise<unknown[]> => {
        const { pane } = await w.call("pane.get", { pane_id });
        return fields.map((field) => pane[field]?.value ?? pane[field]);
      };
      await eventually(
        look,
        fields.map((field) => line[field]),
        `${name}, after request ${last.id}`,
      );
    }
  }
}
