// The operations that show something to the human: status, label and notify.
import {
  defineOperation,
  failed,
  invalid,
  isShared,
  type Operation,
  pick,
  rawFailure,
  TARGET,
  targetFlags,
} from "./operation";
import { record, toFlags } from "./tool";

const MAX_TTL = 86_400_000;

export const status: Operation = defineOperation({
  summary: "Put a status in herdr's sidebar",
  example: "--text 'driving: parser'",
  flags: {
    ...TARGET,
    text: { type: "string", description: "1 to 24 characters" },
    "ttl-ms": { type: "integer", default: "2700000", description: "How long it stays; 0 is for ever" },
    clear: { type: "boolean", description: "Remove the status" },
  },
  required: [],
  async run(flags) {
    const { clear, text, "ttl-ms": ttl } = flags;
    if (!clear && !text?.trim()) return invalid("a status has 1 to 24 characters");
    if (!clear && ttl > MAX_TTL)
      return invalid("herdr keeps a timed status for 24 hours at most. --ttl-ms 0 is for ever");
    const set = await record("pm-status", [
      ...targetFlags(flags),
      ...toFlags(clear ? { clear } : { text, ttl: `${ttl}ms` }),
    ]);
    if (isShared(set)) return failed(set);
    const pane = pick(set, "pane_id=pane");
    const shown = { ...pane, custom_status: set.custom_status ?? set.found ?? null };
    const rest = clear ? { note: "Another source's status may remain" } : { ttl_ms: ttl || "sticky" };
    if (set.ok) return { ok: true, ...shown, ...rest };
    return failed(
      set,
      set.reason === "not_shown" ? { ...shown, ...rest } : { error: "report_metadata_failed", ...pane },
    );
  },
});

export const label: Operation = defineOperation({
  summary: "Label a pane",
  example: "--text '◆ PM SHOP'",
  flags: { ...TARGET, text: { type: "string", description: "5 words at most" } },
  required: ["text"],
  async run(flags) {
    const set = await record("pm-status label", [...targetFlags(flags), ...toFlags({ text: flags.text })]);
    if (set.ok) return { ok: true, ...pick(set, "pane_id=pane label") };
    return failed(set, set.reason === "not_shown" ? pick(set, "pane_id=pane label=found") : {});
  },
});

export const notify: Operation = defineOperation({
  summary: "Ask herdr for a toast",
  example: "--title 'PM SHOP: decision ready' --sound request",
  flags: {
    title: { type: "string", description: "The toast's title" },
    body: { type: "string", description: "Its text" },
    sound: { type: "enum", options: ["none", "done", "request"], default: "none", description: "Its sound" },
    position: {
      type: "enum",
      options: ["top-left", "top-right", "bottom-left", "bottom-right"],
      description: "Its corner",
    },
  },
  required: ["title"],
  async run(flags) {
    if (!flags.title?.trim()) return invalid("the title is blank");
    const shown = await record(
      "pm-status notify",
      toFlags({ title: flags.title, body: flags.body, sound: flags.sound, position: flags.position }),
    );
    if (shown.ok) return pick(shown, "ok shown reason type");
    if (shown.reason === "usage" || shown.reason === "secret_found") return failed(shown);
    const raw = rawFailure("notification.show", { code: shown.reason, message: shown.message });
    return failed(shown, { error: "notification_failed", raw });
  },
});
