// Which run is meant, and whose job it is.
import { Exit, Failure, usageError } from "@drover/core/cli/failure";
import { type Fields, textOrNull } from "@drover/core/cli/record";
import { identify, isProcessId, liveness } from "@drover/core/proc/identity";
import { Launchd } from "./launchd";
import { type Manager, type Run, unreadable } from "./manager";
import { Systemd, serviceAround } from "./systemd";

export function managerOf({ unit, label }: Fields): Manager | null {
  if (unit != null && label != null) throw usageError("A run has a unit or a label, not both");
  if (unit != null) return new Systemd(String(unit));
  return label == null ? null : new Launchd(String(label));
}

export function runOf(fields: Fields): Run {
  if (!isProcessId(fields) || !/^\d+$/.test(fields.start) || fields.boot === "") {
    throw usageError("A run is named by its pid, start and boot, all three", "retire-run identify --help");
  }
  return { pid: fields.pid, start: fields.start, boot: fields.boot, invocation: textOrNull(fields.invocation) };
}

/** The job whose main process this is. Throws if it runs in a service that the user's systemd cannot speak for. */
export async function managerAround(run: Run): Promise<Manager | null> {
  const unit = liveness(run) === "alive" ? serviceAround(run.pid) : null;
  if (!unit) return null;
  const manager = new Systemd(unit);
  const { pid, known } = await manager.current();
  if (pid === run.pid) return manager;
  if (known) return null;
  throw unreadable(`it runs in ${unit}, which is not a unit of this user`);
}

/** The manager is read on both sides of the process, so that a pid is never paired with a later holder's start. */
export async function currentRun(manager: Manager): Promise<Run> {
  let job = await manager.current();
  for (let tries = 0; tries < 5; tries++) {
    if (!job.pid) {
      const [reason, state] = job.known ? ["not_running", job.state] : ["unknown_job", "not known to the manager"];
      throw new Failure(Exit.gone, reason, `${manager.name} has no run: it is ${state}`, {
        state: job.state,
        hint: manager.commands().status,
      });
    }
    const process = identify(job.pid);
    const again = await manager.current();
    if (process && again.pid === job.pid && again.invocation === job.invocation) {
      return { ...process, invocation: job.invocation };
    }
    job = again;
  }
  throw unreadable(`The run of ${manager.name} keeps changing, or its process cannot be seen from here`);
}
