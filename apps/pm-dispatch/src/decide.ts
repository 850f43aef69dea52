// The verdict on sending, from what was seen.
import { type Failure, refusal } from "@drover/core/cli/failure";
import { commandLine } from "@drover/core/cli/quote";
import { blockedFields } from "@drover/core/fleet/blocked";
import { type Look, plainScreen } from "@drover/core/fleet/look";
import { type Target, targetLabel, targetWords } from "@drover/core/fleet/target";

export interface Situation extends Look {
  target: Target;
  /** False for a backend whose screen Drover cannot read. */
  readable: boolean;
  /** The draft is the very text to send. */
  draftIsOurs: boolean;
}

export interface Leave {
  queue: boolean;
  "clear-stray": boolean;
}

/** `type` pastes and submits. `submit` only presses the key, for text that is there already. */
export type Step = "clear_stray" | "type" | "submit";

export function readHint(target: Target): string {
  return commandLine("pm-inspect", "read", ...targetWords(target));
}

export function strayDraft(target: Target, draft: string): Failure {
  const message = `Someone is writing to ${targetLabel(target)}: its composer holds a draft. --clear-stray saves and clears it`;
  return refusal("stray_composer_text", message, { composer: draft, hint: readHint(target) });
}

function whyUnreadable({ readable, ansi }: Situation): string {
  if (!readable) return "Drover cannot read its kind of screen yet";
  if (plainScreen(ansi) !== "") return "Its screen shows no composer that can be read";
  return "Its screen is blank. After a handoff it stays so until a client attaches to herdr";
}

export function decide(seen: Situation, leave: Leave): Step[] | Failure {
  const { target, screen, activity } = seen;
  const label = targetLabel(target);
  const evidence = { composer: screen.draft, hint: readHint(target) };
  if (activity === "blocked") {
    const blocked = blockedFields(target, screen.dialog, plainScreen(seen.ansi));
    return refusal("agent_blocked", `${label} waits for an answer, so nothing was typed`, { ...evidence, ...blocked });
  }
  if (activity === "working" && !leave.queue) {
    const message = `${label} is working. --wait DURATION waits for its turn to end, and --queue sends behind it`;
    return refusal("agent_working", message, evidence);
  }
  if (screen.composer === "none" || screen.composer === "unreadable") {
    const why = whyUnreadable(seen);
    return refusal("composer_unreadable", `Nothing was typed into ${label}. ${why}`, {
      ...evidence,
      screen: plainScreen(seen.ansi),
    });
  }
  if (seen.draftIsOurs) return ["submit"];
  if (screen.shellMode) {
    return refusal(
      "shell_mode",
      `The composer of ${label} is in shell mode, and would run the text as a command`,
      evidence,
    );
  }
  if (screen.draft === null) return ["type"];
  return leave["clear-stray"] ? ["clear_stray", "type"] : strayDraft(target, screen.draft);
}
