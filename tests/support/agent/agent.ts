// One running agent: its conversation, its dialogs and its queue. Keys are in input.ts, and a turn is in turn.ts.

import { killChildren } from "./children";
import { Editor } from "./editor";
import { Hooks, type Verdict } from "./hooks";
import { Integration } from "./integration";
import { type Backend, flag, type Launch, permissionMode } from "./launch";
import { type AgentEvent, appendEvent } from "./log";
import { claude } from "./looks/claude";
import { codex } from "./looks/codex";
import { hermes } from "./looks/hermes";
import { pi } from "./looks/pi";
import type { Screen } from "./screen";
import { type Markers, type Message, markersIn } from "./script";
import { StatusFile } from "./status-file";
import { claudeTranscript, MODEL } from "./transcripts/claude";
import { codexTranscript } from "./transcripts/codex";
import { piTranscript } from "./transcripts/pi";
import type { Origin, Transcript } from "./transcripts/transcript";
import { Turn } from "./turn";
import type { DialogKind, Entry, Look, View } from "./view";

/** `text` is what was typed or pasted, and `stored` how the transcript holds it. `script` replaces its own. */
export type Prompt = { text: string; stored?: string; origin?: Origin; script?: Message[] };

const LOOKS: Record<Backend, Look> = { claude, codex, pi, hermes };
const TRANSCRIPTS = { claude: claudeTranscript, codex: codexTranscript, pi: piTranscript, hermes: piTranscript };

export class Agent {
  readonly backend: Backend;
  readonly look: Look;
  readonly view: View;
  readonly integration: Integration;
  screen?: Screen;
  transcript!: Transcript;
  turn?: Turn;
  markers?: Markers;
  private readonly hooks: Hooks;
  private readonly statusFile?: StatusFile;
  /** Codex reports a session only with its first prompt. */
  private unreported?: string;

  constructor(readonly launch: Launch) {
    this.backend = launch.backend;
    this.look = LOOKS[launch.backend];
    this.hooks = new Hooks(launch);
    if (launch.backend === "claude") this.statusFile = new StatusFile();
    this.integration = new Integration(launch);
    this.view = {
      backend: launch.backend,
      cwd: process.cwd(),
      name: flag(launch, "--name"),
      mode: permissionMode(launch),
      history: [],
      editor: new Editor(),
      shellMode: false,
      placeholder: 'Try "fix typecheck errors"',
      queue: [],
      backgroundTasks: 0,
    };
  }

  log(event: AgentEvent["event"], fields: object = {}): void {
    appendEvent(this.backend, event, { session: this.transcript?.id, ...fields });
  }

  hook(event: string, fields: Record<string, unknown> = {}): Promise<Verdict> {
    return this.hooks.run(event, this.transcript, fields);
  }

  draw(): void {
    if (!this.screen) return;
    const { width, height } = this.screen;
    const rows = this.look.draw(this.view, width, height);
    const garbled = process.env.SCRIPTED_GARBLED ? rows.map((row) => row.replace(/─+/, "")) : rows;
    if (this.transcript) this.statusFile?.publish(this.transcript.id, this.view);
    this.screen.paint(garbled, this.look.title(this.view));
  }

  show(kind: Entry["kind"], text = ""): Entry {
    const entry = { kind, text, tasks: this.view.backgroundTasks };
    this.view.history.push(entry);
    this.draw();
    return entry;
  }

  /** Opens a conversation: a new one, or with `id` the one that the command line chose. */
  async open(source: "startup" | "resume" | "clear", id?: string): Promise<void> {
    if (source === "clear") await this.hook("SessionEnd", { reason: "clear" });
    this.transcript?.close?.();
    this.transcript = TRANSCRIPTS[this.backend](this.launch, id);
    this.view.history = this.transcript.history();
    this.markers = this.view.history.map(({ text }) => markersIn(text)).findLast(Boolean);
    this.log("session", { source, path: this.transcript.path });
    if (this.backend === "codex") this.unreported = source;
    else
      await this.integration.session(this.transcript, source === "clear" && this.backend !== "claude" ? "new" : source);
    this.integration.state(this.transcript, "idle");
    await this.hook("SessionStart", { source, model: MODEL });
  }

  async reportLateSession(): Promise<void> {
    const source = this.unreported;
    this.unreported = undefined;
    if (source) await this.integration.session(this.transcript, source);
  }

  /** Opens a dialog, and resolves with the words of the answer, or with undefined for Esc. */
  ask(kind: DialogKind, subject = "", first: string[] = []): Promise<string | undefined> {
    const options = [...first, ...this.look.options(kind, this.view, subject)];
    return new Promise((done) => {
      const answer = (choice: string | undefined) => {
        this.view.dialog = undefined;
        this.log("answer", { kind, subject, choice: choice ?? null });
        done(choice);
      };
      this.view.dialog = { kind, subject, options, selected: kind === "api-key" ? 1 : 0, answer };
      this.draw();
      this.log("dialog", { kind, subject, options });
    });
  }

  /** Starts a turn, or queues the prompt behind the running one. */
  take(prompt: Prompt): void {
    if (this.turn) {
      this.view.queue.push(prompt);
      this.transcript.queued?.("enqueue", prompt.stored ?? prompt.text);
      this.draw();
      return;
    }
    const spinner = setInterval(() => this.draw(), 250);
    this.turn = new Turn(this);
    this.turn.run(prompt).then(() => {
      clearInterval(spinner);
      this.turn = undefined;
      const next = this.view.queue.shift();
      if (!next) return this.draw();
      this.transcript.queued?.("dequeue");
      this.take({ origin: "queued", ...next });
    });
  }

  async exit(status: number, reason = "prompt_input_exit"): Promise<never> {
    killChildren();
    if (this.transcript) await this.hook("SessionEnd", { reason });
    this.statusFile?.remove();
    this.log("exit", { status });
    this.screen?.leave();
    process.exit(status);
  }
}
