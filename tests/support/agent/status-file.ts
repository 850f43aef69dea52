// Claude Code keeps its live session and status in a file named after its pid.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { claudeHome } from "./transcripts/claude";
import type { View } from "./view";

const WAITING_FOR: Record<string, string> = { gate: "permission prompt", ask: "input needed" };

export class StatusFile {
  private readonly path = join(claudeHome(), "sessions", `${process.pid}.json`);
  private published = "";
  private readonly fixed = {
    pid: process.pid,
    cwd: process.cwd(),
    startedAt: Date.now(),
    procStart: existsSync("/proc/self/stat") ? readFileSync("/proc/self/stat", "utf8").split(" ")[21] : undefined,
    version: "2.1.358",
    kind: "interactive",
    entrypoint: "cli",
  };

  publish(sessionId: string, { dialog, workingSince, backgroundTasks }: View): void {
    const status = dialog ? "waiting" : workingSince ? "busy" : backgroundTasks ? "shell" : "idle";
    const state = { sessionId, status, waitingFor: dialog && (WAITING_FOR[dialog.kind] ?? "dialog open") };
    if (JSON.stringify(state) === this.published) return;
    this.published = JSON.stringify(state);
    const record = { ...this.fixed, ...state, updatedAt: Date.now(), statusUpdatedAt: Date.now() };
    mkdirSync(dirname(this.path), { recursive: true });
    writeFileSync(`${this.path}.new`, JSON.stringify(record));
    renameSync(`${this.path}.new`, this.path);
  }

  remove(): void {
    rmSync(this.path, { force: true });
  }
}
