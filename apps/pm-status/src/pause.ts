import { rmSync } from "node:fs";
import { type Command, DRY_RUN, defineCommand } from "@drover/core/cli/command";
import { isPaused, pauseFile } from "@drover/core/fleet/pause";
import { writeNew } from "@drover/core/store/files";

export const pause: Command = defineCommand({
  name: "pause",
  kind: "pause",
  summary: "Stop all sending, spawning and pruning. Turns that are under way go on",
  examples: [["Hold the fleet", "pm-status pause"]],
  flags: DRY_RUN,
  run({ flags, out }) {
    const file = pauseFile();
    if (isPaused()) {
      out.emit({ ok: true, result: "already_paused", paused: true, file, message: "The fleet is paused already" });
    } else if (flags["dry-run"]) {
      out.emit({ ok: true, result: "would_pause", dry_run: true, paused: false, file, message: `Would make ${file}` });
    } else {
      // Empty, so that a full disk does not stand in the way of stopping.
      writeNew(file, "");
      out.emit({ ok: true, result: "paused", paused: true, file, message: "Paused. To go on, run pm-status unpause" });
    }
  },
});

export const unpause: Command = defineCommand({
  name: "unpause",
  kind: "pause",
  summary: "Let sending, spawning and pruning go on",
  examples: [["Release the fleet", "pm-status unpause"]],
  flags: DRY_RUN,
  run({ flags, out }) {
    const file = pauseFile();
    if (!isPaused()) {
      out.emit({ ok: true, result: "not_paused", paused: false, file, message: "The fleet is not paused" });
    } else if (flags["dry-run"]) {
      const message = `Would remove ${file}`;
      out.emit({ ok: true, result: "would_unpause", dry_run: true, paused: true, file, message });
    } else {
      rmSync(file, { force: true });
      out.emit({ ok: true, result: "unpaused", paused: false, file, message: "Unpaused" });
    }
  },
});
