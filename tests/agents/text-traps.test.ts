// Text that the real agents' composers would eat, run or rewrite. What counts is what the model got.
import { describe, expect, setDefaultTimeout, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { type RealWorld, realWorld } from "../support/real-agents";

setDefaultTimeout(180_000);

const TEXTS = [
  "one\ntwo\n\n  indented",
  Array.from({ length: 60 }, (_, n) => `line ${n}`).join("\n"),
  "long ".repeat(600).trim(),
  "a folder is C:\\work\\",
  "try $sk",
  "see @README.md",
  "see @READ",
  "/tmp/x.md is a path",
  "naïve 日本語 ✓ \"quoted\" 'twice' `code` $HOME",
  "ok",
  "ok",
];

/** Claude Code hands a large paste to its model inside tags. */
const received = (w: RealWorld) =>
  w.model.prompts().map((text) => text.replace(/<\/?pasted_content[^>]*>/g, "").trim());

describe.each(["claude", "codex", "pi"])("%s", (backend) => {
  async function start(w: RealWorld) {
    await w.repo();
    const { record } = await w.run(["agent-spawn", "--cwd", "repo", "--backend", backend]);
    expect(record).toMatchObject({ ok: true });
    const dispatch = async (...args: string[]) => (await w.run(["pm-dispatch", "--term", record.term, ...args])).record;
    return { agent: w.pane(record), dispatch };
  }

  test("each text arrives once, as given", async () => {
    await using w = await realWorld();
    const { dispatch } = await start(w);
    for (const [n, text] of TEXTS.entries()) {
      expect({ text, ...(await dispatch("--text", text, "--wait", "30s")) }).toMatchObject({
        ok: true,
        result: "sent",
      });
      await w.until(() => received(w).length > n);
    }
    expect(received(w)).toEqual(TEXTS);
  });

  test("a slash command runs, and the agent is still found after it", async () => {
    await using w = await realWorld();
    const { dispatch } = await start(w);
    expect(await dispatch("--text", "before")).toMatchObject({ result: "sent" });
    await w.until(() => received(w).length);
    expect(await dispatch("--text", backend === "pi" ? "/new" : "/clear", "--wait", "30s")).toMatchObject({ ok: true });
    expect(await dispatch("--text", "after", "--wait", "30s")).toMatchObject({ ok: true, result: "sent" });
    await w.until(() => received(w).includes("after"));
    expect(received(w)).toEqual(["after"]);
  });

  test("text that starts with ! runs only with --allow-shell", async () => {
    await using w = await realWorld();
    const { dispatch } = await start(w);
    expect(await dispatch("--text", "!touch refused")).toMatchObject({ reason: "shell_text" });
    expect(await dispatch("--text", "!touch allowed", "--allow-shell")).toMatchObject({ ok: true });
    await w.until(() => existsSync(w.path("repo/allowed")));
    expect(existsSync(w.path("repo/refused"))).toBe(false);
  });

  test("D4: --queue waits behind the turn, and does not cut it short", async () => {
    await using w = await realWorld();
    const { dispatch } = await start(w);
    const busy = "[[wait go]] [[say whole reply]]";
    expect(await dispatch("--text", busy)).toMatchObject({ result: "sent" });
    await w.until(() => received(w).length);
    expect(await dispatch("--text", "also the docs")).toMatchObject({ reason: "agent_working" });
    expect(await dispatch("--text", "also the docs", "--queue")).toMatchObject({ ok: true, result: "queued" });

    w.write("repo/go", "");
    await w.until(() => received(w).length > 1);
    expect(received(w)).toEqual([busy, "also the docs"]);
    const items = w.model.requests.findLast(({ tools }) => tools.length)?.items;
    expect(items).toContainEqual({ role: "assistant", text: "whole reply" });
  });

  test("D2: a draft is refused whole, and --clear-stray saves it first", async () => {
    await using w = await realWorld();
    const { agent, dispatch } = await start(w);
    const draft = "rename the second\nargument";
    await w.call("pane.send_input", { pane_id: await agent.id(), text: draft });
    await agent.waitFor("argument");
    await agent.keys("left", "up");
    expect(await dispatch("--text", "mine")).toMatchObject({ reason: "stray_composer_text", composer: draft });

    const sent = await dispatch("--text", "mine", "--clear-stray");
    expect(sent).toMatchObject({ ok: true, result: "sent" });
    expect(readFileSync(sent.saved_draft, "utf8").trim()).toBe(draft);
    await w.until(() => received(w).length);
    expect(received(w)).toEqual(["mine"]);
  });
});

test("D3: Claude Code's suggestion is no draft, and is never sent", async () => {
  await using w = await realWorld({ env: { CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: "1" } });
  const agent = await w.agent();
  const send = (text: string) => w.must(["pm-dispatch", "--term", agent.term, "--text", text, "--wait", "30s"]);
  for (const text of ["one", "two", "three"]) await send(text);
  await agent.waitFor("run the tests");
  await send("four");
  await w.until(() => received(w).includes("four"));
  expect(received(w).filter((text) => !text.includes("SUGGESTION MODE"))).toEqual(["one", "two", "three", "four"]);
});
