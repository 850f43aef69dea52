// Has a new pane's shell run the agent, exactly once, after its rc file.
import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { Exit, Failure } from "@drover/core/cli/failure";
import { foregroundOf } from "@drover/core/fleet/occupant";
import type { Herdr } from "@drover/core/herdr/client";
import type { Pane } from "@drover/core/herdr/types";
import { identify, type ProcessId } from "@drover/core/proc/identity";
import { pollUntil } from "@drover/core/proc/wait";
import { listFolder, randomHex, unlessMissing, writeNew } from "@drover/core/store/files";
import { ownPath } from "@drover/core/store/paths";
import { launchLine, launchScript, type Program } from "./script";
import type { Attempt } from "./undo";

const PROMPT_WAIT = 1500;
const FIRST_RETYPE = 2000;
const ABANDONED = 86_400_000;

/** Scripts hold the agent's variables, so those of a call that was killed must not stay. */
function sweep(name: string | null): void {
  for (const entry of listFolder(ownPath("launch"))) {
    const path = ownPath("launch", entry);
    const age = Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
    if (age > ABANDONED || entry.slice(0, entry.lastIndexOf("-")) === name)
      rmSync(path, { recursive: true, force: true });
  }
}

export class Launch implements Disposable {
  private readonly folder: string;
  private typed = 0;

  /** A line that an earlier, killed call typed for this name can no longer start anything. */
  constructor(
    private readonly herdr: Herdr,
    private readonly pane: Pane,
    private readonly program: Program,
    name: string | null,
  ) {
    sweep(name);
    this.folder = ownPath("launch", `${name ?? ""}-${randomHex(4)}`);
  }

  get programIsMissing(): boolean {
    return existsSync(join(this.folder, "missing"));
  }

  private get claim(): string {
    return join(this.folder, `${this.typed}.pid`);
  }

  /** The agent's process; `ended` if it is over already; null if the shell has not run it in time. */
  async run(attempt: Attempt, timeout: number): Promise<ProcessId | "ended" | null> {
    const began = performance.now();
    await pollUntil(() => this.shellWaits(), { timeout: Math.min(PROMPT_WAIT, timeout / 2), maxInterval: 30 });
    attempt.checkInterruption();
    await this.type();
    let retypeAt = performance.now() + FIRST_RETYPE;
    const look = async (): Promise<number | null> => {
      const pid = this.claimant();
      if (pid) return pid;
      attempt.checkInterruption();
      // An rc file can swallow the line. The old one is voided first, so no copy is ever left for the agent to read.
      if (performance.now() > retypeAt && (await this.shellWaits()) && this.revoke()) {
        await this.type();
        retypeAt = performance.now() + FIRST_RETYPE * 2 ** this.typed;
      }
      return null;
    };
    const pid = await pollUntil(look, { timeout: began + timeout - performance.now(), maxInterval: 30 });
    return pid ? (identify(pid) ?? "ended") : null;
  }

  /** Voids the typed line. False if it has run already. */
  private revoke(): boolean {
    return writeNew(this.claim, "");
  }

  private claimant(): number | null {
    return Number(unlessMissing(() => readFileSync(this.claim, "utf8"))) || null;
  }

  private async shellWaits(): Promise<boolean> {
    const [screen, info] = await Promise.all([
      this.herdr.screen(this.pane.pane_id, "text"),
      foregroundOf(this.herdr, this.pane),
    ]);
    return screen.trim() !== "" && info.foreground_processes.every(({ pid }) => pid === info.shell_pid);
  }

  private async type(): Promise<void> {
    const { pane_id, terminal_id } = await this.herdr.pane(this.pane.pane_id);
    if (terminal_id !== this.pane.terminal_id) {
      throw new Failure(Exit.gone, "target_gone", `The server was replaced, so ${pane_id} may be another pane now`);
    }
    const script = join(this.folder, `${++this.typed}.sh`);
    writeNew(script, launchScript(this.program, this.claim, join(this.folder, "missing")));
    await this.herdr.call("pane.send_input", { pane_id, text: launchLine(script), keys: ["enter"] });
  }

  [Symbol.dispose](): void {
    rmSync(this.folder, { recursive: true, force: true });
  }
}
