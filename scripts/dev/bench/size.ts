// Each binary's size, beside a plain `bun build --compile` of the same entry file.
import { statSync } from "node:fs";
import { join } from "node:path";
import { world } from "../../../tests/support/world";
import { compile } from "../compile";
import { BIN, binaries, entryOf } from "../tools";
import { timed } from "./processes";
import { checkAnswer, type Line, mib, ratioLine, type Settings } from "./row";

async function needsFfi(binary: string): Promise<boolean> {
  const { outputs } = await Bun.build({ entrypoints: [entryOf(binary)], target: "bun" });
  return ((await outputs[0]?.text()) ?? "").includes('"bun:ffi"');
}

export async function* size({ tiny }: Settings): AsyncGenerator<Line> {
  await using w = await world({ server: false, agents: () => {} });
  const plain = w.path("plain");
  for (const binary of binaries().slice(0, tiny ? 1 : undefined)) {
    const ours = join(BIN, binary);
    await compile(entryOf(binary), plain, []);
    checkAnswer(`${binary} --help`, timed(w, [ours, "--help"]).stdout, timed(w, [plain, "--help"]).stdout);
    const [what, most] = (await needsFfi(binary)) ? [`${binary}, with ffi`, 0.35] : [binary, 0.3];
    yield ratioLine(what, mib, statSync(ours).size, statSync(plain).size, most);
  }
}
