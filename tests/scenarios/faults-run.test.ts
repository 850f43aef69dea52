// A short fault run. `npm run faults` is the long one.
import { expect, test } from "bun:test";
import { COUNTERS } from "../faults/audit";
import { faultRun } from "../faults/run";

test("36 missions under faults: no wrong target, double send, lost draft, or false or missed completion", async () => {
  const { faults, struck } = await faultRun({ missions: 36, seed: 98, agents: 3 });
  expect(faults).toEqual(Object.fromEntries(COUNTERS.map((counter) => [counter, []])));
  const kinds = Object.keys(struck).filter((kind) => struck[kind] > 0);
  for (const kind of [
    /dispatchers killed/,
    /waiters killed/,
    /servers (killed|stopped)/,
    /moved/,
    /closed/,
    /eaten/,
    /drafts/,
  ])
    expect(kinds).toContainEqual(expect.stringMatching(kind));
}, 400_000);
