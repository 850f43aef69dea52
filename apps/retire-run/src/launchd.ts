// The user's launchd domain.
import { usageError } from "@drover/core/cli/failure";
import { commandLine } from "@drover/core/cli/quote";
import { bootId, identify, liveness } from "@drover/core/proc/identity";
import { judgeService, parsePrint, type Service } from "./launchd-verdict";
import { ask, type Job, liesIn, type Manager, type Run, type Verdict } from "./manager";

const NOT_LOADED = 113;

export class Launchd implements Manager {
  readonly names: { label: string };
  private readonly target: string;
  private file: string | undefined;

  constructor(readonly name: string) {
    if (!/^[^\s/]{1,255}$/.test(name)) throw usageError(`"${name}" is not a launchd label`);
    this.names = { label: name };
    this.target = `gui/${process.getuid?.()}/${name}`;
  }

  private async print(): Promise<Service | null> {
    const { status, stdout } = await ask(["launchctl", "print", this.target], [0, NOT_LOADED]);
    const service = status === NOT_LOADED ? null : parsePrint(stdout, this.target);
    this.file = service?.keys.get("path") ?? this.file;
    return service;
  }

  async current(): Promise<Job> {
    const keys = (await this.print())?.keys;
    const [pid, invocation] = [Number(keys?.get("pid")) || null, keys?.get("runs") ?? null];
    return { pid, invocation, state: keys?.get("state") ?? "not loaded", known: keys !== undefined };
  }

  async watch(given: Run): Promise<() => Promise<Verdict>> {
    const before = await this.current().catch(() => null);
    const found = before?.pid === given.pid && liveness(given) === "alive" ? before.invocation : null;
    // The count of runs starts again at each boot.
    const run = { ...given, invocation: given.boot === bootId() ? (found ?? given.invocation) : null };
    return async () => judgeService(run, await this.print(), identify(run.pid) !== null);
  }

  async hold(): Promise<"running" | "registered" | null> {
    const { pid, known } = await this.current();
    if (!known) return null;
    return pid ? "running" : "registered";
  }

  commands(): { status: string; stop: string; uninstall: string } {
    const stop = commandLine("launchctl", "bootout", this.target);
    const isOwn = this.file !== undefined && liesIn(this.file, "Library/LaunchAgents");
    const removal = isOwn ? commandLine("rm", this.file ?? "") : commandLine("launchctl", "disable", this.target);
    const uninstall = this.file ? `${stop}; ${removal}` : stop;
    return { status: commandLine("launchctl", "print", this.target), stop, uninstall };
  }
}
