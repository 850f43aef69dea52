// Sees one mission through, as a careful script would: it reruns what was killed, and does what each failure asks for.
import type { Result } from "../support/world";
import { type MissionRecord, missionsIn } from "./audit";
import type { Fleet } from "./fleet";
import type { Phase, Plan } from "./plan";

const TRIES = 40;
const GRACES = ["--timeout", "2m", "--idle-grace", "3s", "--resume-grace", "10s"];
const GONE = ["target_gone", "no_agent", "wrong_agent"];

/** How long each step usually takes, so that faults fall inside it on a quick machine and on a loaded one. */
const usual = { dispatch: 100, wait: 400 };

export class Driver {
  readonly record: MissionRecord;
  private readonly strikes: Promise<void>[] = [];
  private readonly file: string;
  private id: string;
  private last = "";

  constructor(
    private readonly fleet: Fleet,
    private readonly name: string,
    private readonly plan: Plan,
  ) {
    const { number, script, expected } = plan;
    this.record = { number, agent: name, script, expected, verdicts: [] };
    this.file = fleet.w.write(`missions/mission-${number}.md`, `${script}\n`);
    this.id = `mission-${number}`;
  }

  async run(): Promise<void> {
    const { fleet, name, plan } = this;
    for (const fault of plan.before) {
      if (fault === "eat") fleet.eatEnter(name);
      else if (fault !== "twin") await fleet.strike(fault, name, plan.crash);
    }
    const sent = await this.dispatch();
    if (!sent || !(await this.wait(sent))) this.record.stuck = `after ${TRIES} tries: ${this.last}`;
    await Promise.all(this.strikes);
  }

  /** One run of a step, with the faults that the plan has for that try. */
  private async step(step: "dispatch" | "wait", attempt: number, argv: string[], stdin?: string): Promise<Result> {
    const { fleet, name } = this;
    const phase: Phase = this.plan[step];
    const began = performance.now();
    const { job, done } = fleet.launch(argv, step === "dispatch" ? [name] : [], stdin);
    for (const { strike, at } of attempt === 0 ? phase.strikes : []) {
      this.strikes.push(Bun.sleep(at * usual[step]).then(() => fleet.strike(strike, name, this.plan.crash)));
    }
    const kill = phase.kills[attempt];
    const timer = kill === undefined ? undefined : setTimeout(() => job.kill("SIGKILL"), kill * usual[step]);
    const result = await done;
    clearTimeout(timer);
    if (result.signal) fleet.struck.add(step === "wait" ? "waiters killed" : await this.howKilled());
    else if (result.status === 0) usual[step] *= performance.now() - began > usual[step] ? 1.1 : 0.95;
    if (!result.signal) fleet.answers.add(`${argv[0]} ${result.record?.reason ?? result.record?.result}`);
    this.last = result.stdout + result.stderr;
    return result;
  }

  private async howKilled(): Promise<string> {
    await Bun.sleep(this.plan.number % 2 === 0 ? 0 : 30);
    return this.hasArrived()
      ? "dispatchers killed after the text arrived"
      : "dispatchers killed before the text arrived";
  }

  private hasArrived(): boolean {
    return this.fleet
      .log()
      .some(({ event, text }) => event === "prompt" && missionsIn(text).includes(this.plan.number));
  }

  private async dispatch(): Promise<object | null> {
    const { fleet, name, plan } = this;
    let flags: string[] = [];
    for (let attempt = 0; attempt < TRIES; attempt++) {
      const argv = ["pm-dispatch", "--name", name, "--file", this.file, "--id", this.id, "--wait", "1m", ...flags];
      const twin = attempt === 0 && plan.before.includes("twin") && fleet.launch(argv, [name]).done;
      const { record, signal } = await this.step("dispatch", attempt, argv);
      if (twin) await twin.then(() => fleet.struck.add("dispatchers run twice at once"));
      if (record?.ok) return record;
      if (signal) continue;
      // Exit 8 asks for a look. A person who sees that the mission has not come gives a new id, as the message says.
      if (record?.message?.includes("give a new --id")) {
        await Bun.sleep(1000);
        if (this.hasArrived()) return { name };
        this.id += "+";
      }
      if (record?.reason === "stray_composer_text") flags = (await this.makeWay()) ? [] : ["--clear-stray"];
      else await this.mend(record);
    }
    return null;
  }

  private async wait(sent: object): Promise<boolean> {
    const { name, plan } = this;
    for (let attempt = 0; attempt < TRIES; attempt++) {
      const { record, signal } = await (attempt % 2 === 0
        ? this.step("wait", attempt, ["pm-await", "-", ...GRACES], JSON.stringify(sent))
        : this.step("wait", attempt, ["pm-await", "--name", name, ...GRACES]));
      if (record?.result) this.record.verdicts.push({ result: record.result, at: Date.now() });
      if (["marker", "gave_up", plan.expected].includes(record?.result)) return true;
      if (!signal) await this.mend(record);
    }
    return false;
  }

  /** Whether the draft's author has sent it. */
  private async makeWay(): Promise<boolean> {
    const sent = !this.plan.clearsDrafts && (await this.fleet.sendDraft(this.name));
    if (sent) await Bun.sleep(100);
    return sent;
  }

  private async mend(record: { reason?: string } | undefined): Promise<void> {
    const { fleet, name } = this;
    const reason = record?.reason ?? "";
    const dispatch = (argv: string[], stdin?: string) =>
      fleet.launch(["pm-dispatch", ...argv, "--clear-stray"], [name], stdin).done;
    if (reason === "agent_blocked") await dispatch(["-", "--choose", "1"], JSON.stringify(record));
    else if (fleet.upheaval) await fleet.upheaval;
    else if (GONE.includes(reason) || reason === "idle_no_marker") {
      await fleet.resume([name]);
      await dispatch(["--name", name, "--continue"]);
    } else await Bun.sleep(200);
  }
}
