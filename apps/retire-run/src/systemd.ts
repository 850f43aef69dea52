// The user's systemd.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { usageError } from "@drover/core/cli/failure";
import { commandLine } from "@drover/core/cli/quote";
import { bootId, identify, liveness, statProcess } from "@drover/core/proc/identity";
import { ask, type Job, liesIn, type Manager, type Run, type Verdict } from "./manager";
import { invocationOf, judgeUnit, PROPERTIES, parseShow, type Unit } from "./systemd-verdict";

const SYSTEMCTL = ["systemctl", "--user"];
const UNREGISTERED = ["disabled", "static", "not-found"];

/** The unit's file, if it is the user's to remove. An instance shares its template with the other instances. */
function ownFile({ Id, FragmentPath: file = "" }: Unit): string | undefined {
  const homes = [process.env.XDG_CONFIG_HOME || ".config", process.env.XDG_DATA_HOME || ".local/share"];
  return basename(file) === Id && liesIn(file, ...homes.map((home) => `${home}/systemd/user`)) ? file : undefined;
}

export class Systemd implements Manager {
  readonly name: string;
  readonly names: { unit: string };
  private file: string | undefined;

  constructor(given: string) {
    // systemctl would take *, ? and [ as a pattern, and a leading dash as a flag.
    if (!/^[\w:.\\][\w:.\\@-]{0,246}$/.test(given)) throw usageError(`"${given}" is not the name of one unit`);
    this.name = given.endsWith(".service") ? given : `${given}.service`;
    this.names = { unit: this.name };
  }

  private async show(): Promise<Unit> {
    const unit = parseShow((await ask([...SYSTEMCTL, "show", this.name, `--property=${PROPERTIES}`])).stdout);
    this.file = ownFile(unit) ?? this.file;
    if (!unit.Job) return unit;
    const { stdout } = await ask([...SYSTEMCTL, "list-jobs", "--no-legend", "--full", unit.Id]);
    return { ...unit, startQueued: /\s(re)?start\s/.test(stdout) };
  }

  async current(): Promise<Job> {
    const { MainPID, InvocationID, ActiveState, SubState, LoadState } = await this.show();
    const state = `${ActiveState}/${SubState}`;
    return { pid: Number(MainPID) || null, invocation: InvocationID || null, state, known: LoadState !== "not-found" };
  }

  async watch(given: Run): Promise<() => Promise<Verdict>> {
    const before = await this.show().catch(() => null);
    const found = before && given.boot === bootId() ? invocationOf(given, before, liveness(given) === "alive") : null;
    const run = { ...given, invocation: given.invocation ?? found };
    return async () => judgeUnit(run, { unit: await this.show(), before, pidReused: identify(run.pid) !== null });
  }

  async hold(): Promise<"running" | "registered" | null> {
    // Unlike `show`, this looks at the links on disk, so it sees an `enable` that no reload has followed.
    const fileState = (await ask([...SYSTEMCTL, "is-enabled", this.name], [0, 1, 4])).stdout.trim();
    const unit = await this.show();
    const down = ["inactive/dead", "failed/failed"].includes(`${unit.ActiveState}/${unit.SubState}`);
    if (!down || unit.Job || unit.MainPID !== "0") return "running";
    const wanted = unit.WantedBy || unit.RequiredBy || unit.TriggeredBy;
    return wanted || (fileState !== "" && !UNREGISTERED.includes(fileState)) ? "registered" : null;
  }

  commands(): { status: string; stop: string; uninstall: string } {
    const systemctl = (...words: string[]): string => commandLine(...SYSTEMCTL, ...words);
    // `disable` has removed the file already if it was a link.
    const remove = this.file ? [commandLine("rm", "-f", this.file), systemctl("daemon-reload")] : [];
    return {
      status: systemctl("status", this.name),
      stop: systemctl("stop", this.name),
      uninstall: [systemctl("disable", "--now", this.name), ...remove].join(" && "),
    };
  }
}

/** The service in whose cgroup a child of systemd runs. It need not be that service's main process. */
export function serviceAround(pid: number): string | null {
  try {
    if (readFileSync(`/proc/${statProcess(pid)?.parent}/comm`, "utf8") !== "systemd\n") return null;
    return (
      /^(?:0:|\d+:name=systemd):.*\/([^/]+\.service)$/m.exec(readFileSync(`/proc/${pid}/cgroup`, "utf8"))?.[1] ?? null
    );
  } catch {
    return null;
  }
}
