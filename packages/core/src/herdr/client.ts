// Typed calls to one herdr server. Only the fields that decisions rest on are checked.
import { Exit, Failure, failure } from "../cli/failure";
import { type Fields, isFields } from "../cli/record";
import { MIB, tooLarge } from "../cli/text";
import { isPid } from "../proc/identity";
import { parseObject } from "../store/files";
import { exchange, exchangeRead, ServerFault } from "./transport";
import type { ForegroundProcess, Pane, ProcessInfo, Workspace } from "./types";

export const OLDEST_HERDR = "0.8.2";

/** Answered within a millisecond however many panes there are, so that silence most likely means a dozing server. */
const QUICK_READS = ["ping", "pane.get", "pane.read", "pane.process_info"];

/** herdr answered with an error. Its `code`, such as `pane_not_found`, is the reason. */
export class HerdrError extends Failure {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(code === "pane_not_found" ? Exit.gone : Exit.failed, code, message);
  }
}

export function isHerdrError(error: unknown, ...codes: string[]): error is HerdrError {
  return error instanceof HerdrError && (codes.length === 0 || codes.includes(error.code));
}

export interface CallOptions {
  /** 10 s for a write and 5 s for a read, unless given. */
  timeout?: number;
  signal?: AbortSignal;
}

export function isSupported(version: string): boolean {
  const numbers = (text: string): number[] => (/(\d+)\.(\d+)\.(\d+)/.exec(text) ?? [0, 0, 0, 0]).slice(1).map(Number);
  const oldest = numbers(OLDEST_HERDR);
  const differences = numbers(version).map((part, index) => part - (oldest[index] ?? 0));
  return (differences.find((difference) => difference !== 0) ?? 0) >= 0;
}

export function isPane(value: unknown): value is Pane {
  const ids = ["pane_id", "terminal_id", "workspace_id"];
  return isFields(value) && ids.every((id) => typeof value[id] === "string" && value[id] !== "");
}

function toProcess(value: unknown): ForegroundProcess | null {
  if (!isFields(value) || !isPid(value.pid) || typeof value.name !== "string") return null;
  const argv = Array.isArray(value.argv) && value.argv.length > 0 ? value.argv.map(String) : [value.name];
  return { pid: value.pid, name: value.name, argv, cwd: typeof value.cwd === "string" ? value.cwd : undefined };
}

export class Herdr {
  private supported = false;

  /** `patient` never asks twice. That spares a server which is polled for long, at the price of a rare 100 ms. */
  constructor(
    readonly socket: string,
    public patient = false,
  ) {}

  /** A request that changes something, or that waits. It is sent once. */
  async call<T = Fields>(method: string, params: object = {}, options: CallOptions = {}): Promise<T> {
    return this.send<T>(exchange, method, params, { timeout: 10_000, ...options });
  }

  /** A pure read, which may be sent several times. */
  async ask<T = Fields>(method: string, params: object = {}, options: CallOptions = {}): Promise<T> {
    const again = this.patient ? [] : QUICK_READS.includes(method) ? [3, 8, 16] : [3];
    const via: typeof exchange = (path, line, timeout, signal) => exchangeRead(path, line, timeout, signal, again);
    return this.send<T>(via, method, params, options);
  }

  /** Throws unless the server is recent enough. Asks only until it has passed once. */
  async checkVersion(): Promise<void> {
    if (this.supported) return;
    const { version } = await this.ask("ping");
    if (typeof version !== "string") throw this.garbled("ping");
    if (!isSupported(version)) {
      throw failure("herdr_too_old", `herdr at ${this.socket} is ${version}. Drover needs ${OLDEST_HERDR} or later`, {
        hint: "herdr update",
      });
    }
    this.supported = true;
  }

  /** Every pane. Nearly all work begins here, so this is where the version is checked. */
  async panes(): Promise<Pane[]> {
    const [version, list] = await Promise.allSettled([this.checkVersion(), this.ask("pane.list")]);
    if (version.status === "rejected") throw version.reason;
    if (list.status === "rejected") throw list.reason;
    const { panes } = list.value;
    if (!Array.isArray(panes) || !panes.every(isPane)) throw this.garbled("pane.list");
    return panes;
  }

  async pane(paneId: string): Promise<Pane> {
    const { pane } = await this.ask("pane.get", { pane_id: paneId });
    if (!isPane(pane)) throw this.garbled("pane.get");
    return pane;
  }

  async workspaces(): Promise<Workspace[]> {
    const { workspaces } = await this.ask("workspace.list");
    if (!Array.isArray(workspaces) || !workspaces.every((one) => typeof one?.workspace_id === "string")) {
      throw this.garbled("workspace.list");
    }
    return workspaces;
  }

  async processInfo(paneId: string): Promise<ProcessInfo> {
    const { process_info: info } = await this.ask("pane.process_info", { pane_id: paneId });
    const listed = isFields(info) ? (info.foreground_processes ?? []) : null;
    const processes = Array.isArray(listed) ? listed.map(toProcess) : [null];
    if (!processes.every((one) => one !== null)) throw this.garbled("pane.process_info");
    return { ...(info as Fields), foreground_processes: processes };
  }

  /** What the pane shows now. Unlike a text read of `recent`, this never scrolls an agent. */
  async screen(paneId: string, format: "ansi" | "text" = "ansi"): Promise<string> {
    const { read } = await this.ask("pane.read", { pane_id: paneId, source: "visible", format });
    if (!isFields(read) || typeof read.text !== "string") throw this.garbled("pane.read");
    return read.text;
  }

  garbled(method: string): ServerFault {
    return new ServerFault("server_garbled", `herdr at ${this.socket} gave an unreadable answer to ${method}`, true);
  }

  private async send<T>(via: typeof exchange, method: string, params: object, options: CallOptions): Promise<T> {
    const line = Buffer.from(`${JSON.stringify({ id: "1", method, params })}\n`);
    // herdr would close the connection without a word.
    if (line.length > MIB) throw tooLarge(`The request ${method}`, MIB);
    const reply = parseObject(await via(this.socket, line, options.timeout ?? 5000, options.signal));
    if (isFields(reply?.error) && typeof reply.error.code === "string") {
      if (reply.error.code === "server_unavailable") {
        throw new ServerFault("server_down", `herdr at ${this.socket} is shutting down`, true);
      }
      throw new HerdrError(reply.error.code, `herdr refused ${method}: ${reply.error.message ?? reply.error.code}`);
    }
    if (!isFields(reply?.result) || reply.id !== "1") throw this.garbled(method);
    return reply.result as T;
  }
}

const servers = new Map<string, Herdr>();

/** The one client for that socket. */
export function herdrAt(socket: string): Herdr {
  const herdr = servers.get(socket) ?? new Herdr(socket);
  servers.set(socket, herdr);
  return herdr;
}
