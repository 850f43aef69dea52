// report.md: the short form of the evidence, to paste into a bug report.
import { join } from "node:path";
import { formatDuration } from "@drover/core/cli/duration";
import { commandLine } from "@drover/core/cli/quote";
import type { Cleanup } from "./cleanup";
import type { Evidence } from "./evidence";
import type { Setup } from "./setup";
import type { Snapshot } from "./snapshot";
import type { Step } from "./step";

export const REPORT = "report.md";

const SHOWN = { commands: 20, panes: 10, lines: 12, columns: 300 };

/** A fence that nothing in the text can close. */
export function fenced(text: string): string {
  const fence = "`".repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return `${fence}text\n${text}\n${fence}`;
}

function lastLines(text: string): string[] {
  const lines = Bun.stripANSI(text)
    .split(/\r?\n/)
    .filter((line) => line.trim());
  const shown = lines.slice(-SHOWN.lines).map((line) => line.slice(0, SHOWN.columns));
  return lines.length > SHOWN.lines ? ["…", ...shown] : shown;
}

function setupLines(setup: Setup): string[] {
  const config = setup.clean_config ? "stock (--clean-config)" : (setup.config ?? "none, so the defaults");
  const findings = setup.config_check === "config: ok" ? [] : [fenced(lastLines(setup.config_check).join("\n"))];
  const facts = [
    `Program: ${setup.version} (${setup.herdr})`,
    `System: ${setup.system}`,
    `Started: ${setup.started}`,
    `Client: ${setup.client}`,
    `Variables given: ${setup.given.map((name) => commandLine(`${name}=${setup.environment[name]}`)).join(" ") || "none"}`,
    `Manifest overrides: ${setup.overrides.join(", ") || "none"}`,
    `Config: ${config}`,
  ];
  return [facts.map((fact) => `- ${fact}`).join("\n"), ...findings];
}

function commandLines(evidence: Evidence, folder: string): string[] {
  const step = evidence.readData<Step>(join(folder, "command.json"));
  if (!step) return [];
  const cause = step.ended_by ? ` (${step.ended_by})` : "";
  const end =
    step.status === undefined
      ? "no end was recorded"
      : `exit ${step.status}${cause} after ${formatDuration(step.ms ?? 0)}`;
  const output = ["stdout.txt", "stderr.txt"].flatMap((file) => lastLines(evidence.read(join(folder, file))));
  return [`${folder}, at ${step.started}: ${end}`, fenced([`$ ${commandLine(...step.argv)}`, ...output].join("\n"))];
}

function paneLines(evidence: Evidence, folder: string): string[] {
  const { at, panes = [], errors = [] } = evidence.readData<Snapshot>(join(folder, "session.json")) ?? {};
  const described = panes.slice(0, SHOWN.panes).flatMap(({ pane_id, agent, agent_status }) => {
    const file = join(folder, pane_id.replace(/\W/g, "-"));
    const rule = evidence.readData<{ matched_rule?: { id: string } }>(`${file}.explain.json`)?.matched_rule?.id;
    const holds = agent
      ? `${agent}, ${agent_status}, ${rule ? `by the rule ${rule}` : "by no screen rule"}`
      : "no agent";
    return [`${pane_id}: ${holds}`, fenced(lastLines(evidence.read(`${file}.screen.txt`)).join("\n"))];
  });
  const unread = errors.slice(0, SHOWN.panes).map((error) => `Could not read ${error}`);
  const count = errors.length > 0 && panes.length === 0 ? "" : ` Panes: ${panes.length}.`;
  return [`From ${folder}, at ${at}.${count}`, ...unread, ...described];
}

export function describeCleanup(cleanup: Cleanup): string {
  const session = {
    gone: "The session is deleted, and herdr no longer lists it.",
    replaced: "Another session has taken the name, and was left alone.",
    left: "The session is still there.",
    unknown: "herdr could not say whether the session is gone.",
  };
  return [
    session[cleanup.session],
    cleanup.outer_pane !== "none" && `The outer pane is ${cleanup.outer_pane === "closed" ? "closed" : "still open"}.`,
    cleanup.signalled.length > 0 && `Processes ended by a signal: ${cleanup.signalled.join(", ")}.`,
    cleanup.config_changed.length > 0 && `Changed during the run: ${cleanup.config_changed.join(", ")}.`,
    ...cleanup.problems.map((problem) => `${problem}.`),
  ]
    .filter(Boolean)
    .join(" ");
}

/** Draws the report anew from the files, and gives its path. */
export function writeReport(evidence: Evidence): string {
  const setup = evidence.readData<Setup>("setup.json");
  const cleanup = evidence.readData<Cleanup>("cleanup.json");
  const commands = evidence.numbered("commands");
  const latest = evidence.numbered("snapshots").at(-1);
  const paragraphs = [
    `# ${evidence.session.name}`,
    ...(setup ? setupLines(setup) : []),
    "## Commands",
    ...(commands.length > SHOWN.commands ? [`The last ${SHOWN.commands} of ${commands.length}.`] : []),
    ...(commands.length === 0 ? ["None."] : []),
    ...commands.slice(-SHOWN.commands).flatMap((folder) => commandLines(evidence, folder)),
    ...(latest ? ["## Panes", ...paneLines(evidence, latest)] : []),
    "## Cleanup",
    cleanup ? describeCleanup(cleanup) : "Not run yet.",
  ];
  evidence.text(REPORT, `${paragraphs.join("\n\n")}\n`);
  return evidence.path(REPORT);
}
