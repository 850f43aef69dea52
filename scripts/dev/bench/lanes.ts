// lane-reconcile, beside a shell loop that asks git for the same facts.
import { join } from "node:path";
import type { Json } from "../../../tests/support/herdr/wire";
import { lanesIn } from "../../../tests/support/lanes";
import { world } from "../../../tests/support/world";
import { timed } from "./processes";
import { checkAnswer, type Line, ms, ratioLine, type Settings } from "./row";
import { interleave, median } from "./samples";

/** 200 files. Lanes take turns at being fresh, dirty, open, in conflict, merged, squashed, rebased, and changed again. */
function fixture(lanes: number): string {
  return `mkdir src; for i in $(seq 0 199); do seq "$i"01 "$i"60 >src/f$i; done; git add .; git commit -qm Files
    for i in $(seq 0 ${lanes - 1}); do
      n=l$i f=src/f$((i % 200)); lane $n
      [ $((i % 8)) = 0 ] || { at $n line $f 3 a; at $n put new/$n b; }
      case $((i % 8)) in
        1) echo x >>"$LANES/$n/README.md" ;; 3) line $f 3 z ;; 4) merge $n ;; 5) squash $n ;;
        6) put note $n; git cherry-pick main..pm/$n >/dev/null ;; 7) squash $n; line $f 3 z ;;
      esac
    done
    # An index written in the second of its checkout is not trusted, so that each status would read every file.
    sleep 1; for lane in "$LANES"/*; do git -C "$lane" status >/dev/null; done`;
}

const sortedLines = (text: string): string[] => text.trimEnd().split("\n").sort();

/** The records in the words of the loop. */
function factsIn(stdout: string): string[] {
  const records = sortedLines(stdout).map((line): Json => JSON.parse(line));
  const facts = records.map(({ branch, changed, ahead, behind, landed, conflicts }) =>
    [branch, changed, ahead, behind, landed, conflicts.length > 0].join(" "),
  );
  const overlapping = new Set<string>(records.flatMap(({ overlaps }) => overlaps.flatMap(({ files }: Json) => files)));
  return [...facts, ...overlapping].sort();
}

async function measure(count: number, rounds: number): Promise<{ ours: number; loop: number }> {
  await using w = await world({ agents: () => {} });
  const repo = await lanesIn(w, "repo");
  await repo.sh(fixture(count));
  const loop = ["bash", join(import.meta.dir, "lanes-loop.sh")];
  const facts = sortedLines(timed(w, loop, repo.path).stdout);
  checkAnswer("the loop, counting lanes", facts.filter((line) => line.startsWith("pm/")).length, count);

  const samples = await interleave(rounds, {
    ours() {
      const { took, stdout } = timed(w, ["lane-reconcile"], repo.path);
      checkAnswer("lane-reconcile", factsIn(stdout), facts);
      return took;
    },
    loop: () => timed(w, loop, repo.path).took,
  });
  return { ours: median(samples.ours), loop: median(samples.loop) };
}

export async function* lanes({ tiny }: Settings): AsyncGenerator<Line> {
  const [few, many] = tiny ? [1, 4] : [10, 100];
  const small = await measure(few, tiny ? 1 : 15);
  yield ratioLine(`${few} lanes`, ms, small.ours, small.loop, 0.5);
  const large = await measure(many, tiny ? 1 : 5);
  yield ratioLine(`${many} lanes`, ms, large.ours, large.loop, 0.5);
  yield ratioLine(`${many} lanes, beside its own ${few}`, ms, large.ours, small.ours, many / few);
}
