// Keeps a name's session current, on the agent's own word alone: a nested run reports to herdr too.
import { errorMessage } from "@drover/core/cli/failure";
import { log } from "@drover/core/cli/log";
import { textOrNull } from "@drover/core/cli/record";
import { MIB, readStdin } from "@drover/core/cli/text";
import { conversationOf } from "@drover/core/fleet/conversation";
import { keepSession, type NamedAgent, readName, requireName, updateName } from "@drover/core/fleet/names";
import { type Proved, prove } from "@drover/core/fleet/prove";
import { targetOfName } from "@drover/core/fleet/target";
import { liveness, type ProcessId, sameProcess, statProcess } from "@drover/core/proc/identity";
import { pollUntil } from "@drover/core/proc/wait";
import { parseObject } from "@drover/core/store/files";
import { withLock } from "@drover/core/store/lock";
import { ownProgram } from "./wiring";

/** Agents give each tool a process group of its own, so a nested run is never in the recorded agent's job. */
function isOwnHook(agent: ProcessId): boolean {
  return liveness(agent) === "alive" && statProcess(process.ppid)?.group === statProcess(agent.pid)?.group;
}

/** It prints nothing, since a hook's output reaches the model, and never fails, since that would stop the agent. */
export async function takeHook(name: string): Promise<void> {
  try {
    const payload = parseObject(await readStdin(16 * MIB));
    // A quick agent can report before its start has stored the process.
    const agent = await pollUntil(() => requireName(name).process, { timeout: 3000 });
    if (!agent || !isOwnHook(agent)) return;
    await keepSession(name, agent, {
      source: "agent",
      session: textOrNull(payload?.session_id),
      transcript: textOrNull(payload?.transcript_path),
      prompted: payload?.hook_event_name === "Stop",
    });
  } catch (error) {
    log.warn(`The session of ${name} was not recorded: ${errorMessage(error)}`);
  }
}

/** Open files are cheap to list only on Linux. */
const WATCH_INTERVAL = process.platform === "linux" ? 200 : 2000;

/** Codex holds its rollout open. A hook of ours would raise its review wall. */
async function watchRollout(name: string, proved: Proved): Promise<void> {
  const itself = { ...proved, named: null, argv: [], pane: { ...proved.pane, agent_session: undefined } };
  let stored: string | null = null;
  for (; liveness(proved.process) !== "ended"; await Bun.sleep(WATCH_INTERVAL)) {
    try {
      const word = conversationOf(itself);
      if (word.session === stored) continue;
      await keepSession(name, proved.process, { ...word, prompted: true });
      stored = word.session;
    } catch {
      // A full disk or a busy lock may pass, so the next round tries again.
    }
  }
}

/** The first session that herdr is told of is the agent's own, since no nested run comes before it. */
async function keepFirstSession(name: string, agent: ProcessId, session: string): Promise<void> {
  await updateName(name, (old) =>
    old && !old.session && sameProcess(old.process, agent) ? { ...old, session } : null,
  );
}

/** Hermes tells only herdr, and so does a pi whose extension did not load. */
async function watchReport(name: string, { herdr, pane, agent, process: id }: Proved): Promise<void> {
  for (
    let pause = 50;
    liveness(id) !== "ended" && readName(name)?.session === null;
    pause = Math.min(pause + 5, 2000)
  ) {
    const { agent_session: reported } = await herdr.pane(pane.pane_id);
    if (reported?.agent === agent.backend) return keepFirstSession(name, id, reported.value);
    await Bun.sleep(pause);
  }
}

/** Ends when the agent does. A second watcher of one name gives up at the lock. */
export async function watch(name: string): Promise<void> {
  const proved = await prove(targetOfName(requireName(name)));
  const follow = proved.agent.backend === "codex" ? watchRollout : watchReport;
  await withLock(`watch-${name}`, () => follow(name, proved), 5000);
}

/** Stores what a named agent says of its session now, and sees to it that later ones are stored too. */
export async function followSession(named: NamedAgent, { conversation, process: agent }: Proved): Promise<void> {
  await keepSession(named.name, agent, conversation);
  const { session, source, transcript } = conversation;
  if (session && source === "herdr" && !transcript) await keepFirstSession(named.name, agent, session);
  if (named.backend === "claude" || (named.backend !== "codex" && readName(named.name)?.session)) return;
  const stdio: ["ignore", "ignore", "ignore"] = ["ignore", "ignore", "ignore"];
  Bun.spawn([ownProgram(), "watch", named.name], { cwd: "/", stdio, detached: true }).unref();
}
