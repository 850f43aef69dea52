// Runs --setup in a lane.
import { closeSync, fstatSync, openSync, readSync, rmSync } from "node:fs";
import { formatDuration } from "@drover/core/cli/duration";
import { errorCode, failure } from "@drover/core/cli/failure";
import { log } from "@drover/core/cli/log";
import { maskSecrets } from "@drover/core/cli/secrets";
import { KIB } from "@drover/core/cli/text";
import { plainScreen } from "@drover/core/fleet/look";
import { pollUntil } from "@drover/core/proc/wait";
import { makeFolder, randomHex } from "@drover/core/store/files";
import { ownPath } from "@drover/core/store/paths";
import type { Attempt } from "../undo";
import { laneEnvironment } from "./git";

export interface Setup {
  command: string;
  env: Record<string, string>;
  timeout: number;
}

const TAIL_LINES = 30;

/** A file with no name. A pipe would break a server that the command leaves running. */
function openLog(): number {
  makeFolder(ownPath("launch"));
  const path = ownPath("launch", `-${randomHex(4)}.log`);
  const fd = openSync(path, "a+", 0o600);
  rmSync(path);
  return fd;
}

function tailOf(fd: number): string {
  const bytes = Buffer.alloc(8 * KIB);
  const count = readSync(fd, bytes, 0, bytes.length, Math.max(0, fstatSync(fd).size - bytes.length));
  const lines = plainScreen(bytes.toString("utf8", 0, count)).split("\n");
  return maskSecrets(lines.slice(-TAIL_LINES).join("\n"));
}

function killGroup(pid: number): void {
  try {
    process.kill(-pid, "SIGKILL");
  } catch (error) {
    // macOS says EPERM for a group that holds only zombies.
    if (errorCode(error) !== "ESRCH" && errorCode(error) !== "EPERM") throw error;
  }
}

export async function runSetup({ command, env, timeout }: Setup, lane: string, attempt: Attempt): Promise<void> {
  log.info(`Running --setup in ${lane}`);
  const output = openLog();
  const child = Bun.spawn(["/bin/sh", "-c", command], {
    cwd: lane,
    env: { ...laneEnvironment(), PWD: lane, ...env },
    stdio: ["ignore", output, output],
    detached: true,
  });
  const hasEnded = (): boolean => {
    attempt.checkInterruption();
    return child.exitCode !== null || child.signalCode !== null;
  };
  try {
    const ended = await pollUntil(hasEnded, { timeout, maxInterval: 50 });
    if (child.exitCode === 0) return;
    const how = ended
      ? `ended with ${child.signalCode ?? `status ${child.exitCode}`}`
      : `ran over ${formatDuration(timeout)}`;
    throw failure("setup_failed", `--setup ${how}`, { screen: tailOf(output) });
  } finally {
    if (child.exitCode !== 0) killGroup(child.pid);
    await child.exited;
    closeSync(output);
  }
}
