// One pm-await on 100 working agents, beside three herdr CLI waits for each.
import { agentLog } from "../../../tests/support/agent/log";
import type { Json } from "../../../tests/support/herdr/wire";
import { dispatch } from "../../../tests/support/missions";
import { type PaneHandle, until, type World, world } from "../../../tests/support/world";
import { cpuOf, HeldStep, peakMemoryOf, shareOfMemory } from "./processes";
import { checkAnswer, type Line, limitLine, mb, ms, ratioLine, type Settings } from "./row";
import { interleave, median, sum } from "./samples";

/** How a mission ends: its script, the event that the agent logs at that moment, and pm-await's right answer. */
const MARKER = { script: "", event: "end", result: "marker" };
const GAVE_UP = { script: "[[giveup No parser.]]", event: "end", result: "gave_up" };
const GATE = { script: "[[gate true]]", event: "dialog", result: "blocked" };
const DEATH = { script: "[[exit 1]]", event: "exit", result: "gone" };

/** The agents take these parts in turn. */
const PARTS = [
  { backend: "claude", ...MARKER },
  { backend: "codex", ...GATE },
  { backend: "pi", ...GAVE_UP },
  { backend: "claude", ...DEATH },
  { backend: "codex", ...MARKER },
  { backend: "claude", ...GATE },
  { backend: "pi", ...MARKER },
];
type Part = (typeof PARTS)[number];

interface Member {
  part: Part;
  agent: PaneHandle;
  /** pm-dispatch's record. */
  sent: Json;
  /** It works until this file appears. */
  release: string;
}

/** In milliseconds. */
interface Spans {
  /** For waiters to get past their start, which is not counted. */
  warmUp: number;
  /** No shorter than the longest cycle of pm-await, which reads every screen once in 10 s. */
  window: number;
  /** Over which the endings are spread. */
  endings: number;
}

function startAgent(w: World, { backend }: Part): Promise<PaneHandle> {
  return w.agent({ backend, args: backend === "codex" ? ["--no-daemon"] : [], ready: false });
}

async function startFleet(w: World, count: number): Promise<Member[]> {
  const allAre = async (...statuses: string[]): Promise<boolean> =>
    (await w.panes()).every(({ agent_status }) => statuses.includes(agent_status));
  const parts = Array.from({ length: count }, (_, number) => PARTS[number % PARTS.length] as Part);
  const started: Pick<Member, "part" | "agent">[] = [];
  for (const part of parts) started.push({ part, agent: await startAgent(w, part) });
  await until(() => allAre("idle", "done"), "all agents to start");

  const fleet: Member[] = [];
  for (const { part, agent } of started) {
    await agent.waitFor(/[❯›─]/);
    const release = w.path(`release-${fleet.length}`);
    fleet.push({ part, agent, release, sent: await dispatch(w, agent, `[[wait ${release}]] ${part.script}`) });
  }
  await until(() => allAre("working"), "all agents to work");
  return fleet;
}

function startAwait(w: World, fleet: Member[]): HeldStep {
  const records = fleet.map(({ sent }) => sent);
  return new HeldStep(w, ["pm-await", "-"], records);
}

function herdrWaits({ agent: { pane }, sent }: Member): string[][] {
  return [
    ["herdr", "pane", "wait-output", pane, "--match", sent.marker],
    ["herdr", "agent", "wait", pane, "--until", "idle", "--until", "done"],
    ["herdr", "agent", "wait", pane, "--until", "blocked"],
  ];
}

/** The milliseconds of CPU that these processes use in each second. */
async function cpuRate(pids: number[], { warmUp, window }: Spans): Promise<number> {
  await Bun.sleep(warmUp);
  const [before, began] = [sum(pids.map(cpuOf)), performance.now()];
  await Bun.sleep(window);
  return ((sum(pids.map(cpuOf)) - before) / (performance.now() - began)) * 1000;
}

interface Cost {
  cpu: number;
  memory: number;
}

async function costOfAwait(w: World, fleet: Member[], server: number, spans: Spans): Promise<Cost> {
  await using step = startAwait(w, fleet);
  const cpu = await cpuRate([server, step.pid], spans);
  checkAnswer("pm-await, while all agents work", step.printed, []);
  return { cpu, memory: peakMemoryOf(step.pid) };
}

async function costOfHerdrWaits(w: World, fleet: Member[], server: number, spans: Spans): Promise<Cost> {
  const waits = fleet.flatMap(herdrWaits).map((argv) => w.start(argv));
  const pids = waits.map(({ pid }) => pid);
  const cpu = await cpuRate([server, ...pids], spans);
  const early = waits.filter(({ running }) => !running).map(({ stdout, stderr }) => stdout + stderr);
  checkAnswer("herdr's waits, while all agents work", early, []);
  const memory = sum(pids.map(shareOfMemory));
  for (const wait of waits) wait.kill();
  await Promise.all(waits.map(({ done }) => done));
  return { cpu, memory };
}

/** Ends every mission at a random moment, and gives the delay from each ending to its record. */
async function endAll(w: World, fleet: Member[], spans: Spans): Promise<{ delays: number[]; memory: number }> {
  await using step = startAwait(w, fleet);
  for (const { release } of fleet) setTimeout(() => w.write(release, ""), spans.warmUp + Math.random() * spans.endings);
  await Bun.sleep(spans.warmUp + spans.endings);
  await until(() => step.printed.length >= fleet.length, "a record for each agent");
  const log = agentLog(w.home);
  const delays = fleet.map(({ agent, part }) => {
    const records = step.printed.filter(({ record }) => record.term === agent.term);
    const results = records.map(({ record }) => record.result);
    checkAnswer(`pm-await on ${part.backend}`, results, [part.result]);
    const ending = log.find(({ pane, event }) => pane === agent.pane && event === part.event);
    if (!ending || !records[0]) throw new Error(`pm-await reported an ending that ${agent.pane} never had`);
    return records[0].at - ending.at;
  });
  return { delays, memory: peakMemoryOf(step.pid) };
}

export async function* fleet({ tiny }: Settings): AsyncGenerator<Line> {
  const count = tiny ? 4 : 100;
  const spans: Spans = tiny
    ? { warmUp: 0, window: 100, endings: 0 }
    : { warmUp: 2000, window: 10_000, endings: 10_000 };
  await using w = await world();
  const members = await startFleet(w, count);
  const server = await w.serverPid();

  const { idle, ours, baseline } = await interleave(tiny ? 1 : 2, {
    idle: async (): Promise<Cost> => ({ cpu: await cpuRate([server], { ...spans, warmUp: 500 }), memory: 0 }),
    ours: () => costOfAwait(w, members, server, spans),
    baseline: () => costOfHerdrWaits(w, members, server, spans),
  });
  const meanCpu = (costs: Cost[]): number => sum(costs.map(({ cpu }) => cpu)) / costs.length;
  const atRest = meanCpu(idle);
  const what = `CPU a second, above the server's idle ${ms(atRest)}`;
  yield ratioLine(`${count} agents: ${what}`, ms, meanCpu(ours) - atRest, meanCpu(baseline) - atRest, 0.25);

  const { delays, memory } = await endAll(w, members, spans);
  const peak = Math.max(memory, ...ours.map((cost) => cost.memory));
  const theirs = `${mb(median(baseline.map((cost) => cost.memory)))} in ${3 * count} processes`;
  yield limitLine(`${count} agents: peak memory of the one process`, mb, peak, 50e6, theirs);
  yield limitLine(`${count} agents: slowest ending (median ${ms(median(delays))})`, ms, Math.max(...delays), 1000, "");
}
