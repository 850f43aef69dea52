// What the scripted model says next. It keeps no state: like a real model, it knows only what the request holds.
import { reviewOutput } from "../agent/review";
import { type Message, markersIn, missionIn, type Part, plan } from "../agent/script";

/** One step of a conversation. `context` is text that the agent added, such as an attached file. */
export type Item = { role: "prompt" | "context" | "assistant" | "result"; text: string };

export type Conversation = { items: Item[]; tools: string[]; system: string };
export type ToolCall = { name: string; input: object };
export type Answer = { parts: Part[]; call?: ToolCall; fail?: number };

const say = (text: string): Answer => ({ parts: [{ say: text }] });
const quote = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;

/** The working folder, which each agent tells its model in words of its own. */
export function cwdOf({ system, items }: Conversation): string {
  const told = [system, ...items.map((item) => item.text)].join("\n");
  return /(?:working directory: |<cwd>\s*)(\/[^\n<]*)/i.exec(told)?.[1] ?? "/";
}

export function answer(conversation: Conversation): Answer {
  const { items, tools, system } = conversation;
  if (items.at(-1)?.text.includes("SUGGESTION MODE")) return say("run the tests");
  if (`${system}${items[0]?.text}`.includes("overall_correctness"))
    return say(JSON.stringify(reviewOutput(cwdOf(conversation))));
  if (!tools.length) return say('{"title":"Mock work"}');

  const at = items.findLastIndex((item) => item.role === "prompt");
  const prompt = items[at]?.text ?? "";
  const since = items.slice(at + 1);
  let answered = since.filter((item) => item.role === "assistant").length;
  let mission: string | undefined;

  const path = missionIn(prompt);
  if (path) {
    mission = attached(items, path);
    if (mission === undefined) {
      if (answered-- === 0) return { parts: [], call: readCall(tools, path) };
      mission = since.find((item) => item.role === "result")?.text ?? "";
      if (/No such file|does not exist|ENOENT/.test(mission)) return say(`I cannot read ${path}.`);
    }
  }
  const earlier = items.slice(0, at).map((item) => (item.role === "prompt" ? markersIn(item.text) : undefined));
  const script = plan(prompt, mission, earlier.findLast(Boolean));
  return answersFor(script, tools)[answered] ?? say("ok");
}

/** Claude Code attaches an @ mention as if the model had read it. */
function attached(items: Item[], path: string): string | undefined {
  const call = JSON.stringify({ file_path: path });
  const context = items.map((item) => (item.role === "context" ? item.text : "")).join("\n");
  if (!context.includes(call)) return undefined;
  return /Result of calling the Read tool:((?:\n\s*\d+\t.*)*)/.exec(context.slice(context.lastIndexOf(call)))?.[1];
}

function readCall(tools: string[], path: string): ToolCall {
  if (tools.includes("Read")) return { name: "Read", input: { file_path: path } };
  if (tools.includes("read")) return { name: "read", input: { path } };
  return { name: "exec_command", input: { cmd: `cat ${quote(path)}` } };
}

function shellCall(tools: string[], type: string, command: string): ToolCall {
  if (tools.includes("Bash")) {
    return { name: "Bash", input: { command, ...(type === "background" && { run_in_background: true }) } };
  }
  if (tools.includes("bash")) {
    return { name: "bash", input: { command: type === "background" ? `(${command}) >/dev/null 2>&1 &` : command } };
  }
  const escalation = { sandbox_permissions: "require_escalated", justification: "Needs to write a file." };
  const patience = { yield_time_ms: type === "background" ? 250 : 30_000 };
  return { name: "exec_command", input: { cmd: command, ...patience, ...(type === "gate" && escalation) } };
}

function askCall(tools: string[], question: string, labels: string[]): ToolCall {
  const options = labels.map((label) => ({ label, description: `Use ${label}` }));
  const asked = { question, header: "Choice", options };
  if (tools.includes("Bash"))
    return { name: "AskUserQuestion", input: { questions: [{ ...asked, multiSelect: false }] } };
  return { name: "request_user_input", input: { questions: [{ ...asked, id: "choice" }] } };
}

function answersFor(script: Message[], tools: string[]): Answer[] {
  const answers: Answer[] = [];
  let carried: Part[] = [];
  for (const { parts: own, ending } of script) {
    const parts = [...carried.splice(0), ...own];
    if ("command" in ending) answers.push({ parts, call: shellCall(tools, ending.type, ending.command) });
    else if (ending.type === "ask") answers.push({ parts, call: askCall(tools, ending.question, ending.options) });
    else if (ending.type === "fail") answers.push({ parts, fail: ending.status });
    else if (ending.type !== "pause") answers.push({ parts });
    else {
      // Only Claude Code can be woken, by the end of a background task. The others go on working instead.
      const timed = /^[\d.]+$/.test(ending.until);
      const command = timed ? `sleep ${ending.until}` : `until test -e ${quote(ending.until)}; do sleep 0.1; done`;
      if (tools.includes("Bash"))
        answers.push({ parts, call: shellCall(tools, "background", command) }, say("Waiting."));
      else carried = [...parts, timed ? { think: Number(ending.until) } : { wait: ending.until }];
    }
  }
  return answers;
}
