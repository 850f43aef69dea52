import { expect, test } from "bun:test";
import { bench, ROWS } from "../../scripts/dev/bench";
import { checkAnswer, limitLine, ms, type Row, ratioLine } from "../../scripts/dev/bench/row";
import { percentile } from "../../scripts/dev/bench/samples";
import { REAL_HERDR } from "../support/world";

async function run(rows: typeof ROWS) {
  const printed: string[] = [];
  const status = await bench(rows, { tiny: true }, (text) => printed.push(text));
  return { status, text: printed.join("\n") };
}

const only = (measure: Row) => ({ sample: { baseline: "nothing", measure } });

test.concurrent.each([
  ["size", 1],
  ["startup", 1],
  ["dispatch", 1],
  ["latency", 6],
  ["fleet", 3],
  ["lanes", 3],
  ["tail", 2],
])("the %s row runs, gets right answers, and names its server", async (name, lines) => {
  const { status, text } = await run({ [name]: ROWS[name] });
  expect(text).not.toContain("FAILED");
  expect(text).toContain(REAL_HERDR ? "Server: real herdr" : "Server: the stand-in");
  expect(text.match(/\d.* \| (met|MISSED) +\|$/gm)).toHaveLength(lines);
  expect(status).toBe(0);
});

test("a missed target is printed, and is no failure", async () => {
  const { status, text } = await run(
    only(async function* () {
      yield ratioLine("at the bound", ms, 5, 10, 0.5);
      yield ratioLine("past it", ms, 5.1, 10, 0.5);
      yield ratioLine("with no baseline", ms, -2, -1, 0.5);
      yield limitLine("at the limit", ms, 10, 10, "");
    }),
  );
  expect(text.match(/(met|MISSED)(?= +\|)/g)).toEqual(["met", "MISSED", "MISSED", "MISSED"]);
  expect(text).toEndWith("1 met, 3 missed");
  expect(status).toBe(0);
});

test("a wrong answer fails the run, and gives no figure", async () => {
  const { status, text } = await run(
    only(async function* () {
      checkAnswer("pm-await", ["gone"], ["marker"]);
      yield ratioLine("quick", ms, 1, 10, 0.5);
    }),
  );
  expect(text).toContain('FAILED: Wrong answer from pm-await: ["gone"]');
  expect(text).toEndWith("0 met, 0 missed. Failed: sample");
  expect(status).toBe(1);
});

test("a percentile is the sample of nearest rank", () => {
  const samples = Array.from({ length: 60 }, (_, n) => 60 - n);
  expect([50, 95, 100].map((percent) => percentile(samples, percent))).toEqual([30, 57, 60]);
});

test("an unknown row is wrong usage", () => {
  const { exitCode, stderr } = Bun.spawnSync([process.execPath, `${import.meta.dir}/../../scripts/dev/bench.ts`, "x"]);
  expect(stderr.toString()).toContain("Rows: size, startup");
  expect(exitCode).toBe(2);
});
