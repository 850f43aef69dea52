// The PM skill's commands, each in a fresh shell in a PM's pane, as an agent would run them.
import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { until, world } from "../support/world";

const SKILL = join(import.meta.dir, "../../skills/herdr-pm");
const PAGES = ["SKILL.md", ...readdirSync(join(SKILL, "references")).map((page) => `references/${page}`)];
const textOf = (page: string) => readFileSync(join(SKILL, page), "utf8");
const blocksOf = (page: string) => [...textOf(page).matchAll(/^```sh\n(.*?)^```/gms)].map(([, block = ""]) => block);

test("every command block of the skill runs, and does what the text says", async () => {
  await using w = await world();
  const repo = await w.repo("my café");
  const agent = await w.agent({ cwd: repo.path });
  const pm = await w.agent({ beside: agent, cwd: repo.path });
  const env = { HERDR_ENV: "1", HERDR_PANE_ID: pm.pane, HERDR_SOCKET_PATH: w.socket };
  const unrun = new Set(PAGES.flatMap(blocksOf));
  const blocks = [...unrun];

  /** Runs the one block that holds these words. */
  const run = async (words: string, status = 0) => {
    const [block = "", ...others] = blocks.filter((one) => one.includes(words));
    expect([words, block !== "", others]).toEqual([words, true, []]);
    unrun.delete(block);
    // With errexit a failure on the left of && would pass.
    const script = block.replaceAll("AGENT_TERM", agent.term).replaceAll(" && ", "\n");
    const result = await w.sh(`set -eu\n${script}`, { env, cwd: repo.path });
    expect(result.status, `${block}${result.stdout}${result.stderr}`).toBe(status);
    return result;
  };
  const wait = (status = 0) => run("pm-await --term", status);
  const becomes = (activity: string) =>
    until(
      async () => (await w.run(["pm-inspect", "resolve", "--term", agent.term])).record.activity === activity,
      activity,
    );
  const shown = async () => (await pm.info()).display_agent;

  // Entry
  const [own, ...fleet] = (await run("pm-inspect list")).records;
  expect(fleet.filter(({ tab, term }) => tab === own.tab && term !== own.term)).toMatchObject([{ term: agent.term }]);
  const { world: notebook } = (await run("--your-term .")).record;
  expect((await run("pm-inspect capabilities")).records).toMatchObject([
    { missing: [] },
    { env: { herdr_env: "1" } },
    { result: "set" },
  ]);
  expect((await run("--autopilot 2")).record).toMatchObject({ autopilot: 2, mode: "power" });
  expect((await run("--print session_id")).record.session_match).toBe(true);
  expect((await run("cat DIGEST.md")).stdout).toContain("STATUS: PENDING");

  // The loop
  expect((await run("--lines 160")).stdout).toContain("## main");
  await run("decision ready");
  expect(await shown()).toBe("awaiting you");
  const sent = (await run("# Fix the flaky")).record;
  expect(sent).toMatchObject({ result: "sent", file: `${w.state}/my-cafe/mission-01.md` });
  expect((await wait()).record).toMatchObject({ result: "marker", marker: sent.marker });
  expect((await run("--print managed_state")).stdout).toMatch(/^live\n.*"head":"main"/s);
  expect((await run("pm-inspect tail")).record.turns.at(-1).text).toContain(sent.marker);
  await run("done: 40 green");
  await run("cat >TODO/");
  expect((await run("RUNLOG.md")).stdout).toContain("ACTIVE-01-login-test.md");
  expect(w.read(`${notebook}/RUNLOG.md`)).toContain("Sent [[TODO/01]]");

  // Steering and gates
  const mission = (script: string) =>
    w.must(["pm-dispatch", "--term", agent.term, "--file", w.write("extra.md", script), "--wait", "1m"]);
  await mission("[[ask May I run npm test?|Yes|No]]");
  expect((await wait(4)).record.question).toContain("npm test");
  await run("blocked: needs");
  expect((await run("--choose 1")).record.chose.label).toBe("Yes");
  await wait();

  await mission("[[wait /never]]");
  await becomes("working");
  expect((await run("--queue")).record.result).toBe("queued");
  await run("--keys esc");
  await becomes("idle");
  expect((await run("Is the mission done?")).record.result).toBe("sent");
  expect((await run("--print context")).record.percent).toBeNumber();
  await run("--text /compact");

  // A lane
  const lane = (await run("agent-spawn --cwd")).record;
  await run("# Parse quoted");
  expect((await run("pm-await - --any")).record).toMatchObject({ result: "marker", branch: "pm/parser" });
  w.write(`${lane.path}/parser.ts`, "quoted\n");
  await w.git(lane.path, "add", "parser.ts");
  await w.git(lane.path, "commit", "-m", "Parse");
  expect((await run('lane-reconcile --repo "$(pm-assign read --print repo)"\n')).record).toMatchObject({
    ahead: 1,
    landed: false,
  });
  expect((await run("main...pm/parser")).stdout).toContain("+quoted");
  expect((await run("pm-inspect review")).record.findings).not.toBeEmpty();
  await run("# Merge pm/parser");
  await wait();
  await repo.git("merge", "pm/parser");
  expect((await run("--prune")).record).toMatchObject({
    result: "pruned",
    restore: expect.stringContaining("pm/parser"),
  });

  // Last, since it leaves a question open.
  await run("/model sonnet");
  expect([...unrun]).toEqual([]);
});

test("each command that the skill's prose names exists, with its flags", async () => {
  await using w = await world({ server: false });
  const spans = PAGES.flatMap((page) => [
    ...textOf(page)
      .replace(/^```.*?^```/gms, "")
      .matchAll(/`([^`]+)`/g),
  ]);
  const words = spans.map(([, span = ""]) => span.split(" "));
  const commands = words.filter(([first = ""]) => /^(pm-|agent-spawn|lane-reconcile|herdr-pm-init)/.test(first));
  const helpOf = (command: string[]) => w.must([...command.filter((word) => !word.startsWith("-")), "--help"]);
  const others = ["agent-spawn", "pm-status", "pm-inspect review", "herdr-pm-init"].map((line) => line.split(" "));
  const helps = (await Promise.all([...commands, ...others].map(helpOf))).join("\n");

  const flags = [...commands, ...words.filter(([first = ""]) => /^--\w/.test(first))]
    .flat()
    .filter((word) => /^--\w/.test(word));
  // The skill names herdr's --current only to forbid it.
  expect(flags.filter((flag) => !new RegExp(`${flag}\\b`).test(helps))).toEqual(["--current"]);
});

test("the skill's links stay inside it, and lead somewhere", () => {
  for (const page of PAGES) {
    for (const [, file = "", anchor] of textOf(page).matchAll(/\]\(([^)#]*)(?:#([^)]+))?\)/g)) {
      const target = join(dirname(page), file);
      expect(PAGES).toContain(target);
      if (anchor) expect(textOf(target)).toMatch(new RegExp(`^#+ ${anchor.replaceAll("-", " ")}$`, "im"));
    }
  }
});
