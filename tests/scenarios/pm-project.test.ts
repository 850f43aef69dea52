// A PM's whole round, from the launcher to the prune.
import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { prompts } from "../support/agent/log";
import { lanesIn } from "../support/lanes";
import { until, world } from "../support/world";

test("a PM is seated, runs three lanes, answers a gate, and prunes only the lane that landed", async () => {
  await using w = await world({
    config: '[worktrees]\ndirectory = "~/mes voies – é"\n',
    prepare: (w) => Object.assign(w.env, { XDG_STATE_HOME: w.path("mon état") }),
  });
  const lanes = await lanesIn(w, "Überblick 项目");
  await lanes.sh("put .gitignore .env; put .worktreeinclude .env; echo PORT=1 >.env");
  const sh = (script, stdin?) => w.sh(script, { cwd: lanes.path, stdin, timeoutMs: 150_000 });

  const managed = await w.agent({ cwd: lanes.path });
  const seated = await sh(`herdr-pm-init --term ${managed.term} --mandate 'Livrer vite'`);
  expect(seated).toMatchObject({ status: 0, record: { repo: lanes.path, pm_state: "live" } });
  const pm = w.pane(seated.record.your_term);
  expect(await pm.info()).toMatchObject({ label: "◆ PM ÜBERBLICK-项目", tab_id: managed.tab });
  expect(prompts(w.home)).toEqual([expect.stringContaining(seated.record.path)]);

  const commit = (file) => `echo done >'${file}' && git add '${file}' && git commit -qm Work`;
  const missions = {
    café: `[[run ${commit("carte du jour.md")} && echo PORT=2 >.env]]`,
    gated: `[[gate ${commit("gated.md")}]]`,
    dirty: `[[run ${commit("dirty.md")} && touch 'note à moi.txt']]`,
  };
  const folder = dirname(seated.record.path);
  for (const [name, text] of Object.entries(missions)) w.write(join(folder, `${name}.md`), text);
  const round = await sh(`for lane in café gated dirty; do
      agent-spawn --branch "pm/$lane" | pm-dispatch - --file '${folder}'/"$lane.md" &
    done | pm-await -`);
  const endings = round.records.map(({ branch, result }) => `${branch} ${result}`).sort();
  expect([round.status, ...endings]).toEqual([4, "pm/café marker", "pm/dirty marker", "pm/gated blocked"]);
  expect((await lanes.reconcile()).by.gated).toMatchObject({ state: "blocked", mission: { result: "blocked" } });

  const gate = round.records.find(({ result }) => result === "blocked");
  expect(gate.question).toContain("gated.md");
  const answered = await sh("pm-dispatch - --choose 1 | pm-await -", JSON.stringify(gate));
  expect(answered).toMatchObject({ status: 0, record: { branch: "pm/gated", result: "marker" } });

  // The dirty lane lands too, so that only its new file keeps it. The same goes for the foreign branch.
  await lanes.sh(`squash café; put "carte du jour.md" "changed again"; merge dirty
    git worktree add -q -b theirs "../à eux"; (cd "../à eux"; put theirs 1); git merge -q theirs`);
  expect((await sh("agent-spawn --branch pm/fresh")).status).toBe(0);
  await until(async () => (await lanes.reconcile()).records.every(({ state }) => state !== "working"), "all to rest");
  const { by } = await lanes.reconcile();
  expect(by).toMatchObject({
    café: { state: "landed", landed_by: "squash", mission: { result: "marker" } },
    gated: { state: "ready", ahead: 1, base: "main" },
    dirty: { state: "dirty", landed: true, changes: [{ path: "note à moi.txt" }] },
    fresh: { state: "fresh", landed: false, activity: "idle" },
    theirs: { state: "foreign" },
  });
  expect(by.café.path).toContain("mes voies – é");

  const terms = async () => (await w.panes()).map((pane) => pane.terminal_id);
  const before = await terms();
  const pruned = await lanes.reconcile(["--prune"]);
  expect([
    pruned.status,
    ...pruned.records.map(({ branch, reason, result }) => `${branch} ${reason ?? result}`),
  ]).toEqual([0, "pm/café pruned", "pm/dirty dirty", "pm/fresh not_landed", "pm/gated not_landed", "theirs foreign"]);
  expect(await terms()).toEqual(before.filter((term) => term !== by.café.term));
  const remaining = Object.keys(by).filter((name) => existsSync(by[name].path));
  expect(remaining).toEqual(["dirty", "fresh", "gated", "theirs"]);
  expect(w.read(join(pruned.by.café.saved_to, ".env"))).toBe("PORT=2\n");
  expect(await lanes.sh("git branch --list pm/café")).toBe("");
  expect(await lanes.sh(`${pruned.by.café.restore}; git show "pm/café:carte du jour.md"`)).toBe("done");
}, 300_000);
