import { DRY_RUN, defineCommand, main } from "@drover/core/cli/command";
import { formatDuration } from "@drover/core/cli/duration";
import { usageError } from "@drover/core/cli/failure";
import { atMostOne, nearest } from "@drover/core/cli/flags";
import { log } from "@drover/core/cli/log";
import { TARGET_FLAGS } from "@drover/core/fleet/target";
import { notify } from "./notify";
import { clearStatus, forEachPane, setLabel, setStatus } from "./pane";
import { pause, unpause } from "./pause";
import { labelText, MAX_LABEL_WORDS, MAX_STATUS, MAX_TTL, statusText, statusWarnings } from "./text";

const label = defineCommand({
  name: "label",
  kind: "agent",
  masked: true,
  summary: "Set a pane's label",
  synopsis: ["pm-status label [- | --term T | --name N] --text TEXT"],
  examples: [["Label the caller's own pane", "pm-status label --text '◆ PM API'"]],
  flags: {
    text: { type: "string", description: `The label, of ${MAX_LABEL_WORDS} words at most` },
    ...TARGET_FLAGS,
    ...DRY_RUN,
  },
  maxOperands: 1,
  async run(context) {
    const { flags } = context;
    if (flags.text === undefined) throw usageError("Give the label with --text");
    const text = labelText(flags.text);
    await forEachPane(context, async (place) => {
      const { terminal_id: term, label = null } = place.pane;
      if (flags["dry-run"]) {
        return { result: "would_set", dry_run: true, label, message: `Would label ${term} "${text}"` };
      }
      await setLabel(place, text);
      return { result: "set", label: text, message: `Labelled ${term} "${text}"` };
    });
  },
});

const verbs = { label, notify, pause, unpause };

function checkOperand(operand: string | undefined): void {
  if (operand === undefined || operand === "-") return;
  const meant = nearest(operand, Object.keys(verbs));
  const advice = meant ? `Did you mean pm-status ${meant}? A verb goes first` : "A status is given with --text";
  throw usageError(`Unexpected operand. ${advice}`);
}

export const command = defineCommand({
  name: "pm-status",
  kind: "agent",
  masked: true,
  summary: "Show a PM's state to the human, and pause the fleet",
  synopsis: [
    "pm-status [- | --term T | --name N] --text TEXT [--ttl DURATION | --sticky]",
    "pm-status [- | --term T | --name N] --clear",
    "pm-status VERB [FLAGS]",
  ],
  notes: "With no target it acts on the caller's own pane, and fails outside one. Text with a secret is refused.",
  examples: [
    ["Say what this PM is doing", "pm-status --text 'driving: parser'"],
    ["Keep a status until it is replaced", "pm-status --text 'awaiting you' --sticky"],
    ["Hold the whole fleet", "pm-status pause"],
  ],
  verbs,
  flags: {
    text: { type: "string", description: `The status, of 1 to ${MAX_STATUS} characters` },
    ttl: { type: "duration", default: "45m", description: "How long it stays, 24h at most. 0 is --sticky" },
    sticky: { type: "boolean", description: "Keep it until it is replaced or cleared" },
    clear: { type: "boolean", description: "Remove the status" },
    ...TARGET_FLAGS,
    ...DRY_RUN,
  },
  maxOperands: 1,
  async run(context) {
    const { flags, given, operands } = context;
    checkOperand(operands[0]);
    atMostOne(given, "text", "clear");
    atMostOne(given, "ttl", "sticky", "clear");
    if (flags.text === undefined && !flags.clear) throw usageError("Give a status with --text, or --clear it");
    if (flags.ttl > MAX_TTL) throw usageError("herdr keeps a timed status for 24h at most. For longer, use --sticky");
    const text = flags.text === undefined ? null : statusText(flags.text);
    const ttl = flags.sticky || flags.ttl === 0 ? null : flags.ttl;

    await forEachPane(context, async (place) => {
      const { terminal_id: term, display_agent: before = null } = place.pane;
      const preview = { dry_run: true, custom_status: before };
      if (text === null) {
        if (flags["dry-run"])
          return { result: "would_clear", ...preview, message: `Would clear the status of ${term}` };
        const left = await clearStatus(place);
        const rest = left === null ? "" : `. It shows "${left}", from another source`;
        return { result: "cleared", custom_status: left, message: `Cleared the status of ${term}${rest}` };
      }
      const warnings = statusWarnings(text, place.agent !== null || place.pane.agent !== undefined);
      warnings.forEach(log.warn);
      const shown = `"${text}" on ${term} ${ttl === null ? "until it is replaced" : `for ${formatDuration(ttl)}`}`;
      if (flags["dry-run"]) return { result: "would_set", ...preview, warnings, message: `Would show ${shown}` };
      await setStatus(place, text, ttl);
      return { result: "set", custom_status: text, ttl_ms: ttl, warnings, message: `Showing ${shown}` };
    });
  },
});

if (import.meta.main) await main(command);
