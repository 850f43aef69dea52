import { expect, test } from "bun:test";
import { appendFileSync } from "node:fs";
import { AGENTS } from "@drover/core/agents/registry";
import { goalOf, Story } from "@drover/core/fleet/story";
import { identify } from "@drover/core/proc/identity";
import { writeAtomic } from "@drover/core/store/files";
import { ownPath } from "@drover/core/store/paths";
import { Observer } from "./observer";

const prompt = (at) =>
  `${JSON.stringify({ type: "user", message: { content: "go" }, timestamp: new Date(at).toISOString() })}\n`;

test("a resumed agent is given time until its new life's prompt, however late its old one is read", () => {
  const goal = goalOf({ marker: "TASK_DONE_ab12cd34ef56", fail_marker: null, transcript: null, offset: 0 });
  const story = new Story(goal);
  const now = identify(process.pid);
  const observer = new Observer(null, goal, story, { idle: 0, resume: 86_400_000 }, { ...now, start: "0" });
  const resumed = { pane: { terminal_id: "t" }, process: now, agent: AGENTS.claude, conversation: { state: null } };
  observer.meet(resumed);

  const transcript = ownPath("resumed.jsonl");
  writeAtomic(transcript, prompt(1000));
  story.follow(AGENTS.claude, transcript);
  story.read();
  expect([story.prompts, observer.present(resumed).settling]).toEqual([1, true]);

  appendFileSync(transcript, prompt(Date.now()));
  story.read();
  expect(observer.present(resumed).settling).toBe(false);
});
