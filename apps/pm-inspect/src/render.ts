// Records as text for a terminal.
import { basename } from "node:path";
import { formatDuration } from "@drover/core/cli/duration";
import type { Fields } from "@drover/core/cli/record";
import { maskFields } from "@drover/core/cli/secrets";
import { paint, table } from "@drover/core/cli/terminal";
import { home } from "@drover/core/cli/text";
import type { ContextUse } from "./context";
import type { Facts, MissionFacts } from "./facts";

function cell(value: unknown, limit: number): string {
  const characters = [...String(value ?? "").replace(/\s+/g, " ")];
  return characters.length > limit ? `${characters.slice(0, limit - 1).join("")}…` : characters.join("");
}

function folder(path: unknown): string {
  return `${path ?? ""}/`.replace(`${home()}/`, "~/").slice(0, -1);
}

function stateText({ attention, activity }: Facts): string {
  if (attention) return paint(attention === "blocked" ? "red" : "yellow", attention.replace("_", " "));
  return activity === "working" ? paint("green", activity) : (activity ?? "no agent");
}

function ago(time: string): string {
  const age = Date.now() - Date.parse(time);
  return /^\d+[dhm](?!s)/.exec(formatDuration(age))?.[0] ?? `${Math.max(0, Math.round(age / 1000))}s`;
}

function missionText(mission: MissionFacts | null, limit: number): string {
  if (!mission) return "";
  const state = { marker: "done", gave_up: "given up" }[mission.result] ?? "sent";
  const title = cell(mission.title ?? basename(mission.file ?? ""), limit);
  return `${title} (${state} ${ago(mission.ended_at ?? mission.at)} ago)`;
}

function contextText(context: ContextUse | null): string {
  if (context?.percent != null) return `${context.source === "estimate" ? "~" : ""}${Math.round(context.percent)}%`;
  return context?.tokens ? `${Math.round(context.tokens / 1000)}k` : "";
}

/** What a person would have to deal with, or else what the agent says of itself. */
function noteOf(facts: Facts): unknown {
  return facts.warnings ?? facts.question ?? facts.stop?.detail ?? facts.composer ?? facts.custom_status;
}

export function fleetTable(fleet: Facts[]): string {
  if (fleet.length === 0) return "No agent is running";
  const rows = maskFields(fleet).map((one) => [
    stateText(one),
    cell(one.name ?? one.label ?? one.workspace_label, 20),
    String(one.backend),
    String(one.term),
    contextText(one.context),
    missionText(one.mission, 28),
    cell(noteOf(one), 40),
  ]);
  const head = ["STATE", "AGENT", "BACKEND", "TERM", "CONTEXT", "MISSION", "NOTE"].map((title) => paint("dim", title));
  return table([head, ...rows]);
}

export function factsText(record: Fields): string {
  const facts = record as Facts;
  const rows = [
    ["agent", [facts.name, facts.backend].filter(Boolean).join(", ")],
    ["state", `${stateText(facts)} (herdr says ${facts.status})`],
    ["term", `${facts.term} in ${facts.pane}${facts.resolved_by ? `, found by ${facts.resolved_by}` : ""}`],
    ["session", facts.session],
    ["folder", folder(facts.cwd)],
    ["label", facts.label],
    ["status", facts.custom_status],
    ["context", contextText(facts.context)],
    ["mission", missionText(facts.mission, 80)],
    ["question", cell(facts.question, 200)],
    ["draft", cell(facts.composer, 200)],
    ["stopped", cell(facts.stop?.detail, 200)],
    ["fault", facts.warnings],
  ];
  return table(rows.filter(([, value]) => value).map(([name, value]) => [paint("dim", String(name)), String(value)]));
}
