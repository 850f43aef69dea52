// agent-spawn | pm-dispatch | pm-await, with the real agents and the loopback model.
import { describe, expect, setDefaultTimeout, test } from "bun:test";
import { existsSync } from "node:fs";
import { type RealWorld, realWorld } from "../support/real-agents";
import { quote, type Result } from "../support/world";

setDefaultTimeout(180_000);

const BACKENDS = ["claude", "codex", "pi"];
const MANUAL = "-- --permission-mode manual";

const line = (backend: string, file = "mission.md", flags = "") =>
  `agent-spawn --cwd . --backend ${backend} ${flags} | pm-dispatch - --file ${quote(file)} | pm-await -`;

/** Runs in the repository, and gives the last command's status. */
const sh = (w: RealWorld, script: string, stdin?: string) => w.run(["bash", "-c", script], { cwd: "repo", stdin });

function expectMarker({ status, record }: Result, answer: string): void {
  expect(record).toMatchObject({ ok: true, result: "marker", answer: expect.stringContaining(answer) });
  expect(status).toBe(0);
}

describe.each([
  ["with herdr's integration", true],
  ["without herdr's integration", false],
])("%s", (_, integration) => {
  test.each(BACKENDS)("%s carries out a mission, and gives the next one up", async (backend) => {
    await using w = await realWorld({ integration });
    await (await w.repo()).commit({ "mission.md": "[[run ls]] [[say The README is tidy.]]" });
    const first = await sh(w, line(backend));
    expectMarker(first, "The README is tidy.");
    expect(w.model.prompts()).toEqual([expect.stringContaining(w.path("repo/mission.md"))]);
    expect((await w.pane(first.record).session()) !== undefined).toBe(integration);

    w.write("repo/next.md", "[[giveup There is no parser.]]");
    const next = await sh(w, "pm-dispatch - --file next.md --wait 30s | pm-await -", first.stdout);
    expect(next.record).toMatchObject({ result: "gave_up", answer: expect.stringContaining("There is no parser.") });
    expect(next.status).toBe(7);
  });

  test.each(BACKENDS)("%s: a marker that has scrolled away is found after the fact", async (backend) => {
    await using w = await realWorld({ integration });
    await (await w.repo()).commit({ "mission.md": "[[say All done.\\n\\n%M]] [[rows 120]]" });
    const sent = await sh(w, `agent-spawn --cwd . --backend ${backend} | pm-dispatch - --file mission.md`);
    expect(sent.record).toMatchObject({ result: "sent" });
    expect(await w.pane(sent.record).waitFor("row 120")).not.toContain(sent.record.marker);
    expectMarker(await sh(w, `pm-await --term ${sent.record.term}`), "All done.");
  });

  test("two Codex panes in one folder keep their own sessions and answers", async () => {
    await using w = await realWorld({ integration });
    await (await w.repo()).commit({
      "a.md": "[[say From a.\\n\\n%M]] [[rows 120]]",
      "b.md": "[[say From b.\\n\\n%M]] [[rows 120]]",
    });
    const [a, b] = await Promise.all([sh(w, line("codex", "a.md")), sh(w, line("codex", "b.md"))]);
    expectMarker(a, "From a.");
    expectMarker(b, "From b.");
    if (!integration) return;
    for (const { record } of [a, b]) {
      const rollout = await w.must(["grep", "-rl", record.marker, w.path(".codex/sessions")]);
      expect(rollout).toEndWith(`${await w.pane(record).session()}.jsonl`);
    }
  });
});

test.each([
  ["claude", ""],
  ["claude", MANUAL],
  ["codex", ""],
  ["pi", ""],
])("%s %s reads a mission outside its folder with no gate", async (backend, flags) => {
  await using w = await realWorld({ trusted: ["repo"] });
  await w.repo();
  const file = w.write("pm notes/étape 1.md", "[[say Read from outside.]]");
  expectMarker(await sh(w, line(backend, file, flags)), "Read from outside.");
});

describe.each([
  ["claude", MANUAL],
  ["codex", ""],
])("a gate of %s", (backend, flags) => {
  async function atGate(w: RealWorld): Promise<Result> {
    await (await w.repo()).commit({ "mission.md": "[[gate touch made.txt]] [[say I made it.]]" });
    const blocked = await sh(w, line(backend, "mission.md", flags));
    expect(blocked.record).toMatchObject({ result: "blocked", question: expect.stringContaining("touch made.txt") });
    expect(blocked.status).toBe(4);
    return blocked;
  }

  test("takes no text, and is answered through a pipe", async () => {
    await using w = await realWorld();
    const blocked = await atGate(w);
    const refused = await sh(w, `pm-dispatch --term ${blocked.record.term} --text 'please stop'`);
    expect(refused.record).toMatchObject({ reason: "agent_blocked" });
    expect(existsSync(w.path("repo/made.txt"))).toBe(false);

    expectMarker(await sh(w, "pm-dispatch - --choose 1 | pm-await -", blocked.stdout), "I made it.");
    expect(existsSync(w.path("repo/made.txt"))).toBe(true);
  });

  test("is denied by its option's words, which ends the turn", async () => {
    await using w = await realWorld();
    const denied = await sh(w, "pm-dispatch - --choose No | pm-await - --idle-grace 1s", (await atGate(w)).stdout);
    expect(denied.record).toMatchObject({ result: "idle_no_marker", cause: "interrupted" });
    expect(denied.status).toBe(5);
    expect(existsSync(w.path("repo/made.txt"))).toBe(false);
  });
});

test.each(BACKENDS)("%s: a usage limit is named as the cause", async (backend) => {
  await using w = await realWorld();
  await (await w.repo()).commit({ "mission.md": "[[fail 429]]" });
  const { record, status } = await sh(w, `${line(backend)} --idle-grace 1s`);
  expect(record).toMatchObject({ result: "idle_no_marker", cause: "usage_limit" });
  expect(status).toBe(5);
});

test("A2: Claude Code goes idle in mid-mission, with a background task, and the wait goes on", async () => {
  await using w = await realWorld();
  await (await w.repo()).commit({ "mission.md": "[[pause 3]] [[say Awake.]]" });
  expectMarker(await sh(w, line("claude")), "Awake.");
});

describe.each(["claude", "codex"])("S1: the trust wall of %s", (backend) => {
  test("stops the line, and its answer lets the mission through", async () => {
    await using w = await realWorld({ trusted: [] });
    await w.repo();
    const walled = await sh(w, line(backend));
    expect(walled.record).toMatchObject({ result: "blocked", dialog: "trust" });
    expect(walled.status).toBe(4);
    const refused = await sh(w, `pm-dispatch --term ${walled.record.term} --file mission.md`);
    expect(refused.record).toMatchObject({ reason: "agent_blocked" });
    expect(w.model.requests).toEqual([]);

    const answered = "pm-dispatch - --choose trust | pm-dispatch - --file mission.md | pm-await -";
    expectMarker(await sh(w, answered, walled.stdout), "Done.");
  });

  test("is passed with --trust", async () => {
    await using w = await realWorld({ trusted: [] });
    await w.repo();
    expectMarker(await sh(w, line(backend, "mission.md", "--trust")), "Done.");
  });
});

test("Codex's hook review stops the line, and its answer lets the mission through", async () => {
  await using w = await realWorld({ integration: "unreviewed" });
  await w.repo();
  const walled = await sh(w, line("codex", "mission.md", "--trust"));
  expect(walled.record).toMatchObject({ result: "blocked", dialog: "hooks" });
  const answered = "pm-dispatch - --choose 'Trust all' | pm-dispatch - --file mission.md | pm-await -";
  expectMarker(await sh(w, answered, walled.stdout), "Done.");
});
