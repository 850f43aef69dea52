// A test's handle on one pane. It follows the pane through a move or a handoff.
import { call, type Json } from "../herdr/wire";
import { until } from "./until";

export class PaneHandle {
  /** The ids as last seen. */
  term: string;
  pane: string;
  workspace: string;
  tab: string;

  constructor(
    readonly socket: string,
    ids: Json,
  ) {
    this.term = ids.terminal_id;
    this.pane = ids.pane_id;
    this.workspace = ids.workspace_id;
    this.tab = ids.tab_id;
  }

  /** herdr's record of the pane now. */
  async info(): Promise<Json> {
    const panes: Json[] = (await call(this.socket, "pane.list")).panes;
    const found =
      panes.find((pane) => pane.terminal_id === this.term) ?? panes.find((pane) => pane.pane_id === this.pane);
    if (!found) throw new Error(`No pane holds ${this.term}`);
    Object.assign(this, {
      term: found.terminal_id,
      pane: found.pane_id,
      workspace: found.workspace_id,
      tab: found.tab_id,
    });
    return found;
  }

  async id(): Promise<string> {
    return (await this.info()).pane_id;
  }

  async status(): Promise<string> {
    return (await this.info()).agent_status;
  }

  async session(): Promise<string | undefined> {
    return (await this.info()).agent_session?.value;
  }

  /** The leader of the foreground process group. */
  async pid(): Promise<number> {
    return (await this.ask("pane.process_info")).process_info.foreground_process_group_id;
  }

  async screen({ ansi = false } = {}): Promise<string> {
    return (await this.ask("pane.read", { source: "visible", format: ansi ? "ansi" : "text" })).read.text;
  }

  /** Types the text as a person would, with no paste and no Enter. */
  async type(text: string): Promise<void> {
    await this.ask("pane.send_text", { text });
  }

  async keys(...keys: string[]): Promise<void> {
    await this.ask("pane.send_keys", { keys });
  }

  /** Pastes the text and presses Enter. */
  async submit(text: string): Promise<void> {
    await this.ask("pane.send_input", { text, keys: ["enter"] });
  }

  /** Waits until the screen shows this, and returns the screen. */
  waitFor(wanted: string | RegExp): Promise<string> {
    const shows = (screen: string): boolean =>
      typeof wanted === "string" ? screen.includes(wanted) : wanted.test(screen);
    return this.until(`${wanted}`, () => this.screen().then((screen) => shows(screen) && screen));
  }

  waitStatus(...statuses: string[]): Promise<string> {
    return this.until(statuses.join(" or "), () => this.status().then((status) => statuses.includes(status) && status));
  }

  /** Moves it, by default to a new workspace, which changes its pane id. */
  async move(destination: Json = { type: "new_workspace" }): Promise<void> {
    await this.ask("pane.move", { destination });
    await this.info();
  }

  async close(): Promise<void> {
    await this.ask("pane.close");
  }

  private until(what: string, condition: () => Promise<string | false>): Promise<string> {
    return until(condition, async () => `${what} in ${this.pane}, which shows:\n${await this.screen().catch(String)}`);
  }

  private async ask(method: string, params: Json = {}): Promise<Json> {
    return call(this.socket, method, { pane_id: this.pane ?? (await this.id()), ...params });
  }
}

/** A handle, a record of one of our binaries or of herdr, a terminal id or a pane id. */
export type PaneLike = string | { term?: string; terminal_id?: string };

export function idOf(pane: PaneLike): string {
  const id = typeof pane === "string" ? pane : (pane?.term ?? pane?.terminal_id);
  if (!id) throw new Error(`Names no terminal: ${JSON.stringify(pane)}`);
  return id;
}
