// The fault run: missions at several agents, under the faults of a seed. docs/faults.md has the method.
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fleetWorld } from "../support/fleet";
import { type Audit, audit, type MissionRecord, type Truth } from "./audit";
import { Driver } from "./driver";
import { Fleet } from "./fleet";
import { planFor } from "./plan";

export interface Options {
  missions: number;
  seed: number;
  agents: number;
  /** A folder of binaries to use in place of the built ones. */
  bin?: string;
  /** A folder for the trace, the agents' log and the state. */
  evidence?: string;
  progress?(done: number): void;
}

export interface Report extends Audit {
  server: string;
  struck: Record<string, number>;
  answers: Record<string, number>;
}

const BACKENDS = ["claude", "codex", "pi"];
const sorted = (tally: Map<string, number>) => Object.fromEntries([...tally].sort());

export async function faultRun({ missions, seed, agents, bin, evidence, progress }: Options): Promise<Report> {
  await using w = await fleetWorld({ env: { SCRIPTED_LOG_COMPOSER: "1" } });
  if (bin) w.env.PATH = `${bin}:${w.env.PATH}`;
  if (evidence) mkdirSync(evidence, { recursive: true });
  const names = Array.from({ length: agents }, (_, n) => `${BACKENDS[n % BACKENDS.length]}-${n + 1}`);
  const fleet = new Fleet(w, names, evidence && join(evidence, "trace.jsonl"));
  await fleet.start();

  const records: MissionRecord[] = [];
  const truth = (): Truth => ({
    log: fleet.log(),
    missions: records,
    drafts: fleet.drafts,
    saved: fleet.savedDrafts(),
    shellLines: fleet.shellLines(),
  });
  const keepTruth = () => evidence && writeFileSync(join(evidence, "truth.json"), JSON.stringify(truth()));
  const work = async (name: string, index: number): Promise<void> => {
    for (let number = index + 1; number <= missions; number += agents) {
      const driver = new Driver(fleet, name, planFor(seed, number, 0.8 / missions));
      await driver.run();
      records.push(driver.record);
      progress?.(records.length);
      if (records.length % 50 === 0) keepTruth();
    }
  };
  await Promise.all(fleet.names.map(work));
  await fleet.upheaval;

  fleet.struck.add("Enters eaten", fleet.log().filter(({ event }) => event === "eaten").length);
  keepTruth();
  if (evidence) cpSync(join(w.state, ".drover"), join(evidence, "state"), { recursive: true });
  return { ...audit(truth()), server: w.kind, struck: sorted(fleet.struck), answers: sorted(fleet.answers) };
}
