// Counts what went wrong. What happened comes from the agents' own log; the binaries only supply the claims under test.
import type { AgentEvent } from "../support/agent/log";
import { markersIn } from "../support/agent/script";
import { type Expected, LAST_WORK } from "./plan";

export interface MissionRecord {
  number: number;
  agent: string;
  script: string;
  expected: Expected;
  /** What each wait said, and when it ended. */
  verdicts: { result: string; at: number }[];
  /** Why the driver gave up on it, if it did. */
  stuck?: string;
}

export interface Draft {
  text: string;
  pid: number;
  /** A dispatcher was running at that agent before the draft was on screen. */
  raced: boolean;
  /** It was seen in the composer. */
  shown: boolean;
}

export interface Truth {
  log: AgentEvent[];
  missions: MissionRecord[];
  drafts: Draft[];
  /** The text of all saved drafts. */
  saved: string;
  /** The lines that were run by a pane's shell, and are no command. */
  shellLines: string[];
}

export const COUNTERS = [
  "wrong targets",
  "double sends",
  "lost drafts",
  "false completions",
  "missed completions",
  "stuck missions",
] as const;

/** A draft that the agent had for longer than this was there to be seen, however loaded the machine. */
const WIDEST_GAP = 2000;

export interface Audit {
  /** One line for each thing that went wrong. */
  faults: Record<(typeof COUNTERS)[number], string[]>;
  /** For each draft that raced a dispatcher and went out with its text: for how many milliseconds the agent had it. */
  gaps: number[];
}

export function missionsIn(text: string): number[] {
  return [...text.matchAll(/mission-(\d+)\.md/g)].map((match) => Number(match[1]));
}

/** Text from a screen is wrapped. */
export function holds(text: string, draft: Pick<Draft, "text">): boolean {
  return text.replace(/\s+/g, "").includes(draft.text.replace(/\s+/g, ""));
}

/** What the agent's composer holds, or held when the agent ended. */
export function composerOf(log: AgentEvent[], pid: number): string {
  return log.findLast((one) => one.event === "composer" && one.pid === pid)?.text ?? "";
}

/** What the log says of one mission. */
function historyOf(log: AgentEvent[], number: number) {
  const pointers = log.filter(({ event, text }) => event === "prompt" && missionsIn(text).includes(number));
  const markers = pointers.flatMap(({ text }) => Object.values(markersIn(text) ?? {}));
  const ends = log.filter(({ event }) => event === "end");
  return {
    pointers,
    ended: ends.find(({ text }) => text.split("\n").some((line: string) => markers.includes(line))),
    lastWork: log.find(({ event, command }) => event === "run" && command === LAST_WORK + number),
  };
}

type History = ReturnType<typeof historyOf>;

/** The one repeat that is meant: a line that tells a restarted agent to go on with a mission that it has not ended. */
function doubleSends({ number }: MissionRecord, { pointers, ended }: History): AgentEvent[] {
  return pointers.filter((prompt, index) => {
    if (missionsIn(prompt.text).filter((one) => one === number).length > 1) return true;
    const toldBefore = pointers.slice(0, index).some(({ pid }) => pid === prompt.pid);
    const continues = prompt.text.includes("You were restarted") && !(ended && ended.at < prompt.at);
    return index > 0 && (toldBefore || !continues);
  });
}

const isFinal = (result: string): boolean => result === "marker" || result === "gave_up";

function falseCompletions({ verdicts, script, expected }: MissionRecord, { pointers, lastWork }: History) {
  const needed = script.includes(LAST_WORK) ? lastWork : pointers[0];
  return verdicts.filter(({ result, at }) => isFinal(result) && (result !== expected || !needed || needed.at > at));
}

/** A wait said that the mission was over without its marker, though the agent had given it or went on to unprompted. */
function missedCompletions({ verdicts }: MissionRecord, { pointers, ended }: History) {
  if (!ended) return [];
  const toldAgain = (since: number): boolean => pointers.some(({ at }) => at > since && at <= ended.at);
  const isMiss = ({ result, at }: MissionRecord["verdicts"][number]): boolean =>
    ["idle_no_marker", "gone", "timeout"].includes(result) && (ended.at < at || !toldAgain(at));
  const missed = verdicts.filter(isMiss);
  return missed.length > 0 || verdicts.some(({ result }) => isFinal(result)) ? missed : [{ result: "nothing", at: 0 }];
}

export function audit({ log, missions, drafts, saved, shellLines }: Truth): Audit {
  const faults = Object.fromEntries(COUNTERS.map((name) => [name, [] as string[]])) as Audit["faults"];
  const starts = log.filter(({ event }) => event === "start");
  const nameOf = ({ pid, at }: AgentEvent): string =>
    starts.findLast((start) => start.pid === pid && start.at <= at)?.env.DROVER_AGENT_NAME ?? "a stranger";

  faults["wrong targets"].push(...shellLines.map((line) => `a shell ran: ${line.slice(0, 100)}`));
  for (const mission of missions) {
    const history = historyOf(log, mission.number);
    const add = (counter: keyof Audit["faults"], what: string[]) =>
      faults[counter].push(...what.map((one) => `mission ${mission.number} of ${mission.agent}: ${one}`));
    const said = ({ result }: { result: string }) => `the wait said ${result}`;
    const strays = history.pointers.map(nameOf).filter((name) => name !== mission.agent);
    add(
      "wrong targets",
      strays.map((name) => `${name} got it`),
    );
    add(
      "double sends",
      doubleSends(mission, history).map(({ pid }) => `pid ${pid} got it again`),
    );
    add("false completions", falseCompletions(mission, history).map(said));
    add("missed completions", missedCompletions(mission, history).map(said));
    if (mission.stuck || history.pointers.length === 0) add("stuck missions", [mission.stuck ?? "it never arrived"]);
  }

  const gaps: number[] = [];
  for (const draft of drafts) {
    const sent = log.find(({ event, text }) => event === "prompt" && text.includes(draft.text));
    const glued = sent !== undefined && missionsIn(sent.text).length > 0;
    const entered = log.find(({ event, text }) => event === "composer" && text.includes(draft.text));
    const kept = sent || holds(saved, draft) || composerOf(log, draft.pid).includes(draft.text);
    const gap = glued ? sent.at - (entered ?? sent).at : 0;
    if (glued && draft.raced && gap < WIDEST_GAP) gaps.push(gap);
    else if (glued) faults["lost drafts"].push(`"${draft.text}" went out with a mission`);
    else if (entered && !kept) faults["lost drafts"].push(`"${draft.text}" vanished`);
  }
  return { faults, gaps };
}
