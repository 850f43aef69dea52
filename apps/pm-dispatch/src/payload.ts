// The text for one agent: the user's own, or a pointer to a mission file.
import { statSync } from "node:fs";
import type { Agent } from "@drover/core/agents/types";
import { Exit, Failure, failure, refusal, usageError } from "@drover/core/cli/failure";
import { absolutePath, decodeText, encodingOf, MIB, readBytes } from "@drover/core/cli/text";
import { failMarkerOf, journal } from "@drover/core/fleet/journal";
import type { Job } from "@drover/core/fleet/pipe";
import { textField } from "@drover/core/fleet/target";
import { checkMarker, mintMarker, pointerLine } from "./pointer";
import type { Options } from "./request";
import { refuseControls, refuseRewrites, refuseSecret } from "./text";

export const MAX_MISSION: number = MIB;

export interface Payload {
  /** Set for a mission. */
  file: string | null;
  marker: string | null;
  warnings: string[];
  /** The same id at the same agent is the same dispatch. */
  id: string | undefined;
  text(agent: Agent): string;
}

export function linePayload(text: string, { id }: Options): Payload {
  return {
    id,
    file: null,
    marker: null,
    warnings: [],
    text(agent: Agent): string {
      refuseRewrites(text, agent.backend);
      return text;
    },
  };
}

/** The agent reads the file itself. Codex and pi take UTF-16 for UTF-8, and would work from garbled words. */
function readMission(file: string): string {
  const bytes = readBytes(file, MAX_MISSION);
  const mission = decodeText(bytes, file);
  if (encodingOf(bytes) === "utf-8") return mission;
  throw new Failure(Exit.usage, "bad_encoding", `${file} is UTF-16, which agents misread. Save it as UTF-8`);
}

/** The mission's warnings. Throws if it is not fit to send. */
function checkMission(file: string, marker: string, options: Options): string[] {
  refuseControls(file, "the file's path");
  if (/["\n\t]/.test(file))
    throw refusal("bad_path", `A prompt cannot name a path with a quote, tab or newline: ${file}`);
  if (statSync(file, { throwIfNoEntry: false })?.isFile() === false) {
    throw failure("file_unreadable", `${file} is not a regular file, so the agent could not read it later`);
  }
  const mission = readMission(file);
  if (mission.trim() === "") throw failure("file_empty", `${file} is empty`);
  if (!options["allow-secret"]) refuseSecret(mission, file);
  if ([marker, failMarkerOf(marker)].some((word) => `${file}\n${mission}`.includes(word))) {
    throw refusal(
      "marker_in_file",
      `${file} holds the marker ${marker}, so showing the file would look like the mission's end`,
    );
  }
  const own = /^\s*TASK_DONE\w*\s*$/m.exec(mission)?.[0].trim();
  return own ? [`${file} has a marker of its own, ${own}. The wait is for ${marker}`] : [];
}

export function missionPayload(path: string, marker: string, options: Options, continuing = false): Payload {
  const file = absolutePath(path);
  const warnings = checkMission(file, marker, options);
  return {
    file,
    marker,
    warnings,
    id: options.id,
    text: (agent) => pointerLine(agent.mention(file), marker, continuing),
  };
}

/** `--file`, or else the mission that the record brings. */
export function filePayload(flag: string | undefined, { record }: Job, options: Options): Payload {
  const file = flag ?? textField(record, "file");
  if (file === null) throw usageError("Give --file or --text, or a record that has a file");
  const brought = flag === undefined ? textField(record, "marker") : null;
  // A record that has been through a pipe before brings a spent marker, which the agent may have printed already.
  const unspent = brought !== null && !journal().some((entry) => entry.marker === brought);
  return missionPayload(file, options.marker ?? (unspent ? checkMarker(brought) : mintMarker()), options);
}
