import { type Command, DRY_RUN, defineCommand } from "@drover/core/cli/command";
import { usageError } from "@drover/core/cli/failure";
import { herdrAt } from "@drover/core/herdr/client";
import { findSocket, SERVER_FLAGS } from "@drover/core/herdr/socket";
import { refuseSecret } from "./text";

const NOT_SHOWN: Record<string, string> = {
  disabled: `toasts are off. To turn them on, set delivery = "herdr" under [ui.toast] in herdr's config`,
  busy: "another toast is up",
  rate_limited: "another toast was shown a moment ago",
  no_foreground_client: "no client is attached",
};

export const notify: Command = defineCommand({
  name: "notify",
  kind: "notification",
  summary: "Show the human a toast",
  synopsis: ["pm-status notify --title TEXT [--body TEXT] [--sound SOUND] [--position CORNER]"],
  notes: "A toast that herdr does not show is no failure. Look at `shown`, and do not repeat it.",
  examples: [["Ask for a decision", "pm-status notify --title 'PM API: decision ready' --sound request"]],
  flags: {
    title: { type: "string", description: "The toast's first line" },
    body: { type: "string", allowEmpty: true, description: "More text" },
    sound: { type: "enum", options: ["none", "done", "request"], default: "none", description: "Its sound" },
    position: {
      type: "enum",
      options: ["top-left", "top-right", "bottom-left", "bottom-right"],
      value: "CORNER",
      description: "top-left, top-right, bottom-left or bottom-right",
    },
    ...SERVER_FLAGS,
    ...DRY_RUN,
  },
  async run({ flags, out }) {
    const { sound, position, body = "" } = flags;
    const title = flags.title?.trim();
    if (!title) throw usageError("Give the toast a --title");
    refuseSecret("title", title);
    refuseSecret("body", body);

    const herdr = herdrAt(findSocket(flags));
    await herdr.checkVersion();
    if (flags["dry-run"]) {
      return out.emit({
        ok: true,
        result: "would_show",
        dry_run: true,
        shown: false,
        message: `Would show "${title}"`,
      });
    }
    const toast = { title, body: body || undefined, sound, position };
    const { shown, reason, type } = await herdr.call("notification.show", toast);
    if (typeof shown !== "boolean") throw herdr.garbled("notification.show");
    const message = shown ? `Showed "${title}"` : `Not shown: ${NOT_SHOWN[String(reason)] ?? reason}`;
    out.emit({ ok: true, result: shown ? "shown" : "not_shown", shown, reason, type, message });
  },
});
