// From an agent's marker or gate to the exit of pm-await, beside that of herdr's own wait for the very same event.
import { agentLog, readRecords } from "../../../tests/support/agent/log";
import type { Json } from "../../../tests/support/herdr/wire";
import { dispatch, lines } from "../../../tests/support/missions";
import { type Job, type PaneHandle, type Result, type World, world } from "../../../tests/support/world";
import { checkAnswer, type Line, ms, ratioLine, type Settings } from "./row";
import { percentile, shuffled } from "./samples";

const BOUND = { timeoutMs: 60_000 };

interface Pair {
  ours: number;
  baseline: number;
}

interface Stage {
  w: World;
  /** The missions of the agents beside the one that is timed. They work throughout. */
  bystanders: Json[];
}

interface Event {
  /** pm-dispatch's record of the mission. */
  sent: Json;
  /** pm-await's right answer. */
  result: "marker" | "blocked";
  /** It cannot happen before this, by the wall clock. */
  earliest: number;
  /** When it did happen. This is asked once both waiters have ended. */
  when(): number | Promise<number>;
}

/** Time for the waiters to start, and then a random phase against every poll of theirs. */
const lead = (): number => 150 + Math.round(Math.random() * 300);

function herdrWait({ pane, marker }: Json, result: Event["result"]): string[] {
  if (result === "marker") return ["herdr", "pane", "wait-output", pane, "--match", marker];
  return ["herdr", "agent", "wait", pane, "--until", "blocked"];
}

async function exitOf(job: Job): Promise<Result & { at: number }> {
  return { ...(await job.done), at: Date.now() };
}

async function race({ w, bystanders }: Stage, { sent, result, earliest, when }: Event): Promise<Pair> {
  const stdin = lines(...shuffled([sent, ...bystanders]));
  const [ours, theirs] = await Promise.all([
    exitOf(w.start(["pm-await", "-", "--any"], { ...BOUND, stdin })),
    exitOf(w.start(herdrWait(sent, result), BOUND)),
  ]);
  const answers = ours.records.map((record) => [record.term, record.result]);
  checkAnswer("pm-await", answers, [[sent.term, result]]);
  const seen = theirs.record?.result;
  if (result === "marker") checkAnswer("herdr pane wait-output", seen?.matched_line?.includes(sent.marker), true);
  else checkAnswer("herdr agent wait", seen?.agent?.agent_status, "blocked");
  if (Math.min(ours.at, theirs.at) < earliest) throw new Error(`A waiter said ${result} before it was true`);

  const at = await when();
  return { ours: ours.at - at, baseline: theirs.at - at };
}

/** One mission of a Claude, which draws a gate and later its marker. */
async function drawn(stage: Stage, agent: PaneHandle): Promise<{ gate: Pair; marker: Pair }> {
  const { w } = stage;
  const last = (event: "dialog" | "session"): Json => agentLog(w.home, { event, pane: agent.pane }).at(-1) ?? {};
  const [toGate, toMarker] = [lead(), lead()];
  const script = `[[think ${toGate / 1000}]] [[gate true]] [[think ${toMarker / 1000}]]`;
  let earliest = Date.now() + toGate;
  const sent = await dispatch(w, agent, script, "--wait", "30s");
  const gate = await race(stage, { sent, result: "blocked", earliest, when: () => last("dialog").at });

  earliest = Date.now() + toMarker;
  await agent.keys("enter");
  await w.until(async () => !(await agent.screen()).includes("Do you want"), "the gate to close");
  // The agent stamps its reply as soon as it has drawn it.
  const reply = (): Json => readRecords(last("session").path).findLast(({ type }) => type === "assistant");
  const marker = await race(stage, { sent, result: "marker", earliest, when: () => Date.parse(reply().timestamp) });
  await agent.waitStatus("idle", "done", "working");
  return { gate, marker };
}

/** herdr ignores a report whose number is not above the last. */
let seq = 0;

/** A gate that only herdr hears of. The report is that of pi's integration, for a pi that stays on one mission. */
async function reported(stage: Stage, agent: PaneHandle, sent: Json): Promise<Pair> {
  const about = { pane_id: agent.pane, source: "herdr:pi", agent: "pi", agent_session_path: await agent.session() };
  const report = async (state: string): Promise<number> => {
    const at = Date.now();
    seq = Math.max(seq + 1, at * 1000);
    await stage.w.call("pane.report_agent", { ...about, state, seq });
    return at;
  };
  const earliest = Date.now() + lead();
  const blocked = Bun.sleep(new Date(earliest)).then(() => report("blocked"));
  const pair = await race(stage, { sent, result: "blocked", earliest, when: () => blocked });
  await report("working");
  await agent.waitStatus("working");
  return pair;
}

/** Runs the trials while herdr has one wait of this kind on each bystander, as pm-await does. */
async function sample<T>({ w, bystanders }: Stage, count: number, trial: () => Promise<T>): Promise<T[]> {
  const waits = bystanders.map((sent) => w.start(herdrWait(sent, "marker")));
  const samples: T[] = [];
  while (samples.length < count) samples.push(await trial());
  for (const wait of waits) wait.kill();
  return samples;
}

function* compare(what: string, pairs: Pair[]): Generator<Line> {
  const [ours, baseline] = [pairs.map((pair) => pair.ours), pairs.map((pair) => pair.baseline)];
  yield ratioLine(`${what}: median`, ms, percentile(ours, 50), percentile(baseline, 50), 1);
  yield ratioLine(`${what}: p95`, ms, percentile(ours, 95), percentile(baseline, 95), 1);
}

async function* measure(agents: number, count: number): AsyncGenerator<Line> {
  await using w = await world();
  const busy = (agent: PaneHandle): Promise<Json> => dispatch(w, agent, "[[think 86400]]");
  const [claude, pi, bystanders] = await Promise.all([
    w.agent({ backend: "claude" }),
    w.agent({ backend: "pi" }),
    Promise.all(Array.from({ length: agents - 1 }, () => w.agent({ backend: "claude" }).then(busy))),
  ]);
  const stage = { w, bystanders };
  const among = agents === 1 ? "1 agent" : `${agents} agents`;

  const missions = await sample(stage, count, () => drawn(stage, claude));
  const [markers, gates] = [missions.map(({ marker }) => marker), missions.map(({ gate }) => gate)];
  yield* compare(`${among}, marker drawn`, markers);
  yield* compare(`${among}, gate drawn`, gates);
  const sent = await busy(pi);
  yield* compare(`${among}, gate reported`, await sample(stage, count, () => reported(stage, pi, sent)));
}

export async function* latency({ tiny }: Settings): AsyncGenerator<Line> {
  for (const agents of tiny ? [2] : [1, 5]) yield* measure(agents, tiny ? 1 : 60);
}
