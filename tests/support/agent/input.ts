// What keys and pastes do, with the traps of the real agents.
import { existsSync, rmSync } from "node:fs";
import type { Agent } from "./agent";
import { shell } from "./children";
import { type Input, KeyReader } from "./keys";
import { ownFile } from "./log";
import { type Dialog, menuOf } from "./view";

/** Bare text that comes this fast is taken for a paste, and an Enter on its heels for a line break. */
const CLAUDE_BURST_CHARACTERS = 100;
const CODEX_BURST_MS = 100;
const SKILLS = ["skill-creator", "skill-installer"];

export class Keyboard {
  private readonly reader = new KeyReader();
  private entersToEat = Number(process.env.SCRIPTED_EAT_ENTERS ?? 0);
  private answersToEat = Number(process.env.SCRIPTED_EAT_ANSWERS ?? 0);
  private pasteCount = 0;
  private burstAt = 0;
  private editedAt = 0;
  private disarm?: Timer;
  private busy: Promise<void> = Promise.resolve();

  constructor(private readonly agent: Agent) {}

  /** Input waits its turn behind a submit whose hooks are still running. */
  feed(chunk: string): void {
    const inputs = this.reader.read(chunk);
    const at = Date.now();
    this.busy = this.busy.then(async () => {
      let typed = 0;
      for (const input of inputs) {
        typed = "typed" in input ? typed + input.typed.length : typed;
        if ("typed" in input && input.typed.length > 2) this.burstAt = at;
        if ("pasted" in input) this.burstAt = 0;
        const inBurst = { claude: typed > CLAUDE_BURST_CHARACTERS, codex: at - this.burstAt < CODEX_BURST_MS };
        const eaten = "key" in input && input.key === "enter" && inBurst[this.agent.backend as "claude" | "codex"];
        const { dialog } = this.agent.view;
        if (dialog) await this.inDialog(dialog, input, at);
        else await this.inComposer(eaten ? { key: "newline" } : input, at);
      }
      if (process.env.SCRIPTED_LOG_COMPOSER) this.agent.log("composer", { text: this.agent.view.editor.expanded() });
      this.agent.draw();
    });
  }

  private async inDialog(dialog: Dialog, input: Input, at: number): Promise<void> {
    const { backend, view } = this.agent;
    const key = "key" in input ? input.key : "typed" in input ? input.typed : "";
    const last = dialog.options.length - 1;
    const numbered = /^[1-9]$/.test(key) ? dialog.options[Number(key) - 1] : undefined;
    const isText = !("key" in input) && !numbered;

    // Text at Claude's gate opens a composer under it; at its question, text is the answer.
    if (backend === "claude" && dialog.kind === "gate" && (isText || view.editor.text))
      return this.inComposer(input, at);
    // As Claude's gate does just after it opens: a digit moves the pointer, and nothing is chosen.
    if ((numbered || key === "enter") && this.answersToEat-- > 0) {
      if (numbered) dialog.selected = Number(key) - 1;
    } else if (backend === "claude" && dialog.kind === "ask" && isText) {
      dialog.selected = last;
      dialog.options[last] = "pasted" in input ? input.pasted : key;
    } else if (key === "up") dialog.selected = dialog.selected ? dialog.selected - 1 : last;
    else if (key === "down") dialog.selected = dialog.selected < last ? dialog.selected + 1 : 0;
    else if (key === "enter") dialog.answer(dialog.options[dialog.selected]);
    else if (key === "esc" || key === "ctrl+c") dialog.answer(undefined);
    else if (numbered && dialog.kind === "hooks") dialog.selected = Number(key) - 1;
    else if (numbered && (backend !== "claude" || ["gate", "ask", "model"].includes(dialog.kind)))
      dialog.answer(numbered);
    else if (backend === "codex" && dialog.kind === "gate" && /^[ypn]$/.test(key)) {
      dialog.answer(dialog.options["ypn".indexOf(key)]);
    }
  }

  private async inComposer(input: Input, at: number): Promise<void> {
    const { agent } = this;
    const { view, backend } = agent;
    const { editor, armed } = view;
    view.armed = undefined;
    if (!("key" in input)) return this.insert(input, at);

    const { key } = input;
    if (key === "enter") {
      if (editor.text && this.eatsEnter()) return agent.log("eaten");
      await this.enter(at);
    } else if (key === "tab" && backend === "codex" && editor.text) await this.submit({ queue: true });
    else if (key === "ctrl+c") {
      // With a draft, Claude Code interrupts its turn and keeps the draft. The others clear the draft first.
      if (agent.turn && (backend === "claude" || (backend === "codex" && !editor.text))) agent.turn.interrupt();
      else if (!editor.text && (armed === key || backend === "codex")) await agent.exit(0);
      else {
        editor.set("");
        if (backend !== "claude") view.shellMode = false;
        if (backend !== "codex") this.arm(key);
      }
    } else if (key === "esc") {
      if (agent.turn) agent.turn.interrupt();
      else if (view.shellMode && !editor.text) view.shellMode = false;
      else if (backend === "claude" && armed === key) editor.set("");
      else if (backend === "claude" && editor.text) this.arm(key);
    } else if (key === "ctrl+d" && !editor.text) await agent.exit(0);
    else if (key === "backspace" && view.shellMode && editor.cursor === 0) view.shellMode = false;
    else editor.press(key, backend === "claude" ? (agent.screen?.width ?? 80) - 4 : undefined);
  }

  /** A test asks for this at launch, or at any time by making a file. */
  private eatsEnter(): boolean {
    const order = ownFile(process.env.HOME as string, `eat-enter-${process.pid}`);
    if (!existsSync(order)) return this.entersToEat-- > 0;
    rmSync(order, { force: true });
    return true;
  }

  private arm(key: "ctrl+c" | "esc"): void {
    this.agent.view.armed = key;
    clearTimeout(this.disarm);
    this.disarm = setTimeout(() => {
      this.agent.view.armed = undefined;
      this.agent.draw();
    }, 800);
  }

  private insert(input: { typed: string } | { pasted: string }, at: number): void {
    const { view, look, backend } = this.agent;
    let text = ("typed" in input ? input.typed : input.pasted).replace(/[\x00-\x08\x0b-\x1f\x7f]/g, "");
    if (text.startsWith("!") && !view.editor.text && !view.shellMode && (backend === "claude" || backend === "codex")) {
      view.shellMode = true;
      text = text.slice(1);
    }
    if (backend !== "codex") text = text.replaceAll("\t", "    ");
    const token = "pasted" in input ? look.pasteToken(text, this.pasteCount + 1) : undefined;
    if (token) {
      this.pasteCount++;
      view.editor.pastes.set(token, text);
    }
    view.editor.insert(token ?? text);
    view.menuShut = backend === "pi" && "pasted" in input;
    this.editedAt = at;
  }

  private async enter(at: number): Promise<void> {
    const { backend, view } = this.agent;
    const { editor } = view;
    const word = /\S*$/.exec(editor.text.slice(0, editor.cursor))?.[0] ?? "";
    const skill = backend === "codex" && word.startsWith("$") && SKILLS.find((name) => name.startsWith(word.slice(1)));
    if (word.endsWith("\\") && (backend === "claude" || backend === "pi")) {
      editor.press("backspace");
      editor.insert("\n");
    } else if (skill) editor.insert(`${skill.slice(word.length - 1)} `);
    // Codex's menu of mentions takes a moment to open, and then it takes the Enter.
    else if (backend === "codex" && /^@./.test(word) && at - this.editedAt > 200)
      editor.set(`${editor.text.replace(/@(\S+)$/, "$1")} `);
    else await this.submit({ queue: backend !== "codex" });
  }

  private async submit({ queue }: { queue: boolean }): Promise<void> {
    const { agent } = this;
    const { view, backend } = agent;
    const draft = view.editor.text;
    const [picked] = menuOf(view, agent.look.commands);
    const text = picked ?? view.editor.expanded().trim();
    const tag = (paste: string) => `\n\n<pasted_content id="9196">\n${paste}\n</pasted_content id="9196">\n`;
    const stored = backend === "claude" && view.editor.expanded() !== draft ? view.editor.expanded(tag) : text;
    if (!text) return;
    view.editor.set("");

    if (view.shellMode || text.startsWith("!")) {
      const command = view.shellMode ? text : text.slice(1);
      view.shellMode = false;
      agent.log("shell", { text: command });
      agent.show("shell", command);
      void shell(command);
      return;
    }
    const name = /^\/[\w:-]+(?=\s|$)/.exec(text)?.[0];
    if (name && (backend !== "pi" || agent.look.commands.includes(name))) return this.command(name, text);

    const verdict = await agent.hook("UserPromptSubmit", {
      prompt_id: crypto.randomUUID(),
      permission_mode: view.mode,
      prompt: stored,
    });
    if (verdict.block !== undefined || verdict.stop !== undefined) {
      if (verdict.block !== undefined) view.editor.set(draft);
      agent.show("notice", `UserPromptSubmit operation blocked by hook:\n${verdict.block ?? verdict.stop}`);
      return;
    }
    view.editor.pastes.clear();
    agent.log("prompt", { text, via: !agent.turn ? "typed" : queue ? "queued" : "steered" });
    if (agent.turn && !queue) agent.turn.steer({ text });
    else agent.take({ text, stored });
  }

  private async command(name: string, text: string): Promise<void> {
    const { agent } = this;
    const known = agent.look.commands.includes(name);
    agent.log("command", { text, known });
    if (!known && agent.backend === "codex") {
      agent.view.editor.set(text);
      agent.show("notice", `Unrecognized command '${name}'. Type "/" for a list of supported commands.`);
    } else if (!known) agent.show("notice", `Unknown command: ${name}`);
    else if (name === "/exit" || name === "/quit") await agent.exit(0);
    else if (name === "/model") void agent.ask("model").then(() => agent.draw());
    else {
      if (name === "/clear" || name === "/new") await agent.open("clear");
      if (name === "/compact") await agent.hook("SessionStart", { source: "compact" });
      if (agent.backend === "claude") agent.show("prompt", text);
      else if (name !== "/clear") agent.show("notice", name === "/new" ? "✓ New session started" : "Done");
    }
  }
}
