// A world with a service manager, and small jobs for retire-run to end.
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { until, type World, type WorldOptions, world } from "../world";
import { StandInLaunchd } from "./launchd";
import type { TestManager } from "./manager";
import { plist } from "./plist";
import { noSystemd, PrivateSystemd, privateSystemd } from "./systemd";

export type Kind = TestManager["kind"];

/** Rows for `describe.each`: the manager, and whether to skip it. */
export const MANAGERS: [Kind, boolean][] = [
  ["systemd", noSystemd],
  ["launchd", false],
];

export async function managedWorld<M extends TestManager = TestManager>(kind: Kind, options: WorldOptions = {}) {
  const w = await world({ server: false, ...options });
  const manager = (kind === "systemd" ? await privateSystemd(w) : new StandInLaunchd(w)) as TestManager as M;
  const dispose = async () => {
    await manager[Symbol.asyncDispose]();
    await w[Symbol.asyncDispose]();
  };
  return { w, manager, [Symbol.asyncDispose]: dispose };
}

export interface JobOptions {
  /** What TERM makes it do: exit with that status, die of the signal, or nothing. */
  onTerm?: number | "dies" | "ignores";
  /** Lines of the [Service] and [Unit] sections. */
  service?: string;
  unit?: string;
  /** systemd forgets a unit that nothing wants as soon as it is down. */
  enabled?: boolean;
  /** Keys of the plist. */
  launchd?: object;
}

const JOB = `case $1 in dies) ;; ignores) trap '' TERM ;; *) trap "exit $1" TERM ;; esac
ulimit -c 0
exec 3<>"$HOME/idle"
: >"$HOME/up-$$"
while :; do read -r -t 0.5 -u 3; done
`;

export async function defineJob(w: World, manager: TestManager, job: string, options: JobOptions = {}): Promise<void> {
  const { onTerm = 0, service = "", unit = "", enabled = true, launchd } = options;
  if (!existsSync(w.path("idle"))) await w.must(["mkfifo", "idle"]);
  w.write(`${job}.sh`, JOB);
  const argv = ["/bin/bash", w.path(`${job}.sh`), String(onTerm)];
  if (!(manager instanceof PrivateSystemd)) {
    w.write(manager.fileOf(job), plist({ Label: job, ProgramArguments: argv, ...launchd }));
    return;
  }
  const install = "[Install]\nWantedBy=default.target\n";
  w.write(manager.fileOf(job), `[Unit]\n${unit}\n[Service]\nExecStart=${argv.join(" ")}\n${service}\n${install}`);
  if (!enabled) return;
  // All that `systemctl enable` would do.
  const wants = w.path(".config/systemd/user/default.target.wants");
  mkdirSync(wants, { recursive: true });
  symlinkSync(manager.fileOf(job), `${wants}/${job}.service`);
}

/** Waits for a run other than `earlier` that is ready for its signal, and gives its pid. */
export function nextRun(w: World, manager: TestManager, job: string, earlier = 0): Promise<number> {
  return until(async () => {
    const pid = await manager.pid(job);
    return pid !== earlier && existsSync(w.path(`up-${pid}`)) && pid;
  }, `a run of ${job}`) as Promise<number>;
}

/** Defines and starts the jobs, and gives what `retire-run identify` says of each one's run. */
export async function runJobs(w: World, manager: TestManager, jobs: Record<string, JobOptions>): Promise<any[]> {
  for (const [job, options] of Object.entries(jobs)) await defineJob(w, manager, job, options);
  if (manager instanceof PrivateSystemd) {
    await manager.systemctl("daemon-reload");
    await manager.systemctl("start", ...Object.keys(jobs));
  } else for (const job of Object.keys(jobs)) await manager.start(job);
  const run = async (job: string) => {
    const found = JSON.parse(await w.must(["retire-run", "identify", ...manager.flags(job)]));
    await until(() => existsSync(w.path(`up-${found.pid}`)), `${job} to be ready`);
    return found;
  };
  return Promise.all(Object.keys(jobs).map(run));
}

export async function runJob(w: World, manager: TestManager, job: string, options: JobOptions = {}): Promise<any> {
  return (await runJobs(w, manager, { [job]: options }))[0];
}
