// Each binary's `--version`, which loads all of its code, beside an empty program built with the same flags.
import { join } from "node:path";
import { version } from "../../../package.json";
import { world } from "../../../tests/support/world";
import { compile } from "../compile";
import { BIN, binaries } from "../tools";
import { timed } from "./processes";
import { checkAnswer, type Line, ms, ratioLine, type Settings } from "./row";
import { interleave, median } from "./samples";

export async function* startup({ tiny }: Settings): AsyncGenerator<Line> {
  await using w = await world({ server: false, agents: () => {} });
  const empty = w.path("empty");
  await compile(w.write("empty.ts", ""), empty);
  for (const binary of binaries().slice(0, tiny ? 1 : undefined)) {
    const { ours, baseline } = await interleave(tiny ? 1 : 50, {
      ours() {
        const { took, stdout } = timed(w, [join(BIN, binary), "--version"]);
        checkAnswer(`${binary} --version`, stdout, `${binary} ${version}\n`);
        return took;
      },
      baseline: () => timed(w, [empty]).took,
    });
    yield ratioLine(binary, ms, median(ours), median(baseline), 2.5);
  }
}
