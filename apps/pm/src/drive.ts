// The operations that drive an agent: dispatch, keys and await.
import { readFileSync } from "node:fs";
import { MAX_DURATION } from "@drover/core/cli/duration";
import type { Fields } from "@drover/core/cli/record";
import { defineOperation, failed, invalid, type Operation, pick, TARGET, targetFlags } from "./operation";
import { record, toFlags } from "./tool";

function missionFields({ marker, file, warnings }: Fields): Fields {
  if (typeof marker !== "string") return {};
  return { marker, file, wait_regex: `^\\s*${marker.replaceAll(".", "\\.")}\\s*$`, lint: warnings };
}

function actionsOf({ actions, saved_draft: saved }: Fields): string[] {
  const spell = (action: string): string => {
    if (action !== "clear_stray") return action === "type" ? "pane_run" : "enter_submitted_pending_text";
    return `esc_cleared_stray:'${[...readFileSync(String(saved), "utf8").trim()].slice(0, 40).join("")}'`;
  };
  return [...new Set(((actions ?? []) as string[]).map(spell))];
}

function dispatchReply(sent: Fields, dryRun: boolean): Fields {
  const { reason, hint } = sent;
  if (dryRun && sent.would_send !== undefined) {
    return {
      ok: true,
      dry_run: true,
      ...pick(sent, "target_pane=pane status composer would_send would_refuse=reason"),
    };
  }
  if (sent.ok && sent.activity === "blocked") {
    const note = "It has the text, and waits for an answer. Do not resend";
    return { ok: false, reason: "agent_blocked", error: note, status: "blocked", actions: actionsOf(sent) };
  }
  // Callers take `working` for "the agent has it", which holds for a turn that is over already too.
  if (sent.ok) return { ok: true, status: "working", actions: actionsOf(sent) };
  if (reason === "submit_not_accepted" || reason === "submit_unconfirmed") {
    const seen = pick(sent, "status composer error=message cause=reason");
    return { ok: false, reason: "submit_not_accepted", ...seen, actions: actionsOf(sent), hint };
  }
  return failed(sent, reason === "stray_composer_text" ? pick(sent, "composer") : {});
}

export const dispatch: Operation = defineOperation({
  summary: "Send a line, or a pointer to a mission",
  example: "--term TERM --file mission.md",
  flags: {
    ...TARGET,
    text: { type: "string", description: "Send this, with no marker" },
    file: { type: "string", value: "FILE", description: "Send a pointer to this mission" },
    marker: { type: "string", value: "WORD", description: "Use this marker for --file" },
    "dry-run": { type: "boolean", description: "Show what would be sent" },
    "clear-stray": { type: "boolean", description: "Save and clear a draft, then send" },
    force: { type: "boolean", description: "Queue behind a working agent's turn" },
    "confirm-secs": { type: "integer", default: "12", max: 86_400, description: "How long to look for the submit" },
    "allow-shell": { type: "boolean", description: "Send text that starts with !" },
    "allow-secret": { type: "boolean", description: "Send text or a file that holds a secret" },
  },
  required: ["term"],
  pauses: true,
  async run(flags) {
    const { text, file } = flags;
    if (Boolean(text) === Boolean(file)) return invalid("give exactly one of --text and --file");
    // Through stdin, so that a text of "-" is a text.
    const input = text ? { text: "-" } : { file: file === "-" ? "./-" : file, marker: flags.marker };
    const options = toFlags({
      ...input,
      queue: flags.force,
      confirm: `${Math.max(flags["confirm-secs"], 3)}s`,
      "dry-run": flags["dry-run"],
      "clear-stray": flags["clear-stray"],
      "allow-shell": flags["allow-shell"],
      "allow-secret": flags["allow-secret"],
    });
    const sent = await record("pm-dispatch", [...targetFlags(flags), ...options], text);
    return { ...dispatchReply(sent, flags["dry-run"]), ...missionFields(sent) };
  },
});

const KEY_NAMES = new Map(
  Object.entries({
    escape: "Esc",
    esc: "Esc",
    return: "Enter",
    enter: "Enter",
    up: "Up",
    down: "Down",
    left: "Left",
    right: "Right",
    tab: "Tab",
  }),
);

export const keys: Operation = defineOperation({
  summary: "Press keys",
  example: "--term TERM -- down enter",
  flags: TARGET,
  required: ["term"],
  takesOperands: true,
  pauses: true,
  async run(flags, operands) {
    if (operands.length === 0) return invalid("give at least one key");
    const names = operands.map((key) => KEY_NAMES.get(key.toLowerCase()) ?? key);
    const list = names.map((key) => (key === " " ? "space" : key)).join(" ");
    const pressed = await record("pm-dispatch", [...targetFlags(flags), "--keys", list]);
    const fields = { pane_id: pressed.pane ?? null, keys: names };
    return pressed.ok ? { ok: true, ...fields } : failed(pressed, fields);
  },
});

const AWAIT_FIELDS: Record<string, string> = {
  marker: "matched_line status",
  gave_up: "matched_line status tail",
  blocked: "tail",
  idle_no_marker: "status tail",
  timeout: "status",
};

export const awaitEnding: Operation = defineOperation({
  summary: "Wait for a marker, a question or rest",
  example: "--term TERM --marker TASK_DONE_ab12cd34ef56",
  flags: {
    ...TARGET,
    marker: { type: "string", value: "WORD", default: "TASK_DONE", description: "The marker, taken literally" },
    pattern: { type: "string", value: "RE", description: "A regular expression for one line, in place of the marker" },
    "timeout-ms": { type: "integer", default: "1800000", description: "The whole wait" },
    "chunk-ms": { type: "integer", default: "30000", description: "The unit of --idle-grace" },
    "idle-grace": { type: "integer", default: "4", description: "How many chunks of rest end the wait" },
  },
  required: ["term"],
  async run(flags) {
    const duration = (milliseconds: number): string => `${Math.min(milliseconds, MAX_DURATION)}ms`;
    const options = toFlags({
      ...(flags.pattern ? { pattern: flags.pattern } : { marker: flags.marker || "TASK_DONE" }),
      timeout: duration(flags["timeout-ms"]),
      "idle-grace": duration(flags["idle-grace"] * flags["chunk-ms"]),
    });
    const ended = await record("pm-await", [...targetFlags(flags), ...options]);
    const fields = AWAIT_FIELDS[String(ended.result)];
    if (!fields) return failed(ended);
    const via = ended.ok && ended.via !== "screen" ? "scrollback" : undefined;
    return { ...pick(ended, `ok result ${fields}`), via, reason: ended.reason, hint: ended.hint };
  },
});
