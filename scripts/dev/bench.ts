// `npm run bench -- [--tiny] [ROW…]`: measures Drover beside its baselines. docs/benchmarks.md has the method.
import { availableParallelism, cpus, loadavg, totalmem } from "node:os";
import { REAL_HERDR } from "../../tests/support/world";
import { dispatch } from "./bench/dispatch";
import { fleet } from "./bench/fleet";
import { lanes } from "./bench/lanes";
import { latency } from "./bench/latency";
import type { Line, Row, Settings } from "./bench/row";
import { size } from "./bench/size";
import { startup } from "./bench/startup";
import { tail } from "./bench/tail";
import { build } from "./build";

export const ROWS: Record<string, { baseline: string; measure: Row }> = {
  size: { baseline: "a plain `bun build --compile`", measure: size },
  startup: { baseline: "an empty Bun binary", measure: startup },
  dispatch: { baseline: "`herdr agent prompt --wait --until working`", measure: dispatch },
  latency: { baseline: "`herdr pane wait-output` and `herdr agent wait`", measure: latency },
  fleet: { baseline: "three herdr CLI waits an agent", measure: fleet },
  lanes: { baseline: "a shell loop over git", measure: lanes },
  tail: { baseline: "itself on a smaller transcript", measure: tail },
};

type Print = (text: string) => void;

function conditions({ tiny }: Settings): string[] {
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${(totalmem() / 2 ** 30).toFixed(0)} GiB`;
  const herdr = REAL_HERDR && Bun.spawnSync([REAL_HERDR, "--version"]).stdout.toString().trim();
  return [
    `Machine: ${machine}, ${process.platform} ${process.arch}, load ${loadavg()[0]?.toFixed(1)}. Bun ${Bun.version}.`,
    herdr ? `Server: real ${herdr}.` : "Server: the stand-in. Figures that involve a server say nothing about herdr.",
    ...(tiny ? ["Sizes are tiny, so the figures mean nothing."] : []),
  ];
}

/** Markdown, padded to be read on a terminal too. Lines are printed as they come, so the widths are fixed. */
function tableLine(cells: string[]): string {
  const widths = [44, 18, 10, 14, 6];
  return `| ${cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`;
}

function cellsOf({ what, figure, baseline, target, met }: Line): string[] {
  return [what, figure, baseline, target, met ? "met" : "MISSED"];
}

/** Gives the exit status. A missed target is a result, while a row that fails has none. */
export async function bench(rows: typeof ROWS, settings: Settings, print: Print): Promise<number> {
  const lines: Line[] = [];
  const failed: string[] = [];
  conditions(settings).forEach(print);
  for (const [name, { baseline, measure }] of Object.entries(rows)) {
    print(`\n${name}, beside ${baseline}\n`);
    print(tableLine(["What", "Figure", "Baseline", "Target", "Result"]));
    print(tableLine(Array(5).fill("---")));
    try {
      for await (const line of measure(settings)) {
        lines.push(line);
        print(tableLine(cellsOf(line)));
      }
    } catch (error) {
      failed.push(name);
      print(`FAILED: ${error instanceof Error ? error.message : error}`);
    }
  }
  const met = lines.filter((line) => line.met).length;
  print(`\n${met} met, ${lines.length - met} missed${failed.length > 0 ? `. Failed: ${failed.join(", ")}` : ""}`);
  return failed.length > 0 ? 1 : 0;
}

async function main(words: string[]): Promise<number> {
  const names = words.filter((word) => word !== "--tiny");
  if (!names.every((name) => Object.hasOwn(ROWS, name))) {
    console.error(`Usage: npm run bench -- [--tiny] [ROW…]\nRows: ${Object.keys(ROWS).join(", ")}`);
    return 2;
  }
  await build();
  const chosen = Object.entries(ROWS).filter(([name]) => names.length === 0 || names.includes(name));
  return bench(Object.fromEntries(chosen), { tiny: words.includes("--tiny") }, (text) => console.log(text));
}

if (import.meta.main) process.exit(await main(process.argv.slice(2)));
