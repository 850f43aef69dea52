// One pane: a shell on a PTY, and its screen.
import type { Json } from "../wire";
import { Metadata } from "./metadata";
import { Occupant } from "./occupant";
import { cwdOf, foregroundGroup, killSession } from "./processes";
import { Screen, type Size } from "./screen";
import type { Session, Tab } from "./session";

const LOOK_MS = { soon: 40, idle: 500 };
const PASTE_OR_ENTER = /\x1b\[200~.*?\x1b\[201~|\r/gs;

let terminals = 0;

export function newTerminalId(): string {
  return `term_${(Date.now() * 1000 + (process.pid % 1000)).toString(16)}${(++terminals).toString(16)}`;
}

export class Pane {
  id = "";
  /** The ids that it had before it was moved. */
  readonly aliases: string[] = [];
  terminalId = newTerminalId();
  tab!: Tab;
  label?: string;
  revision = 0;
  closed = false;
  /** All that requests have typed here. */
  input = "";
  readonly screen: Screen;
  readonly occupant = new Occupant(this);
  readonly metadata = new Metadata(() => this.revision++);

  private shell?: Bun.Subprocess;
  private timer?: Timer;
  private hadOutput = false;

  constructor(
    readonly session: Session,
    private startCwd: string,
    size: Size,
  ) {
    this.screen = new Screen(size, (bytes) => this.write(bytes));
  }

  /** Absent while a restored agent waits to be launched. */
  get pid(): number | undefined {
    return this.shell?.pid;
  }

  get cwd(): string {
    this.startCwd = (this.pid && cwdOf(this.pid)) || this.startCwd;
    return this.startCwd;
  }

  get foregroundCwd(): string | undefined {
    return this.pid ? (cwdOf(foregroundGroup(this.pid) ?? this.pid) ?? this.cwd) : undefined;
  }

  get ids(): Json {
    return { pane_id: this.id, workspace_id: this.tab.workspace.id, tab_id: this.tab.id };
  }

  get plainTitle(): string {
    return this.screen.title.replace(/^[⠀-⣿◐-◓✳·✢✶✻✽] /, "");
  }

  start(env: Json = {}): void {
    const { cols, rows } = this.screen.terminal;
    const { pane_id, tab_id, workspace_id } = this.ids;
    this.shell = Bun.spawn([this.session.config.terminal?.default_shell || process.env.SHELL || "/bin/sh"], {
      cwd: this.startCwd,
      env: {
        ...process.env,
        TERM: "xterm-256color",
        COLORTERM: "truecolor",
        PWD: this.startCwd,
        ...env,
        HERDR_ENV: "1",
        HERDR_SESSION: this.session.where.name,
        HERDR_SOCKET_PATH: this.session.where.socket,
        HERDR_BIN_PATH: process.execPath,
        HERDR_PANE_ID: pane_id,
        HERDR_TAB_ID: tab_id,
        HERDR_WORKSPACE_ID: workspace_id,
      },
      terminal: { cols, rows, data: (_, bytes) => this.onOutput(bytes) },
      onExit: () => {
        if (this.closed) return;
        this.announce("pane.exited");
        this.session.closePane(this);
      },
    });
    this.lookIn(LOOK_MS.idle);
  }

  private onOutput(bytes: Uint8Array): void {
    if (this.closed) return;
    const title = this.plainTitle;
    this.screen.write(bytes);
    if (this.plainTitle !== title) this.revision++;
    if (!this.hadOutput) this.lookIn(LOOK_MS.soon);
    this.hadOutput = true;
  }

  private lookIn(ms: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.occupant.look(this.hadOutput);
      this.hadOutput = false;
      this.lookIn(this.occupant.unsettled ? LOOK_MS.soon : LOOK_MS.idle);
    }, ms);
  }

  announce(type: string, data: Json = {}): void {
    this.session.events.emit(type, { pane_id: this.id, workspace_id: this.tab.workspace.id, ...data });
  }

  paste(text: string): string {
    return text && this.screen.bracketedPaste ? `\x1b[200~${text}\x1b[201~` : text;
  }

  send(bytes: string): void {
    const kept = bytes.replace(PASTE_OR_ENTER, (part) => (part === "\r" && this.session.eatsEnter(this) ? "" : part));
    this.input += kept;
    this.write(kept);
  }

  private write(bytes: string): void {
    if (bytes && !this.closed) this.shell?.terminal?.write(bytes);
  }

  resize({ cols, rows }: Size): void {
    this.screen.terminal.resize(cols, rows);
    this.shell?.terminal?.resize(cols, rows);
  }

  kill(): void {
    this.closed = true;
    clearTimeout(this.timer);
    if (this.pid) killSession(this.pid);
    this.shell?.terminal?.close();
  }
}
