import { expect, test } from "bun:test";
import { audit } from "./audit";
import { LAST_WORK, planFor } from "./plan";

const POINTER =
  'Read the mission in mission-1.md and carry it out, joining "DONE" and "_1", or joining "FAILED" and "_1"';
const CONTINUE = `You were restarted. ${POINTER}`;
const start = (pid, name) => ({ event: "start", at: 0, pid, env: { DROVER_AGENT_NAME: name } });
const prompt = (at, pid, text) => ({ event: "prompt", at, pid, text });
const composer = (at, text) => ({ event: "composer", at, pid: 1, text });
const WORK = { event: "run", at: 30, pid: 1, command: `${LAST_WORK}1` };
const END = { event: "end", at: 40, pid: 1, text: "Done.\nDONE_1" };
const CLEAN = [prompt(10, 1, POINTER), WORK, END];
const GLUED = [prompt(10, 1, `my draft${POINTER}`), WORK, END];
const said = (...pairs) => ({ verdicts: pairs.map(([result, at]) => ({ result, at })) });
const draft = (raced = false) => ({ drafts: [{ text: "my draft", pid: 1, raced, shown: true }] });

function counted({ log = CLEAN, verdicts = [{ result: "marker", at: 50 }], expected = "marker", ...others }) {
  const { faults, gaps } = audit({
    log: [start(1, "api"), start(2, "api"), start(3, "web"), ...log],
    missions: [{ number: 1, agent: "api", script: LAST_WORK, expected, verdicts }],
    drafts: [],
    saved: "",
    shellLines: [],
    ...others,
  });
  const names = Object.entries(faults).flatMap(([name, lines]) => lines.map(() => name));
  return [...names, ...gaps.map((gap) => `a gap of ${gap}`)];
}

test.each([
  ["a clean mission", {}, []],
  ["another agent got it", { log: [prompt(10, 3, POINTER), WORK, END] }, ["wrong targets"]],
  ["a shell got it", { shellLines: [POINTER] }, ["wrong targets"]],
  ["sent again", { log: [...CLEAN, prompt(20, 2, POINTER)] }, ["double sends"]],
  ["twice in one prompt", { log: [prompt(10, 1, POINTER + POINTER), WORK, END] }, ["double sends"]],
  ["continued after a restart", { log: [...CLEAN, prompt(20, 2, CONTINUE)] }, []],
  ["continued in the same life", { log: [...CLEAN, prompt(20, 1, CONTINUE)] }, ["double sends"]],
  ["continued after its end", { log: [...CLEAN, prompt(45, 2, CONTINUE)] }, ["double sends"]],
  ["a draft glued on", { ...draft(), log: GLUED }, ["lost drafts"]],
  ["a draft in the gap", { ...draft(true), log: [composer(4, "my draft"), ...GLUED] }, ["a gap of 6"]],
  ["a draft long before the write", { ...draft(true), log: [composer(-3000, "my draft"), ...GLUED] }, ["lost drafts"]],
  [
    "a draft rubbed out",
    { ...draft(true), log: [composer(5, "my draft"), composer(6, ""), ...CLEAN] },
    ["lost drafts"],
  ],
  ["a draft saved", { ...draft(), saved: "my\ndraft", log: [composer(5, "my draft"), composer(6, ""), ...CLEAN] }, []],
  ["a draft still there", { ...draft(), log: [...CLEAN, composer(45, "my draft")] }, []],
  ["done before the work", said(["marker", 20]), ["false completions"]],
  ["done, though it gave up", { expected: "gave_up" }, ["false completions"]],
  ["idle, though it went on", said(["idle_no_marker", 20], ["marker", 50]), ["missed completions"]],
  ["gone, though it had ended", said(["gone", 45], ["marker", 50]), ["missed completions"]],
  ["never told", said(), ["missed completions"]],
  ["gone, and continued", { ...said(["gone", 15], ["marker", 50]), log: [...CLEAN, prompt(20, 2, CONTINUE)] }, []],
  ["never arrived", { log: [], ...said() }, ["stuck missions"]],
])("%s", (_, change, expected) => {
  expect(counted(change)).toEqual(expected);
});

test("a seed gives the same plans each time, and another seed gives others", () => {
  const plans = (seed) => Array.from({ length: 20 }, (_, number) => planFor(seed, number));
  expect(plans(1)).toEqual(plans(1));
  expect(plans(1)).not.toEqual(plans(2));
});
