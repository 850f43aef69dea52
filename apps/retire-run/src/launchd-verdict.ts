// Reads `launchctl print`. Its manual promises no format, so whatever is not understood gives `unknown`.
import { type Ending, type Run, replaced, unknown, unreadable, type Verdict } from "./manager";

export interface Service {
  /** The keys at one tab. Deeper blocks repeat some of them. */
  keys: Map<string, string>;
  /** The conditions of a KeepAlive dictionary, such as `successful exit => 0`. */
  semaphores: string[];
}

const DECISIVE = ["state", "pid", "runs", "last exit code", "last terminating signal", "semaphores", "properties"];
/** SIGILL, SIGTRAP, SIGABRT, SIGEMT, SIGFPE, SIGBUS, SIGSEGV and SIGSYS, as macOS numbers them. */
const CRASHES = [4, 5, 6, 7, 8, 10, 11, 12];

export function parsePrint(text: string, target: string): Service {
  const [head, ...lines] = text.trimEnd().split("\n");
  const service: Service = { keys: new Map(), semaphores: [] };
  let understood = head === `${target} = {` && lines.pop() === "}";
  let block = "";
  for (const line of lines) {
    const [, key, value = ""] = /^\t([^\t].*?) = (.*)$/.exec(line) ?? [];
    if (key !== undefined) {
      // Arguments are printed raw, so one that holds a line break can pass for a key.
      if (service.keys.has(key) && DECISIVE.includes(key)) understood = false;
      service.keys.set(key, value);
      block = key;
    } else if (block === "semaphores" && line.startsWith("\t\t")) service.semaphores.push(line.trim());
  }
  if (understood && service.keys.has("state") && /^\d+$/.test(service.keys.get("pid") ?? "0")) return service;
  throw unreadable("launchctl's answer is not understood");
}

function endingOf({ keys }: Service): Ending | undefined {
  const code = /^(\d+)(:|$)/.exec(keys.get("last exit code") ?? "")?.[1];
  const signal = /: (\d+)$/.exec(keys.get("last terminating signal") ?? "")?.[1];
  if ((code === undefined) === (signal === undefined)) return undefined;
  return code === undefined ? { signal: Number(signal) } : { code: Number(code) };
}

/** Whether KeepAlive starts it again after this ending. Any one condition suffices. */
function keptAlive({ keys, semaphores }: Service, ending: Ending | undefined): boolean | undefined {
  if (keys.get("properties")?.split(" | ").includes("keepalive")) return true;
  if (!ending) return undefined;
  const succeeded = "code" in ending && ending.code === 0;
  const crashed = "signal" in ending && CRASHES.includes(ending.signal);
  const conditions = new Map([
    ["successful exit => 0", !succeeded],
    ["successful exit => 1", succeeded],
    ["after crash => 0", !crashed],
    ["after crash => 1", crashed],
  ]);
  const answers = semaphores.map((semaphore) => conditions.get(semaphore));
  return answers.includes(true) || (answers.includes(undefined) ? undefined : false);
}

/** What follows the end of our run. `pidReused`: some other process has our run's pid now. */
export function judgeService(run: Run, service: Service | null, pidReused: boolean): Verdict {
  if (!service) return unknown("the job is not loaded, so launchd has forgotten how the run ended");
  const [state, runs] = [service.keys.get("state"), service.keys.get("runs")];
  const pid = Number(service.keys.get("pid") ?? 0);
  if (pid > 0 && (pid !== run.pid || pidReused)) return replaced(pid);
  if (run.invocation !== null && Number(runs) > Number(run.invocation)) return replaced(pid || null);
  if (pid > 0) return { ...unknown("launchd still lists the run"), provisional: true };
  const ours = runs === run.invocation;
  const ending = ours ? endingOf(service) : undefined;
  const again = keptAlive(service, ending);
  if (state === "spawn scheduled" || (state === "not running" && again)) {
    return { result: "restarting", why: "launchd will start it again", ending };
  }
  if (state !== "not running") return { ...unknown(`the job's state is "${state}"`), provisional: true };
  if (!ours) return unknown("launchd's record is not proved to be that run's");
  if (!ending) return unknown("launchd does not say how the run ended");
  if (again === undefined) return { ...unknown("its KeepAlive has a condition that is not understood"), ending };
  return { result: "stopped", why: "launchd will not restart it", ending };
}
