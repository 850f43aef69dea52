// `codex review` and `codex exec review`, after tests/fixtures/transcripts/codex-review.*.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { die, flag, has, type Launch } from "./launch";
import { codexTranscript } from "./transcripts/codex";

/** What the model answers to a review. The model server gives the same. */
export function reviewOutput(cwd: string): any {
  const finding = (priority: number, title: string, body: string, file: string, end: number) => ({
    title: `[P${priority}] ${title}`,
    body,
    confidence_score: 0.9,
    priority,
    code_location: { absolute_file_path: join(cwd, file), line_range: { start: 1, end } },
  });
  return {
    findings: [
      finding(1, "Handle the empty list", "An empty list throws here.", "notes.md", 2),
      finding(3, "Name the constant", "The number is unexplained.", "README.md", 1),
    ],
    overall_correctness: "patch is incorrect",
    overall_explanation: "One crash on empty input.",
    overall_confidence_score: 0.8,
  };
}

export function review(launch: Launch): void {
  const prompt = launch.words[launch.words.indexOf("review") + 1];
  const targets = ["--base", "--commit", "--uncommitted"].filter((name) => has(launch, name));
  if (targets.length + (prompt ? 1 : 0) > 1)
    die(`error: the argument '${targets[0]}' cannot be used with '[PROMPT]'`, 2);
  if (!targets.length && !prompt)
    die("Error: Specify --uncommitted, --base, --commit, or provide custom review instructions");
  if (process.env.SCRIPTED_REVIEW === "fail") die("ERROR: scripted failure");

  const output = { ...reviewOutput(process.cwd()), ...JSON.parse(process.env.SCRIPTED_REVIEW ?? "{}") };
  const comments = output.findings.map(({ title, body, code_location: at }: any) => {
    return `- ${title} — ${at.absolute_file_path}:${at.line_range.start}-${at.line_range.end}\n  ${body.replaceAll("\n", "\n  ")}`;
  });
  const heading = comments.length > 1 ? ["Full review comments:"] : comments.length ? ["Review comment:"] : [];
  const text = [output.overall_explanation, ...heading, ...comments].join("\n\n");

  const rollout = codexTranscript(launch);
  rollout.prompt(prompt ?? "Review the code changes.", "typed");
  rollout.event({
    type: "item_completed",
    thread_id: rollout.id,
    item: { type: "ExitedReviewMode", review_output: output },
  });
  rollout.message(text);
  rollout.end({ type: "done", seconds: 0, last: text });

  const lastMessageFile = flag(launch, "--output-last-message");
  if (lastMessageFile) writeFileSync(lastMessageFile, text);
  if (!has(launch, "--json")) {
    console.error(`OpenAI Codex v0.177.3\n--------\nworkdir: ${process.cwd()}\nsession id: ${rollout.id}\n--------`);
    console.log(text);
    return;
  }
  const events = [
    { type: "thread.started", thread_id: rollout.id },
    { type: "turn.started" },
    {
      type: "item.completed",
      item: { id: "item_0", type: "error", message: "Model metadata for `mock-model` not found." },
    },
    { type: "item.completed", item: { id: "item_1", type: "agent_message", text } },
    { type: "turn.completed", usage: { input_tokens: 0, cached_input_tokens: 0, output_tokens: 0 } },
  ];
  for (const event of events) console.log(JSON.stringify(event));
}
