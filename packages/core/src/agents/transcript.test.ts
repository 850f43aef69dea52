import { afterAll, describe, expect, test } from "bun:test";
import { appendFileSync, mkdtempSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AGENTS } from "./registry";
import { eventsBackward, MAX_LINE_BYTES, TranscriptFollower } from "./transcript";

const { claude, codex, pi } = AGENTS;
const folder = mkdtempSync(join(tmpdir(), "drover-transcript-"));
afterAll(() => rmSync(folder, { recursive: true }));

const recording = (backend) => join(import.meta.dir, `../../../../tests/fixtures/transcripts/${backend}.jsonl`);
const reply = (text) => `${JSON.stringify({ type: "assistant", message: { content: [{ type: "text", text }] } })}\n`;
const brief = (event) =>
  [event.type, event.text ?? event.name ?? event.stop?.cause ?? (event.error ? "error" : "")].join(" ").trim();

const RECORDED = {
  claude: [
    "prompt [[run touch m2.txt]] make a file, then print TASK_DONE_ab12cd34ef56",
    ...["tool_call Bash", "tool_result", "reply Done.\n\nTASK_DONE_ab12cd34ef56", "turn_end"],
    ...["prompt [[run ls nosuchfile]] list it", "tool_call Bash", "tool_result error", "reply ok", "turn_end"],
    ...["prompt [[slow 2]] long job", "queued queued note", "reply step 0 step 1 step 2 step 3 \n\n\n\nok", "turn_end"],
    ...["prompt queued note", "reply ok", "turn_end", "prompt one\ntwo\nthree\nfour", "reply ok", "turn_end"],
  ],
  codex: [
    "prompt [[run touch made.txt]] [[escalate]] make a file, then print TASK_DONE_ab12cd34ef56",
    ...["tool_call exec_command", "tool_result", "reply Done.\n\nTASK_DONE_ab12cd34ef56", "turn_end"],
    ...["prompt [[run touch b.txt]] [[escalate]] x", "tool_call exec_command", "tool_result", "reply ok", "turn_end"],
    ...["prompt [[run touch c.txt]] [[escalate]] x", "tool_call exec_command", "tool_result error"],
    "turn_end interrupted",
  ],
  pi: [
    ...["prompt [[say %M]]", "reply TASK_DONE_ab12cd34ef56", "turn_end", "prompt [[slow 4]] [[say ok]] job"],
    ...["reply step 0 step 1 step 2 step 3 \n\nstep 4 step 5 step 6 step 7 \n\n\n\nok", "turn_end"],
    ...["prompt also check the docs", "reply ok", "turn_end"],
    ...["prompt [[run ls]] x", "tool_call bash", "tool_result", "reply ok", "turn_end"],
  ],
};

test.each(Object.keys(RECORDED))("the recorded transcript of %s reads the same in both directions", (backend) => {
  const forward = new TranscriptFollower(AGENTS[backend], recording(backend)).read();
  expect(forward.map(brief)).toEqual(RECORDED[backend]);
  expect([...eventsBackward(AGENTS[backend], recording(backend))].reverse()).toEqual(forward);
  expect(forward.every((event) => Date.parse(event.time) > 0)).toBe(true);
});

describe("records", () => {
  const user = (content, more) => ({ type: "user", message: { content }, ...more });
  const failed = (text, error) => ({ type: "assistant", isApiErrorMessage: true, error, message: { content: text } });

  test.each([
    [user("<command-name>/goal</command-name>\n<command-args>ship it</command-args>"), ["prompt /goal ship it"]],
    [user("<command-message>clear</command-message>\n<command-name>/clear</command-name>"), ["prompt /clear"]],
    [user("<local-command-stdout>ok</local-command-stdout>"), []],
    [user("a skill's body", { isMeta: true }), []],
    [user("a summary", { isCompactSummary: true }), []],
    [user([{ type: "text", text: "[Request interrupted by user]" }]), ["turn_end interrupted"]],
    [{ ...JSON.parse(reply("a subagent's words")), isSidechain: true }, []],
    [{ type: "attachment", attachment: { type: "queued_command", prompt: "also this" } }, ["prompt also this"]],
    [failed("API Error: 400 no", "unknown"), ["turn_end api_error"]],
    [failed("You've hit your limit · resets 3pm", "rate_limit"), ["turn_end usage_limit"]],
    [failed("Not logged in · Please run /login"), ["turn_end not_logged_in"]],
  ])("Claude Code's %j", (record, expected) => {
    expect(claude.readRecord(record).map(brief)).toEqual(expected);
  });

  test.each([
    [{ turnOrigin: "human" }, "human"],
    [{ turnOrigin: "scheduled", isMeta: true }, "scheduled"],
    [{ turnOrigin: "task_notification" }, "task"],
  ])("a prompt with %j is from %s", (more, origin) => {
    expect(claude.readRecord(user("x", more))).toMatchObject([{ origin }]);
  });

  test("usage counts cached tokens too", () => {
    const usage = {
      input_tokens: 1,
      cache_read_input_tokens: 20,
      cache_creation_input_tokens: 300,
      output_tokens: 4000,
    };
    expect(claude.readRecord({ type: "assistant", message: { usage } })).toMatchObject([{ tokens: 4321 }]);
  });

  test.each([[null], [7], [[]], [{ type: "user", message: 3 }], [{ type: "response_item" }], [{ type: "message" }]])(
    "%j gives no event",
    (record) => expect([claude, codex, pi].flatMap((agent) => agent.readRecord(record))).toEqual([]),
  );
});

describe("files", () => {
  test("a missing file gives nothing", () => {
    expect([...eventsBackward(claude, join(folder, "none"))]).toEqual([]);
    expect(new TranscriptFollower(claude, join(folder, "none")).read()).toEqual([]);
  });

  test("lines of any length arrive whole, and damaged or oversized ones are skipped", () => {
    const path = join(folder, "lengths");
    const edge = 64 * 1024 - reply("").length;
    const texts = ["a", "é".repeat(70_000), ...[-1, 0, 1].map((more) => "x".repeat(edge + more)), "z"];
    const noise = `\n{"cut\n${reply("y".repeat(MAX_LINE_BYTES))}`;
    writeFileSync(path, reply(texts[0]) + noise + texts.slice(1).map(reply).join(""));
    expect([...eventsBackward(claude, path)].map((event) => event.text).reverse()).toEqual(texts);
    const follower = new TranscriptFollower(claude, path);
    const read = [];
    while (follower.behind) read.push(...follower.read());
    expect(read.map((event) => event.text)).toEqual(texts);
  });

  test("a follower waits for a line's end, and starts over in a file that shrank", () => {
    const path = join(folder, "growing");
    writeFileSync(path, reply("old") + reply("one").slice(0, 20));
    const follower = new TranscriptFollower(claude, path, reply("old").length);
    expect(follower.read()).toEqual([]);
    appendFileSync(path, reply("one").slice(20));
    expect(follower.read().map(brief)).toEqual(["reply one"]);
    expect(follower.read()).toEqual([]);
    writeFileSync(path, reply("new"));
    expect(follower.read().map(brief)).toEqual(["reply new"]);
  });

  test("the newest event of a sparse terabyte is read without the rest", () => {
    const path = join(folder, "huge");
    writeFileSync(path, "");
    truncateSync(path, 2 ** 40);
    appendFileSync(path, `\n${reply("last")}`);
    const [newest] = eventsBackward(claude, path);
    expect(newest.text).toBe("last");
  });

  test("offsets bound a backward read", () => {
    const path = join(folder, "bounded");
    writeFileSync(path, ["a", "b", "c"].map(reply).join(""));
    const size = reply("a").length;
    expect([...eventsBackward(claude, path, { from: size, to: 2 * size })].map(brief)).toEqual(["reply b"]);
  });
});
