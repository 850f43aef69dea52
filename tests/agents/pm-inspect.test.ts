import { expect, test } from "bun:test";
import { realWorld } from "../support/real-agents";
import { type PaneHandle, until } from "../support/world";

test.each([
  ["claude", "/clear", [], "estimate"],
  ["codex", "/clear", ["--no-daemon"], "transcript"],
  ["pi", "/new", [], "screen"],
])(
  "real %s: tail follows %s, never the neighbour, and context use is a number",
  async (backend, clear, args, source) => {
    await using w = await realWorld({ trusted: ["my café"] });
    await w.repo("my café");
    const agent = await w.agent({ backend, args, cwd: "my café" });
    const neighbour = await w.agent({ backend, args, cwd: "my café" });
    const inspect = async (verb: string, { term }: PaneHandle) =>
      (await w.run(["pm-inspect", verb, "--term", term])).record;
    const said = async (who: PaneHandle) =>
      (await inspect("tail", who)).turns
        .map(({ text }: { text: string }) => text)
        .filter((text: string) => text !== clear);
    const say = async (who: PaneHandle, words: string) => {
      await who.submit(`[[say ${words}]]`);
      await until(async () => (await said(who)).at(-1) === words, `the reply ${words}`);
      await until(async () => (await inspect("resolve", who)).activity === "idle", "the turn's end");
    };

    await say(agent, "before");
    const { context } = await inspect("diagnose", agent);
    expect(context).toMatchObject({ percent: 0, tokens: 15, source });
    if (backend === "claude") {
      await agent.submit("/context");
      await agent.waitFor(`/${context.window / 1000}k tokens`);
    }

    await agent.submit(clear);
    await until(async () => (await said(agent)).length === 0, "an empty conversation");
    await say(neighbour, "theirs");
    expect(await said(agent)).toEqual([]);
    await say(agent, "after");
    await say(neighbour, "newest");
    expect(await said(agent)).toEqual(["[[say after]]", "after"]);
  },
);

test("real Codex: a review comes back as findings, with a base and with a focus", async () => {
  await using w = await realWorld({ server: false });
  const repo = await w.repo();
  await repo.git("checkout", "-qb", "pm/parser");
  await repo.commit({ "notes.md": "a\nb\n" });
  const findings = [
    { priority: 1, title: "Handle the empty list", body: "An empty list throws here.", file: "notes.md", line_end: 2 },
    { priority: 3, file: "README.md" },
  ];
  for (const args of [[], ["--focus", "the empty list"]]) {
    const { record } = await w.run(["pm-inspect", "review", "--repo", "repo", "--base", "main", ...args]);
    expect(record).toMatchObject({ source: "native", summary: "One crash on empty input.", findings });
  }
  expect(JSON.stringify(w.model.requests.at(-1))).toContain("Focus on this: the empty list");
  expect(await repo.git("status", "--porcelain")).toBe("");
});
