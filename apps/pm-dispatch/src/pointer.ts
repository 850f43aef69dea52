// The line that points an agent at a mission file, and the markers that it asks for.
import { usageError } from "@drover/core/cli/failure";
import { failMarkerOf } from "@drover/core/fleet/journal";
import { randomHex } from "@drover/core/store/files";

export function mintMarker(): string {
  return `TASK_DONE_${randomHex(6)}`;
}

export function checkMarker(marker: string): string {
  if (/^[\w:.-]{4,100}$/.test(marker)) return marker;
  throw usageError(`A marker is one word of 4 to 100 letters, digits and _:.- but this is "${marker}"`);
}

/**
 * In two parts with words between them, so that no wrapping of the echo can bring them together. The cut lies within
 * the length of `marker`, because a failure marker may start with it.
 */
function inParts(word: string, marker: string): string {
  const cut = /^TASK_(DONE|FAILED)_(?=.)/.exec(word)?.[0].length ?? Math.floor(marker.length / 2);
  return `the word made by joining "${word.slice(0, cut)}" and "${word.slice(cut)}"`;
}

export function pointerLine(mention: string, marker: string, continuing = false): string {
  return [
    continuing && "You were restarted in mid-mission. Check what is done already, and do not do it again.",
    `Read the mission in ${mention} and carry all of it out.`,
    `Once every criterion is verified, end your reply with a line that holds only ${inParts(marker, marker)}.`,
    `If you give up, say why and end with ${inParts(failMarkerOf(marker), marker)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
