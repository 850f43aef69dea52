import { describe, expect, test } from "bun:test";
import { byNeed, needOf, type Signs } from "./attention";
import { claudeWindow, contextUse, lastUsage } from "./context";
import { excerpt } from "./facts";
import { lastLines } from "./read";

const TOKEN = `ghp_${"a1B2".repeat(9)}`;

describe("who needs a person", () => {
  const atRest: Signs = {
    activity: "idle",
    customStatus: null,
    mission: null,
    isStopped: false,
    hasBackground: false,
    hasDraft: false,
    isReadable: true,
  };

  test.each<[Partial<Signs>, string | null]>([
    [{}, null],
    [{ mission: "marker" }, null],
    [{ activity: "blocked", mission: "open" }, "blocked"],
    [{ customStatus: "awaiting you" }, "asks"],
    [{ customStatus: "blocked: no key" }, "asks"],
    [{ customStatus: "driving: parser" }, null],
    [{ customStatus: "awaiting you", activity: "working" }, null],
    [{ mission: "gave_up" }, "gave_up"],
    [{ mission: "open", isStopped: true }, "stopped"],
    [{ mission: "open" }, "no_marker"],
    [{ mission: "open", activity: "working" }, null],
    [{ mission: "open", hasBackground: true }, null],
    [{ hasDraft: true }, "draft"],
    [{ activity: "unreadable", mission: "open" }, "unreadable"],
    [{ activity: "unreadable", mission: "open", isReadable: false }, null],
  ])("%j needs %p", (change, need) => {
    expect<unknown>(needOf({ ...atRest, ...change })).toBe(need);
  });

  test("the needy come first, then the working", () => {
    const order = [
      { attention: "blocked", activity: "blocked" },
      { attention: "gave_up", activity: "idle" },
      { attention: "draft", activity: "idle" },
      { attention: null, activity: "working" },
      { attention: null, activity: "idle" },
    ] as const;
    expect(order.toReversed().sort(byNeed)).toEqual([...order]);
  });
});

describe("context use", () => {
  const usage = { tokens: 100_000, window: null, model: "claude-opus-5-6" };

  // All but the last three rows are what /context showed in Claude Code 2.1.358.
  test.each<[string, string[], Record<string, string>, number | null]>([
    ["claude-opus-5-6", [], {}, 400_000],
    ["claude-opus-5", [], {}, 400_000],
    ["claude-opus-4-7", [], {}, 400_000],
    ["claude-opus-5-6", ["--model", "opus[1m]"], {}, 400_000],
    ["claude-opus-4-6", [], {}, 200_000],
    ["claude-opus-4-6", ["--model", "claude-opus-4-6[1m]"], {}, 1_000_000],
    ["claude-haiku-4-5", [], {}, 200_000],
    ["claude-opus-5-6", ["--autocompact", "150k"], {}, 150_000],
    ["claude-opus-5-6", [], { CLAUDE_CODE_DISABLE_1M_CONTEXT: "1" }, 200_000],
    ["claude-opus-5-6", [], { CLAUDE_CODE_AUTO_COMPACT_WINDOW: "300000" }, 300_000],
    ["claude-opus-4-20250514", [], {}, 200_000],
    ["claude-3-7-sonnet-20250219", [], {}, 200_000],
    ["another-maker", [], {}, null],
  ])("Claude's window for %s %j %j", (model, args, env, window) => {
    expect(claudeWindow({ ...usage, model }, ["claude", ...args], env)).toBe(window);
  });

  test("tokens beyond the usual window show that it is the long one", () => {
    expect(claudeWindow({ ...usage, tokens: 450_000 }, [], {})).toBe(1_000_000);
  });

  test("the agent's gauge goes before its transcript, and that before an estimate", () => {
    const told = { ...usage, window: 200_000 };
    expect(contextUse(81, told, 400_000)).toMatchObject({ percent: 81, source: "screen" });
    expect(contextUse(null, told, 400_000)).toMatchObject({ percent: 50, source: "transcript" });
    expect(contextUse(null, usage, 400_000)).toMatchObject({ percent: 25, source: "estimate" });
    expect(contextUse(null, usage, null)).toMatchObject({ percent: null, tokens: 100_000, source: null });
  });

  test("the size from before a /compact is not given", () => {
    const used = { type: "usage", time: null, ...usage } as const;
    const prompt = (text: string) => ({ type: "prompt", time: null, origin: "human", text }) as const;
    expect(lastUsage([prompt("go on"), used])).toBe(used);
    expect(lastUsage([prompt("/compact"), used])).toBeNull();
  });
});

describe("cutting text", () => {
  test("a secret is masked before it is cut", () => {
    expect(excerpt(`key ${TOKEN} and more words`, 16)).toBe("key [secret] an…");
  });

  test("a cut never splits a character", () => {
    expect(excerpt("🐑".repeat(9), 4)).toBe("🐑🐑🐑…");
    expect(excerpt("🐑".repeat(4), 4)).toBe("🐑🐑🐑🐑");
  });

  test("the last lines leave out styles and blank rows", () => {
    expect(lastLines("\r\n\x1b[1mone\x1b[0m  \r\n\r\n❯\u00a0two\r\n   \r\n\r\n", 9)).toEqual(["one", "", "❯ two"]);
    expect(lastLines("\r\n \r\n", 9)).toEqual([]);
  });

  test("the end of a private key stays masked when its start is not asked for", () => {
    const dump = "$ cat id\n-----BEGIN PRIVATE KEY-----\nMIIEvQIBADAN\nBgkqhkiG9w0B\n-----END PRIVATE KEY-----\n$";
    expect(lastLines(dump, 3)).toEqual(["$ cat id", "[secret]", "$"]);
  });
});
