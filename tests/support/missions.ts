// Missions for the tests of waiting: hand one over, start a wait, and know that the wait has begun.
import type { World } from "./world";
import type { PaneHandle } from "./world/pane";

let count = 0;

/** Dispatches a mission file that holds this script, and gives pm-dispatch's record. */
export async function dispatch(w: World, agent: { term: string }, script: string, ...flags: string[]) {
  const file = w.write(`mission-${++count}.md`, `# Mission\n${script}\n`);
  return JSON.parse(await w.must(["pm-dispatch", "--term", agent.term, "--file", file, ...flags]));
}

export const lines = (...records: object[]) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

export function awaitOn(w: World, agent: PaneHandle | { term: string }, ...flags: string[]) {
  return w.run(["pm-await", "--term", agent.term, ...flags]);
}

/**
 * Starts a wait on these records, and returns once it shows progress, which it does only after it has proved its
 * target. `records()` gives what it has printed so far.
 */
export async function startWait(w: World, records: object[], ...flags: string[]) {
  const [input, output] = [w.write(`wait-${++count}.in`, lines(...records)), w.write(`wait-${count}.out`, "")];
  const script = 'in=$1 out=$2; shift 2; exec pm-await - "$@" <"$in" >"$out"';
  const terminal = w.terminal(["bash", "-c", script, "bash", input, output, ...flags]);
  const printed = () =>
    w
      .read(output)
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const rows = () => terminal.screen().match(/^[⠁-⣿] /gm)?.length ?? 0;
  const shows = (state: RegExp) =>
    w.until(
      () => state.test(terminal.screen()),
      () => `the wait to show ${state}; it shows ${terminal.screen()} and printed ${w.read(output)}`,
    );
  await w.until(() => rows() + printed().length >= Math.min(records.length, 10), "the wait to begin");
  const done = terminal.done.then(({ status }) => ({ status, records: printed(), record: printed()[0] }));
  return { done, records: printed, shows };
}
