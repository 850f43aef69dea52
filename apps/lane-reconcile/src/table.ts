// The lanes as a person reads them, drawn from the records.
import { basename } from "node:path";
import { type Colour, paint, table } from "@drover/core/cli/terminal";
import { some } from "./obstacles";
import type { LaneRecord } from "./record";
import type { State } from "./state";

const COLOURS: Partial<Record<State, Colour>> = {
  foreign: "dim",
  fresh: "dim",
  working: "cyan",
  landed: "green",
  ready: "green",
  blocked: "red",
  conflict: "red",
  gave_up: "red",
};

export function laneName({ branch, path }: Pick<LaneRecord, "branch" | "path">): string {
  return branch ?? basename(path ?? "");
}

function agentCell({ agents, zombie }: LaneRecord): string {
  if (!agents) return "unknown";
  const [agent] = agents;
  if (!agent) return zombie ? "none (zombie)" : "-";
  return `${agent.name ?? agent.backend} ${agent.activity}${agents.length > 1 ? ` +${agents.length - 1}` : ""}`;
}

function row(record: LaneRecord): string[] {
  const { state, mission, ahead, behind, base, changed, overlaps } = record;
  const others = overlaps.map(({ branch }) => branch);
  return [
    laneName(record),
    paint(COLOURS[state] ?? "yellow", state),
    agentCell(record),
    mission ? `${basename(mission.file ?? mission.marker)} ${mission.result ?? "?"}` : "-",
    base ? `${base} +${ahead} -${behind}` : "-",
    String(changed || "-"),
    some(others, 2) || "-",
  ];
}

function advice(record: LaneRecord): string {
  return `${laneName(record)}: ${record.message}${record.next ? `\n  ${paint("dim", record.next)}` : ""}`;
}

export function drawLanes(records: LaneRecord[]): string {
  if (records.length === 0) return "No lanes";
  const head = ["LANE", "STATE", "AGENT", "MISSION", "BASE", "DIRTY", "OVERLAPS"].map((title) => paint("bold", title));
  const steps = records.filter(({ foreign }) => !foreign).map(advice);
  return [table([head, ...records.map(row)]), steps.join("\n")].filter(Boolean).join("\n\n");
}
