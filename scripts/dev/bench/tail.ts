// `pm-inspect tail` on a large transcript, beside itself on one a tenth the size.
import { closeSync, fsyncSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { agentLog } from "../../../tests/support/agent/log";
import type { Json } from "../../../tests/support/herdr/wire";
import { until, type World, world } from "../../../tests/support/world";
import { HeldStep, peakMemoryOf, timed } from "./processes";
import { checkAnswer, type Line, mb, ms, ratioLine, type Settings } from "./row";
import { interleave, median } from "./samples";

/** How far two figures may differ and still be the same. */
const SAME = 1.1;
const SHOWN = 12;

/** One turn in Claude Code's format: a prompt, a tool call with 20 kB of output, and a reply. */
function turn(number: number): string {
  const id = `toolu_${number}`;
  const messages = [
    { role: "user", content: `Prompt ${number}` },
    { role: "assistant", content: [{ type: "tool_use", id, name: "Bash", input: { command: "make" } }] },
    { role: "user", content: [{ type: "tool_result", tool_use_id: id, content: "a line of output\n".repeat(1100) }] },
    { role: "assistant", content: [{ type: "text", text: `Reply ${number}` }] },
  ];
  const timestamp = new Date().toISOString();
  return messages.map((message) => `${JSON.stringify({ type: message.role, message, timestamp })}\n`).join("");
}

/** Writes a transcript of this size, and gives its last prompts and replies. */
function fill(path: string, bytes: number): string[] {
  mkdirSync(dirname(path), { recursive: true });
  const file = openSync(path, "a");
  const said: string[] = [];
  for (let number = 0, written = 0; written < bytes; number++) {
    const text = turn(number);
    writeFileSync(file, text);
    written += text.length;
    said.push(`Prompt ${number}`, `Reply ${number}`);
  }
  // Otherwise the disk is written to during the timing.
  fsyncSync(file);
  closeSync(file);
  return said.slice(-SHOWN);
}

/** Starts an agent with such a transcript, and gives the two ways to measure a tail of it. */
async function subject(w: World, bytes: number): Promise<{ time(): number; memory(): Promise<number> }> {
  const { term, pane } = await w.agent({ backend: "claude" });
  const said = fill(agentLog(w.home, { event: "session", pane })[0]?.path, bytes);
  const check = ({ turns }: Json): void => {
    const texts = turns?.map(({ text }: Json) => text);
    checkAnswer("pm-inspect tail", texts, said);
  };
  return {
    time() {
      const { took, stdout } = timed(w, ["pm-inspect", "tail", "--term", term]);
      check(JSON.parse(stdout));
      return took;
    },
    async memory() {
      await using step = new HeldStep(w, ["pm-inspect", "tail", "-"], [{ term }]);
      check((await until(() => step.printed[0], "the tail")).record);
      return peakMemoryOf(step.pid);
    },
  };
}

export async function* tail({ tiny }: Settings): AsyncGenerator<Line> {
  await using w = await world();
  const megabytes = tiny ? 2 : 500;
  const [large, small] = await Promise.all([subject(w, megabytes * 1e6), subject(w, megabytes * 1e5)]);
  const what = `${megabytes} MB, beside ${megabytes / 10} MB`;
  const times = await interleave(tiny ? 1 : 50, { large: large.time, small: small.time });
  yield ratioLine(`${what}: time`, ms, median(times.large), median(times.small), SAME);
  const peaks = await interleave(tiny ? 1 : 5, { large: large.memory, small: small.memory });
  yield ratioLine(`${what}: peak memory`, mb, median(peaks.large), median(peaks.small), SAME);
}
