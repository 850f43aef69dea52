// Commands that the agent runs. As in the real agents, each has a process group of its own, off the terminal.

const running = new Set<number>();

export type Ran = { status: number; stdout: string; stderr: string };

export async function shell(
  command: string,
  options: { program?: string; stdin?: string; env?: object; signal?: AbortSignal } = {},
): Promise<Ran> {
  const child = Bun.spawn([options.program ?? "bash", "-c", command], {
    stdin: options.stdin === undefined ? "ignore" : Buffer.from(options.stdin),
    stdout: "pipe",
    stderr: "pipe",
    env: { ...process.env, ...options.env },
    detached: true,
  });
  const stop = () => killGroup(child.pid);
  running.add(child.pid);
  options.signal?.addEventListener("abort", stop);
  const output = Promise.all([child.stdout.text(), child.stderr.text()]);
  const status = await child.exited;
  running.delete(child.pid);
  options.signal?.removeEventListener("abort", stop);
  // A grandchild left in the background may hold the pipes open.
  const [stdout, stderr] = await Promise.race([output, Bun.sleep(1000).then(() => ["", ""])]);
  return { status, stdout: stdout.trimEnd(), stderr: stderr.trimEnd() };
}

export function killChildren(): void {
  for (const pid of running) killGroup(pid);
}

function killGroup(pid: number): void {
  try {
    process.kill(-pid, "SIGKILL");
  } catch {
    // It has just ended.
  }
}
