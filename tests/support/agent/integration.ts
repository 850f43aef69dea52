// What herdr's integration for each agent reports, sent straight to the pane's server.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { has, type Launch } from "./launch";
import { ownFile } from "./log";
import type { Transcript } from "./transcripts/transcript";

export class Integration {
  private readonly pane: string | undefined;
  private seq = 0;
  private sending: Promise<void> = Promise.resolve();

  constructor(private readonly launch: Launch) {
    const installed = process.env.SCRIPTED_INTEGRATION !== "0" && process.env.HERDR_ENV === "1";
    const shared = launch.backend === "codex" && !has(launch, "--no-daemon") && launch.words[0] !== "exec";
    this.pane = installed ? (shared ? daemonPane() : process.env.HERDR_PANE_ID) : undefined;
  }

  session(transcript: Transcript, source: string): Promise<void> {
    return this.send("pane.report_agent_session", { ...this.reference(transcript), session_start_source: source });
  }

  /** Only pi's integration reports a state. */
  state(transcript: Transcript, state: "idle" | "working"): void {
    if (this.launch.backend === "pi") this.send("pane.report_agent", { ...this.reference(transcript), state });
  }

  private reference({ id, path }: Transcript): object {
    if (this.launch.backend === "pi") return { agent_session_path: path };
    return { agent_session_id: id, agent_session_path: this.launch.backend === "claude" ? path : undefined };
  }

  private send(method: string, fields: object): Promise<void> {
    const socket = process.env.HERDR_SOCKET_PATH;
    if (!this.pane || !socket) return this.sending;
    const agent = this.launch.backend;
    this.seq = Math.max(this.seq + 1, Date.now() * 1000);
    const params = { pane_id: this.pane, source: `herdr:${agent}`, agent, seq: this.seq, ...fields };
    this.sending = this.sending.then(() => request(socket, { id: `herdr:${agent}:${this.seq}`, method, params }));
    return this.sending;
  }
}

/** Like the real hooks, it gives up quietly. */
function request(unix: string, message: object): Promise<void> {
  return new Promise((done) => {
    const timer = setTimeout(done, 5000);
    const finish = () => {
      clearTimeout(timer);
      done();
    };
    const open = (socket: Bun.Socket) => void socket.write(`${JSON.stringify(message)}\n`);
    Bun.connect({ unix, socket: { open, data: (socket) => void socket.end(), close: finish } }).catch(finish);
  });
}

/** Codex panes share the first one's background server, whose hooks all report to that first pane. */
function daemonPane(): string | undefined {
  const path = ownFile(process.env.HOME as string, "codex-daemon");
  const [pid, pane] = existsSync(path) ? readFileSync(path, "utf8").split(" ") : [];
  try {
    if (pid && pane && process.kill(Number(pid), 0)) return pane;
  } catch {
    // That Codex has ended, so this one starts the server.
  }
  writeFileSync(path, `${process.pid} ${process.env.HERDR_PANE_ID ?? ""}`);
  return process.env.HERDR_PANE_ID;
}
