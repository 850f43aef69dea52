// Starts one agent in a pane that this call made, and keeps its name's record in step.
import { formatDuration } from "@drover/core/cli/duration";
import { Exit, Failure, failure } from "@drover/core/cli/failure";
import { plainScreen } from "@drover/core/fleet/look";
import { type NamedAgent, readName, updateName } from "@drover/core/fleet/names";
import type { Herdr } from "@drover/core/herdr/client";
import type { Pane } from "@drover/core/herdr/types";
import { liveness, type ProcessId } from "@drover/core/proc/identity";
import { pollUntil } from "@drover/core/proc/wait";
import { Launch } from "./launch";
import { type Arrival, awaitReady } from "./ready";
import type { Program } from "./script";
import type { Attempt } from "./undo";
import { forgetWired } from "./wiring";

export interface Start {
  herdr: Herdr;
  pane: Pane;
  program: Program;
  label: string | null;
  /** The record that its name is to have, before anything is known of the process. */
  named: NamedAgent | null;
  trust: boolean;
  timeout: number;
}

async function record({ herdr, pane }: Start, named: NamedAgent, attempt: Attempt): Promise<void> {
  const workspace = (await herdr.workspaces()).find(({ workspace_id }) => workspace_id === pane.workspace_id);
  const seat = { pane: pane.pane_id, workspace: pane.workspace_id, workspace_label: workspace?.label ?? null };
  const before = readName(named.name);
  await updateName(named.name, () => ({
    ...named,
    socket: herdr.socket,
    term: pane.terminal_id,
    process: null,
    seat,
    starting: true,
  }));
  attempt.onFailure(`record of ${named.name}`, async () => {
    await (before ? updateName(named.name, () => before) : forgetWired(named.name));
  });
}

/** Closing the pane would end it too, but the pane may have to stay. */
async function end(id: ProcessId): Promise<string | undefined> {
  for (const signal of ["SIGTERM", "SIGKILL"]) {
    if (liveness(id) === "alive") process.kill(id.pid, signal);
    if (await pollUntil(() => liveness(id) === "ended", { timeout: 2000 })) return;
  }
  return "it did not end";
}

async function startFailure(start: Start, launch: Launch, how: "ended" | "late" | "not_run"): Promise<Failure> {
  const [program] = start.program.argv;
  const read = (): Promise<string> => start.herdr.screen(start.pane.pane_id).then(plainScreen, () => "");
  // herdr may not have drawn the last words yet.
  let screen = await read();
  const isStill = async (): Promise<boolean> => {
    await Bun.sleep(60);
    const before = screen;
    screen = await read();
    return screen === before;
  };
  await pollUntil(isStill, { timeout: 500 });

  if (launch.programIsMissing) {
    return failure("program_not_found", `There is no ${program} on the PATH of the new pane's shell`, { screen });
  }
  if (how === "ended") return failure("agent_exited", `${program} ended before it could take input`, { screen });
  const what = how === "late" ? `${program} was not ready for input` : `The new pane's shell did not start ${program}`;
  return new Failure(Exit.timeout, "start_timeout", `${what} within ${formatDuration(start.timeout)}`, { screen });
}

export async function startAgent(start: Start, attempt: Attempt): Promise<Arrival> {
  const { herdr, pane, program, label, named, trust, timeout } = start;
  const deadline = performance.now() + timeout;
  using launch = new Launch(herdr, pane, program, named?.name ?? null);
  if (label) await herdr.call("pane.rename", { pane_id: pane.pane_id, label });
  if (named) await record(start, named, attempt);

  const process = await launch.run(attempt, timeout);
  if (process === null || process === "ended") throw await startFailure(start, launch, process ?? "not_run");
  attempt.onFailure(`process ${process.pid}`, () => end(process));
  if (named) await updateName(named.name, (old) => old && { ...old, process });

  const arrival = await awaitReady({ herdr, pane, process, trust, timeout: deadline - performance.now() }, attempt);
  if (arrival === null || arrival === "ended") throw await startFailure(start, launch, arrival ?? "late");
  return arrival;
}
