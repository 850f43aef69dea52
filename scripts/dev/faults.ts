// The fault run. Usage: faults.ts [--missions N] [--seed S] [--agents N] [--bin DIR] [--evidence DIR]
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { COUNTERS } from "../../tests/faults/audit";
import { faultRun, type Report } from "../../tests/faults/run";
import { build } from "./build";

function wholeNumber(flag: string, text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  console.error(`--${flag} takes a whole number above 0, not "${text}"`);
  process.exit(2);
}

function section(title: string, counts: [string, number][]): string {
  return [title, ...counts.map(([what, count]) => `${String(count).padStart(6)}  ${what}`)].join("\n");
}

function describe({ struck, answers, faults, gaps }: Report): string {
  const widest = gaps.length > 0 ? `, which came ${gaps.toSorted((a, b) => a - b).join(", ")} ms after them` : "";
  return [
    section("Faults that struck", Object.entries(struck)),
    section("Answers", Object.entries(answers)),
    section("The known gap", [[`drafts that raced a dispatcher and went out with its text${widest}`, gaps.length]]),
    section(
      "Must be 0",
      COUNTERS.map((counter) => [counter, faults[counter].length]),
    ),
    ...COUNTERS.flatMap((counter) =>
      faults[counter].slice(0, 10).map((line) => `${counter}: ${line.trim().slice(0, 300)}`),
    ),
  ].join("\n");
}

const { values } = parseArgs({
  options: {
    missions: { type: "string", default: "1000" },
    seed: { type: "string", default: "1" },
    agents: { type: "string", default: "6" },
    bin: { type: "string" },
    evidence: { type: "string" },
  },
});
const missions = wholeNumber("missions", values.missions);
const seed = wholeNumber("seed", values.seed);
const agents = wholeNumber("agents", values.agents);
if (values.bin === undefined) await build();

const began = performance.now();
const report = await faultRun({
  missions,
  seed,
  agents,
  bin: values.bin && resolve(values.bin),
  evidence: values.evidence,
  progress(done: number): void {
    if (done % 50 === 0) console.error(`${done} of ${missions} missions`);
  },
});
const seconds = Math.round((performance.now() - began) / 1000);
console.log(`${missions} missions at ${agents} agents on ${report.server} herdr, seed ${seed}, ${seconds} s`);
console.log(describe(report));
process.exitCode = Object.values(report.faults).some((lines) => lines.length > 0) ? 1 : 0;
