// lane-reconcile's join with herdr: agents, missions, and records that feed a pipe.
import { expect, test } from "bun:test";
import { prompts } from "../support/agent/log";
import { lanesIn } from "../support/lanes";
import { until, world } from "../support/world";

test.concurrent("an agent is found in a subfolder and through a link, and lane records feed a pipe", async () => {
  await using w = await world();
  const lanes = await lanesIn(w);
  await lanes.sh(
    `put "src/é/x" 1; lane a; lane ab; lane b; ln -s "$LANES/b" ~/link; git worktree add -q -b fix "$LANES/a/fix"`,
  );
  const [a, b, foreign] = await Promise.all([
    w.agent({ cwd: lanes.folder("a", "src/é"), label: "⚒ EX A" }),
    w.agent({ cwd: "link", backend: "codex" }),
    w.agent({ cwd: lanes.folder("a", "fix") }),
    w.agent({ cwd: lanes.path }),
  ]);
  const { by } = await lanes.reconcile();
  expect(by.a).toMatchObject({ term: a.term, label: "⚒ EX A", workspace: a.workspace, activity: "idle", zombie: null });
  expect(by.a.agents).toHaveLength(1);
  expect(by.b).toMatchObject({ term: b.term, backend: "codex", mission: null });
  expect(by.ab).toMatchObject({ agents: [], zombie: "no_agent" });
  expect(by.fix).toMatchObject({ state: "foreign", agents: [{ term: foreign.term }] });

  const cwd = lanes.path;
  const first = await w.sh("lane-reconcile | pm-dispatch - --file mission.md | pm-await -", { cwd });
  expect(first.records.map(({ branch, result }) => `${branch} ${result}`).sort()).toEqual([
    "pm/a marker",
    "pm/b marker",
  ]);
  expect(prompts(w.home)).toHaveLength(2);

  // A lane's record must not bring its finished mission to a dispatch, or that marker to the next mission.
  expect((await w.sh("lane-reconcile | pm-dispatch -", { cwd })).status).toBe(2);
  w.write("slow.md", `[[wait ${w.path("go")}]]`);
  await until(async () => (await lanes.reconcile()).by.a.activity === "idle", "the agent to rest");
  const second = await w.sh("lane-reconcile --branch pm/a | pm-dispatch - --file ~/slow.md", { cwd });
  expect(first.records.map(({ marker }) => marker)).not.toContain(second.record.marker);
  await a.waitStatus("working");
  expect((await lanes.reconcile()).by.a).toMatchObject({ state: "working", mission: { result: "working" } });
  const waiting = w.sh("lane-reconcile --branch pm/a | pm-await -", { cwd });
  w.write("go", "");
  expect(await waiting).toMatchObject({ status: 0, record: { branch: "pm/a", marker: second.record.marker } });
});

test.concurrent("a lane tells how its last mission ended, with no wait, no agent and no server", async () => {
  await using w = await world();
  const lanes = await lanesIn(w);
  const missions = {
    done: "[[run git commit -q --allow-empty -m x && touch y && git add y && git commit -qm y]]",
    first: "[[say %M]]",
    quit: "[[giveup no way]]",
    quiet: "[[silent]]",
    asks: "[[ask]]",
    died: "[[wait never]]",
  };
  await lanes.sh(`for n in ${Object.keys(missions).join(" ")}; do lane $n; done`);
  const send = async ([name, script]) => {
    const agent = await w.agent({ cwd: lanes.folder(name), backend: name === "first" ? "codex" : "claude" });
    await w.must(["pm-dispatch", "--term", agent.term, "--file", w.write(`${name}.md`, script)]);
    if (name === "died") await agent.close();
  };
  await Promise.all(Object.entries(missions).map(send));
  const endings = async () =>
    (await lanes.reconcile()).records.map(({ branch, state, mission }) => `${branch} ${state} ${mission?.result}`);
  await until(async () => !(await endings()).join().includes("working"), "every turn to end");
  expect(await endings()).toEqual([
    "pm/asks blocked blocked",
    "pm/died stalled gone",
    "pm/done ready marker",
    "pm/first fresh marker",
    "pm/quiet stalled idle_no_marker",
    "pm/quit gave_up gave_up",
  ]);

  await w.stopServer();
  await lanes.sh(
    `git worktree remove "$LANES/died"; git branch -qD pm/died; GIT_COMMITTER_DATE="$(($(date +%s) + 2)) +0000" lane died`,
  );
  expect(await endings()).toEqual([
    "pm/asks fresh null",
    "pm/died fresh undefined",
    "pm/done ready marker",
    "pm/first fresh marker",
    "pm/quiet fresh null",
    "pm/quit gave_up gave_up",
  ]);
});
