// A real `systemd --user` for one world, in a cgroup and a mount namespace of its own. It needs root.
import { accessSync, constants, existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync } from "node:fs";
import { basename, join } from "node:path";
import { type Job, until, type World } from "../world";
import { reap } from "../world/reaper";
import { Gate, type TestManager } from "./manager";

const SYSTEMD = ["/usr/lib/systemd/systemd", "/lib/systemd/systemd"].find(existsSync);
const SYSTEMCTL = Bun.which("systemctl") ?? "systemctl";

function ownCgroup(): string {
  const mount = /^\S+ (\S+) cgroup2 /m.exec(readFileSync("/proc/mounts", "utf8"))?.[1];
  const path = /^0::(.*)$/m.exec(readFileSync("/proc/self/cgroup", "utf8"))?.[1];
  if (!mount || !path) throw new Error("No cgroup2");
  return join(mount, path);
}

function lack(): string | undefined {
  if (process.platform !== "linux") return "Linux";
  if (process.getuid?.() !== 0) return "root";
  if (!SYSTEMD || !Bun.which("unshare")) return "the systemd and util-linux packages";
  try {
    accessSync(ownCgroup(), constants.W_OK);
  } catch {
    return "a writable cgroup2";
  }
  return Bun.spawnSync(["unshare", "--cgroup", "--mount", "true"]).success ? undefined : "mount namespaces";
}

const lacking = lack();
if (lacking) console.error(`Skipped: the tests against a private systemd, which need ${lacking}`);

/** The condition for `test.skipIf`. */
export const noSystemd: boolean = lacking !== undefined;

// The manager takes over the cgroup that it starts in, and sees no other. The fresh /run hides the machine's own bus.
const ENTER = `echo $$ >"$1/cgroup.procs" && exec unshare --cgroup --mount sh -ec '
mount -t tmpfs tmpfs /run
mkdir -p /run/systemd/system
mount -t tmpfs tmpfs /sys/fs/cgroup
mount -t cgroup2 cgroup2 /sys/fs/cgroup
exec "$0" --user --unit=default.target' "$2"`;

function removeCgroup(path: string): true {
  for (const entry of readdirSync(path, { withFileTypes: true })) {
    if (entry.isDirectory()) removeCgroup(join(path, entry.name));
  }
  rmdirSync(path);
  return true;
}

export class PrivateSystemd implements TestManager {
  readonly kind = "systemd";
  readonly gate: Gate;
  private readonly cgroup: string;
  private readonly manager: Job;
  /** systemctl in the manager's mount namespace, where it finds a system that runs systemd. */
  private readonly program: string[];

  constructor(private readonly w: World) {
    this.cgroup = join(ownCgroup(), `drover-${basename(w.home)}`);
    w.env.XDG_RUNTIME_DIR = w.path("run");
    mkdirSync(w.path("run"), { mode: 0o700 });
    mkdirSync(this.cgroup);
    // Empty targets, so that none of the machine's stock units starts.
    for (const target of ["default", "basic"]) w.write(`.config/systemd/user/${target}.target`, "[Unit]\n");
    const env = { PATH: "/usr/bin:/bin", SYSTEMD_LOG_TARGET: "console", SYSTEMD_GENERATOR_PATH: w.path("none") };
    this.manager = w.start(["sh", "-c", ENTER, "sh", this.cgroup, SYSTEMD ?? ""], { env });
    this.program = ["nsenter", "--mount", `--target=${this.manager.pid}`, SYSTEMCTL];
    this.gate = new Gate(w, "systemctl", this.program);
  }

  async ready(): Promise<void> {
    const { w, manager } = this;
    const isUp = () => existsSync(w.path("run/systemd/private")) && this.systemctl("is-system-running");
    await until(async () => !manager.running || (await isUp()), "the private systemd");
    if (!manager.running) throw new Error(`The private systemd did not start:\n${(await manager.done).stderr}`);
  }

  systemctl(...args: string[]): Promise<string> {
    return this.w.must([...this.program, "--user", ...args]);
  }

  show(job: string, property: string): Promise<string> {
    return this.systemctl("show", "--value", `--property=${property}`, `${job}.service`);
  }

  flags(job: string): string[] {
    return ["--unit", `${job}.service`];
  }

  fileOf(job: string): string {
    return this.w.path(`.config/systemd/user/${job}.service`);
  }

  async start(job: string): Promise<void> {
    await this.systemctl("start", `${job}.service`);
  }

  async pid(job: string): Promise<number> {
    return Number(await this.show(job, "MainPID"));
  }

  async isDown(job: string): Promise<boolean> {
    return ["dead", "failed"].includes(await this.show(job, "SubState"));
  }

  /** A cgroup can be removed only when empty, so this ends the whole world. */
  async [Symbol.asyncDispose](): Promise<void> {
    await reap(this.w.home);
    await until(() => removeCgroup(this.cgroup), `${this.cgroup} to empty`);
  }
}

export async function privateSystemd(w: World): Promise<PrivateSystemd> {
  const systemd = new PrivateSystemd(w);
  await systemd.ready().catch(async (error) => {
    await systemd[Symbol.asyncDispose]();
    throw error;
  });
  return systemd;
}
