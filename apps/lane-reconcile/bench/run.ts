// Times lane-reconcile beside a shell loop over git, having checked that both find the same facts.
// Usage: run.ts [LANES…], after a build.
import { join } from "node:path";
import { lanesIn } from "../../../tests/support/lanes";
import { world } from "../../../tests/support/world";

const RUNS = 7;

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

export interface Timing {
  /** Milliseconds: the least wall time, and the median CPU time with children. */
  wall: number;
  cpu: number;
}

export async function measure(count: number): Promise<{ ours: Timing; loop: Timing }> {
  await using w = await world({ agents: () => {} });
  const lanes = await lanesIn(w, "repo");
  await lanes.sh(fixture(count));
  const commands = { ours: ["lane-reconcile"], loop: ["bash", join(import.meta.dir, "loop.sh")] };

  const expected = (await w.must(commands.loop, { cwd: lanes.path, timeoutMs: 120_000 })).split("\n");
  for (const { branch, changed, ahead, behind, landed, conflicts } of (await lanes.reconcile()).records) {
    const facts = [branch, changed, ahead, behind, landed, conflicts.length > 0].join(" ");
    if (!expected.includes(facts)) throw new Error(`The loop does not agree with "${facts}"`);
  }

  const samples: Record<keyof typeof commands, Timing[]> = { ours: [], loop: [] };
  for (let run = 0; run < RUNS; run++) {
    for (const name of ["ours", "loop"] as const) {
      const started = performance.now();
      const { resourceUsage, success } = Bun.spawnSync(commands[name], { cwd: lanes.path, env: w.env });
      if (!success) throw new Error(`${commands[name].join(" ")} failed`);
      samples[name].push({ wall: performance.now() - started, cpu: Number(resourceUsage.cpuTime.total) / 1000 });
    }
  }
  const summary = (timings: Timing[]): Timing => ({
    wall: Math.min(...timings.map(({ wall }) => wall)),
    cpu: timings.map(({ cpu }) => cpu).sort((a, b) => a - b)[RUNS >> 1] ?? 0,
  });
  return { ours: summary(samples.ours), loop: summary(samples.loop) };
}

if (import.meta.main) {
  const counts = process.argv.slice(2).map(Number);
  for (const count of counts.length > 0 ? counts : [10, 100]) {
    const { ours, loop } = await measure(count);
    const compare = (key: keyof Timing): string =>
      `${key} ${ours[key].toFixed(0)} ms against ${loop[key].toFixed(0)} (${(ours[key] / loop[key]).toFixed(2)})`;
    console.log(`${count} lanes: ${compare("wall")}, ${compare("cpu")}`);
  }
}
