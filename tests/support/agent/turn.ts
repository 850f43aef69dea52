// One turn: plays a prompt's script on the screen, in the transcript and through the hooks.
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import type { Agent, Prompt } from "./agent";
import { shell } from "./children";
import type { Verdict } from "./hooks";
import { type Ending, type Message, markersIn, missionIn, plan, rest, speak, untilFile } from "./script";
import { MODEL } from "./transcripts/claude";
import type { Call, Outcome } from "./transcripts/transcript";
import type { Entry } from "./view";

const NEVER = new AbortController().signal;
const REJECTED = "The user doesn't want to proceed with this tool use.";
const notification = (summary: string) => `<task-notification>\n<summary>${summary}</summary>\n</task-notification>`;

export class Turn {
  private readonly interrupted = new AbortController();
  private readonly promptId = crypto.randomUUID();
  private readonly began = Date.now();
  private readonly steering: Prompt[] = [];
  private message = new AbortController();
  private script: Message[] = [];
  private last = "";
  private deniedShown = false;

  constructor(private readonly agent: Agent) {}

  /** Esc. */
  interrupt(): void {
    this.interrupted.abort();
    this.message.abort();
  }

  /** Codex's Enter in mid-turn: the reply is cut short, and the new prompt takes the rest of the turn. */
  steer(prompt: Prompt): void {
    this.steering.push(prompt);
    this.message.abort();
  }

  async run(prompt: Prompt): Promise<void> {
    const { agent } = this;
    agent.view.workingSince = this.began;
    agent.view.placeholder = undefined;
    agent.integration.state(agent.transcript, "working");
    this.accept(prompt);
    await agent.reportLateSession();
    const outcome = await this.play();

    agent.view.workingSince = undefined;
    agent.transcript.end(outcome);
    if (outcome.type === "done") agent.show("timing", String(Math.floor(outcome.seconds)));
    else if (outcome.type === "error") agent.show("error", outcome.text);
    else if (!this.deniedShown) agent.show("interrupted");
    agent.integration.state(agent.transcript, "idle");
    agent.log("end", { outcome: outcome.type, text: this.last });
    agent.view.queue.unshift(...this.steering);
  }

  private accept({ text, stored = text, origin = "typed", script }: Prompt): void {
    const { agent } = this;
    if (origin !== "task_notification") agent.show("prompt", text);
    agent.transcript.prompt(stored, origin);
    const path = missionIn(text);
    if (path && !existsSync(path)) this.script.push(...plan(`[[say I cannot read ${path}.]]`));
    else this.script.push(...(script ?? plan(text, path && readFileSync(path, "utf8"), agent.markers)));
    agent.markers = markersIn(text) ?? agent.markers;
  }

  private async play(): Promise<Outcome> {
    const { agent } = this;
    let stopHookActive = false;
    if (agent.backend === "claude" && process.env.SCRIPTED_WALL?.includes("login")) {
      agent.view.placeholder = "Once fixed, send a message";
      return { type: "error", status: 401, text: "Not logged in · Please run /login" };
    }
    for (let next = this.script.shift(); next; next = this.script.shift()) {
      const { ending } = next;
      const text = await this.stream(next);
      const call = this.message.signal.aborted ? undefined : callFor(ending);
      if (text || call) agent.transcript.message(text, call);
      const verdict = call ? await this.useTool(ending, call) : {};

      if (this.interrupted.signal.aborted) return { type: "interrupted" };
      if (verdict.stop !== undefined) {
        agent.show("notice", `A hook stopped Claude\n${verdict.stop}`);
        break;
      }
      if (this.steering.length) {
        this.script = [];
        for (const prompt of this.steering.splice(0)) this.accept({ ...prompt, origin: "mid-turn" });
      } else if (call) this.deliverQueued();
      else if (ending.type === "exit") await agent.exit(ending.status);
      else if (ending.type === "fail") return this.fail(ending.status);
      else if (ending.type === "pause") this.pause(ending.until);
      else if (ending.type === "end") agent.view.placeholder = ending.suggestion;
      if (this.script.length) continue;

      const fields = { stop_hook_active: stopHookActive, last_assistant_message: this.last, background_tasks: [] };
      const { block, stop } = await this.hook("Stop", { ...fields, session_crons: [] });
      stopHookActive = block !== undefined && stop === undefined;
      if (stopHookActive) this.script = plan(block as string, "", agent.markers);
    }
    return { type: "done", seconds: (Date.now() - this.began) / 1000, last: this.last };
  }

  private async stream({ parts }: Message): Promise<string> {
    if (!this.interrupted.signal.aborted && !this.steering.length) this.message = new AbortController();
    const { signal } = this.message;
    let reply: Entry | undefined;
    await rest(0.01, signal);
    for await (const piece of speak(signal.aborted ? [] : parts, process.cwd(), signal)) {
      reply ??= this.agent.show("reply");
      reply.text += piece;
      this.agent.draw();
    }
    this.last = reply?.text ?? this.last;
    return reply?.text ?? "";
  }

  private hook(event: string, fields: object): Promise<Verdict> {
    const common = { prompt_id: this.promptId, permission_mode: this.agent.view.mode, model: MODEL };
    return this.agent.hook(event, { ...common, ...fields });
  }

  private async fail(status: number): Promise<Outcome> {
    const text = this.agent.look.apiError(status);
    await this.hook("StopFailure", { error: status === 429 ? "rate_limit" : "unknown", last_assistant_message: text });
    return { type: "error", status, text };
  }

  /** Ends this turn, and plays the rest of the script in one that nobody prompted. */
  private pause(until: string): void {
    const script = this.script.splice(0);
    const over = /^[\d.]+$/.test(until) ? rest(Number(until), NEVER) : untilFile(resolve(until), NEVER);
    over.then(() => this.agent.take({ text: notification("The wait is over"), origin: "task_notification", script }));
  }

  /** Claude Code and pi hand a queued prompt to the model once the running tool has ended. */
  private deliverQueued(): void {
    if (this.agent.backend === "codex") return;
    for (const prompt of this.agent.view.queue.splice(0)) {
      this.agent.transcript.queued?.("remove", prompt.stored ?? prompt.text);
      this.accept({ ...prompt, origin: "mid-turn" });
    }
  }

  private async useTool(ending: Ending, call: Call): Promise<Verdict> {
    const { agent } = this;
    if (ending.type === "ask") {
      const answer =
        agent.backend === "pi" ? ending.options[0] : await agent.ask("ask", ending.question, ending.options);
      if (answer === undefined) return this.refuse(call);
      agent.transcript.result(call, `User has answered your questions: "${ending.question}"="${answer}"`, 0);
      agent.show("notice", `${ending.question} → ${answer}`);
      return {};
    }
    const command = call.input.command as string;
    const tool = { tool_name: "Bash", tool_input: call.input, tool_use_id: call.id };
    const entry = agent.show("running", command);
    const before = await this.hook("PreToolUse", tool);
    if (before.block !== undefined) {
      entry.kind = "ran";
      agent.transcript.result(call, before.block, -1);
      return before;
    }
    const { mode } = agent.view;
    if (mode === "default" || (ending.type === "gate" && mode !== "bypassPermissions")) {
      await this.hook("PermissionRequest", { ...tool, tool_use_id: undefined });
      const answer = await agent.ask("gate", command);
      if (answer?.includes("auto mode")) agent.view.mode = "auto";
      if (answer === undefined || answer.startsWith("No")) {
        entry.kind = "denied";
        this.deniedShown = true;
        return this.refuse(call);
      }
    }

    agent.log("run", { command });
    const ran =
      ending.type === "background"
        ? this.background(command)
        : await shell(command, { signal: this.interrupted.signal });
    const output = [ran.stdout, ran.stderr].filter(Boolean).join("\n");
    entry.kind = "ran";
    if (this.interrupted.signal.aborted) return this.refuse(call);
    agent.transcript.result(call, output, ran.status);
    const error = `Exit code ${ran.status}\n${output}`;
    const tool_response = { stdout: ran.stdout, stderr: ran.stderr, interrupted: false, isImage: false };
    const after = ran.status === 0 ? await this.hook("PostToolUse", { ...tool, tool_response }) : {};
    if (ran.status !== 0) await this.hook("PostToolUseFailure", { ...tool, error, is_interrupt: false });
    const batch = await this.hook("PostToolBatch", {
      tool_calls: [{ ...tool, tool_response: ran.status ? error : output }],
    });
    return { stop: before.stop ?? after.stop ?? batch.stop };
  }

  private refuse(call: Call): Verdict {
    this.agent.transcript.result(call, REJECTED, -1);
    this.interrupt();
    return {};
  }

  private background(command: string): { status: number; stdout: string; stderr: string } {
    const { agent } = this;
    agent.view.backgroundTasks++;
    shell(command).then(({ status }) => {
      agent.view.backgroundTasks--;
      const text = notification(`Background command "${command}" completed (exit code ${status})`);
      if (agent.backend === "claude") agent.take({ text, origin: "task_notification", script: plan("") });
    });
    return { status: 0, stdout: `Command running in background with ID: b${Date.now().toString(36)}.`, stderr: "" };
  }
}

function callFor(ending: Ending): Call | undefined {
  const id = `toolu_${crypto.randomUUID().slice(0, 8)}`;
  if (ending.type === "ask") {
    const options = ending.options.map((label) => ({ label, description: `Use ${label}` }));
    return { id, name: "ask", input: { questions: [{ question: ending.question, header: "Choice", options }] } };
  }
  if (!("command" in ending)) return undefined;
  const input = { command: ending.command, ...(ending.type === "background" && { run_in_background: true }) };
  return { id, name: "shell", input };
}
