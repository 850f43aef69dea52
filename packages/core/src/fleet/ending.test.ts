import { afterAll, describe, expect, test } from "bun:test";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { endingOf, recordEnding } from "./ending";
import { journal, journalDispatch, promptDigest } from "./journal";
import { goalOf, Story } from "./story";

const [M, F] = ["TASK_DONE_ab12cd34ef56", "TASK_FAILED_ab12cd34ef56"];
const mission = (more) => ({
  key: "k",
  state: "sent",
  process: { pid: 1, start: "1", boot: "b" },
  backend: "claude",
  digest: promptDigest("our mission"),
  marker: M,
  transcript: null,
  session: null,
  offset: 0,
  ...more,
});

describe("a story", () => {
  const prompt = (text, origin = "human") => ({ type: "prompt", text, origin });
  const reply = (text) => ({ type: "reply", text });
  const call = (id, input, time) => ({ type: "tool_call", id, name: "Bash", input, time });
  const end = (stop = null) => ({ type: "turn_end", stop });
  const told = (events, more) => {
    const story = new Story(goalOf(mission(more)));
    for (const event of events) story.add(event);
    return story;
  };

  test.each([
    ["a line of its own, in mid-turn", [reply(`${M}\nMore soon`)], "marker"],
    ["a sentence's end, before the turn ends", [reply(`Done. ${M}`)], undefined],
    ["a sentence's end, ending the turn", [reply(`Done. ${M}`), end()], "marker"],
    ["a sentence's end, before a tool", [reply(`Then ${M}`), call("1"), end()], undefined],
    ["a sentence's end, cut by an interrupt", [reply(`Then ${M}`), end({ cause: "interrupted" }), end()], undefined],
    ["a prompt", [prompt(M), end()], undefined],
    ["both markers", [reply(`${M}\nNo, wait.\n${F}`)], "gave_up"],
    ["a later chat", [reply(M), end(), prompt("thanks"), reply("ok"), end()], "marker"],
    ["the marker before our prompt", [reply(M), end(), prompt("our mission")], undefined],
  ])("%s", (_, events, result) => {
    expect(told(events).finding?.result).toBe(result);
  });

  test("a queued mission does not take the running task's shared marker", () => {
    const queued = { marker: "TASK_DONE", state: "queued" };
    expect(told([reply("TASK_DONE"), end()], queued).finding).toBeNull();
    expect(told([prompt("our mission"), reply("TASK_DONE")], queued).finding?.result).toBe("marker");
  });

  test("a tool call is open until its result, and only in the life of the process that made it", () => {
    const story = told([call("1", {}, "2026-01-01"), call("2", {}, "2026-01-03"), call("3", {}, "2026-01-03")]);
    story.add({ type: "tool_result", id: "3" });
    expect(story.openTools(Date.parse("2026-01-02"))).toEqual(["Bash"]);
  });

  test("a background task is named until its notification", () => {
    const story = told([call("toolu_1", { command: "make", run_in_background: true }), end()]);
    expect(story.backgroundTasks(0)).toEqual(["make"]);
    story.add(prompt("<tool-use-id>toolu_1</tool-use-id>", "task"));
    expect(story.backgroundTasks(0)).toEqual([]);
  });
});

describe("an ending", () => {
  const folder = mkdtempSync(join(tmpdir(), "drover-ending-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  const transcript = join(folder, "transcript.jsonl");
  const line = `${JSON.stringify({ type: "assistant", timestamp: "then", message: { content: M } })}\n`;
  writeFileSync(transcript, line);

  test("is read from the transcript where no wait ran, or where one saw no final ending", () => {
    for (const ending of [undefined, { result: "blocked", at: "earlier" }]) {
      expect(endingOf(mission({ transcript, ending }))).toMatchObject({ result: "marker", final: true, at: "then" });
    }
  });

  test("is not read from before the mission was typed", () => {
    expect(endingOf(mission({ transcript, offset: line.length }))).toBeNull();
  });

  test("once final, stays so in the journal", async () => {
    const before = process.env.XDG_STATE_HOME;
    process.env.XDG_STATE_HOME = folder;
    try {
      await journalDispatch(mission());
      const after = (result) => recordEnding(mission(), result, null).then(() => endingOf(journal()[0]));
      expect(await after("blocked")).toMatchObject({ result: "blocked", final: false, via: "journal" });
      expect(await after("marker")).toMatchObject({ result: "marker", final: true });
      expect(await after("gone")).toMatchObject({ result: "marker" });
    } finally {
      if (before === undefined) delete process.env.XDG_STATE_HOME;
      else process.env.XDG_STATE_HOME = before;
    }
  });
});
