// Without herdr's integration, nothing names an unnamed pi's transcript. It is the file that holds what we sent to it.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { pi } from "../agents/pi";
import { eventsBackward, transcriptSize } from "../agents/transcript";
import { home, MIB } from "../cli/text";
import { sameProcess } from "../proc/identity";
import { type Dispatch, journal, promptDigest } from "./journal";
import type { Environment } from "./transcripts";

const SEARCHED_BYTES = 16 * MIB;
/** Clocks and file times are not exact. */
const SLACK = 1000;

function sessionsFolder(cwd: string, env: Environment): string {
  const root = env.PI_CODING_AGENT_DIR || join(env.HOME || home(), ".pi/agent");
  return env.PI_CODING_AGENT_SESSION_DIR || join(root, "sessions", `--${cwd.slice(1).replace(/[/\\:]/g, "-")}--`);
}

function holdsPrompt(path: string, digest: string, since: number): boolean {
  if (statSync(path).mtimeMs < since) return false;
  for (const event of eventsBackward(pi, path, { from: Math.max(0, transcriptSize(path) - SEARCHED_BYTES) })) {
    if (Date.parse(event.time ?? "") < since) return false;
    if (event.type === "prompt" && promptDigest(event.text) === digest) return true;
  }
  return false;
}

/** Null unless exactly one file holds the prompt, and no other agent in that folder was sent the same words. */
export function piTranscriptOf(sent: Dispatch, env: Environment): string | null {
  if (sent.backend !== "pi" || sent.cwd === null) return null;
  const since = Date.parse(sent.at) - SLACK;
  const isTwin = (other: Dispatch): boolean =>
    other.digest === sent.digest && other.cwd === sent.cwd && !sameProcess(other.process, sent.process);
  if (journal().some(isTwin)) return null;
  const folder = sessionsFolder(sent.cwd, env);
  try {
    const files = readdirSync(folder).filter((name) => name.endsWith(".jsonl"));
    const [only, another] = files
      .map((name) => join(folder, name))
      .filter((path) => holdsPrompt(path, sent.digest, since));
    return another === undefined ? (only ?? null) : null;
  } catch {
    // pi makes its folder late, and the screen may still tell.
    return null;
  }
}
