// An assignment's record: what its file says, and what is proved of its two agents now.
import { basename } from "node:path";
import { log } from "@drover/core/cli/log";
import type { Fields, ResultRecord } from "@drover/core/cli/record";
import { maskSecrets } from "@drover/core/cli/secrets";
import { paint, table } from "@drover/core/cli/terminal";
import { complaintsAbout } from "./format";
import type { Roll } from "./parties";
import { missedMission, watchOf } from "./stall";
import { type Assignment, nextMission } from "./store";
import { worldOf } from "./write";

const REQUIRED = ["managed_term", "repo", "mode", "autopilot", "language", "your_term"] as const;

/** Three words, whatever the repository is called. */
export function pmLabel(repo: string): string {
  const name = basename(repo)
    .trim()
    .toUpperCase()
    .replace(/[\s\p{Cc}]+/gu, "-");
  return `◆ PM ${[...name].slice(0, 40).join("")}`.trim();
}

export async function recordOf(assignment: Assignment, roll: Roll): Promise<ResultRecord> {
  const { slug, path, sheet, values } = assignment;
  const { managed_term, managed_pane, session_id, repo, mode, autopilot, language, your_term, mandate } = values;
  const [managed, pm] = await Promise.all([roll.find(values, "managed"), roll.find(values, "pm")]);
  const missed = pm.agent && missedMission(await watchOf(assignment, managed.agent, pm.agent, roll));
  const world = worldOf(values);
  const warnings = complaintsAbout(sheet).map((complaint) => maskSecrets(`${path}: ${complaint}`));
  warnings.forEach(log.warn);
  return {
    ok: true,
    kind: "assignment",
    slug,
    path,
    managed_term,
    managed_pane,
    session_id,
    repo,
    mode,
    autopilot: autopilot === null ? null : Number(autopilot),
    language,
    your_term,
    world,
    mandate,
    notes: sheet.notes.trim(),
    missing: REQUIRED.filter((key) => values[key] === null),
    managed_state: managed.state,
    live_term: managed.agent?.pane.terminal_id ?? null,
    pm_state: pm.state,
    pm_term: pm.agent?.pane.terminal_id ?? null,
    pm_name: pm.agent?.named?.name ?? values.your_name,
    pm_label: pmLabel(repo ?? slug),
    pm_cwd: world ?? repo,
    next_mission: nextMission(assignment),
    stalled: Boolean(missed),
    stalled_on: missed?.file ?? null,
    warnings,
  };
}

function partyText(state: unknown, term: unknown): string {
  return String(term ?? state);
}

export function renderOne(record: ResultRecord): string | undefined {
  if (!record.ok || record.message) return undefined;
  const shown = ["path", "repo", "mode", "autopilot", "language", "world", "mandate", "next_mission"];
  const rows = [
    ["managed", partyText(record.managed_state, record.live_term)],
    ["pm", `${partyText(record.pm_state, record.pm_term)}${record.stalled ? " (stalled)" : ""}`],
    ...shown.filter((field) => record[field] !== null).map((field) => [field, String(record[field])]),
    ...(record.missing as string[]).map((field) => [field, paint("yellow", "missing")]),
  ];
  return [paint("bold", String(record.slug)), table(rows), record.notes && `\n${record.notes}`]
    .filter(Boolean)
    .join("\n");
}

export function renderAll(records: Fields[]): string {
  if (records.length === 0) return "No assignments";
  const rows = records.map((one) => [
    String(one.slug),
    String(one.mode ?? "?"),
    String(one.autopilot ?? "?"),
    partyText(one.managed_state, one.live_term),
    `${partyText(one.pm_state, one.pm_term)}${one.stalled ? paint("yellow", " stalled") : ""}`,
    String(one.repo ?? "?"),
  ]);
  const head = ["SLUG", "MODE", "AUTOPILOT", "MANAGED", "PM", "REPO"].map((title) => paint("dim", title));
  return table([head, ...rows]);
}
