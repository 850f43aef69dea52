// Keeps a name's session current, on the agent's own word alone: a nested run reports to herdr too.
import { errorMessage } from "@drover/core/cli/failure";
import { log } from "@drover/core/cli/log";
import { textOrNull } from "@drover/core/cli/record";
import { MIB, readStdin } from "@drover/core/cli/text";
import { conversationOf } from "@drover/core/fleet/conversation";
import { keepSession, type NamedAgent, readName, requireName, updateName } from "@drover/core/fleet/names";
import { type Proved, prove } from "@drover/core/fleet/prove";
import { targetOfName } from "@drover/core/fleet/target";
import { liveness, type ProcessId, statProcess } from "@drover/core/proc/identity";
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

/** Follows the rollout that a Codex holds open, until that process ends. A hook of ours would raise its review wall. */
export async function watch(name: string): Promise<void> {
  const proved = await prove(targetOfName(requireName(name)));
  const { process: agent } = proved;
  const itself = { ...proved, named: null, argv: [], pane: { ...proved.pane, agent_session: undefined } };
  const follow = async (): Promise<void> => {
    for (let stored: string | null = null; liveness(agent) !== "ended"; await Bun.sleep(WATCH_INTERVAL)) {
      const word = conversationOf(itself);
      if (!word.session || word.session === stored) continue;
      if (!readName(name)) return;
      await keepSession(name, agent, { ...word, prompted: true }).then(
        () => (stored = word.session),
        () => {},
      );
    }
  };
  await withLock(`watch-${name}`, follow, 5000);
}

/** Stores what a named agent says of its session now, and sees to it that later ones are stored too. */
export async function followSession(named: NamedAgent, { conversation, process: agent }: Proved): Promise<void> {
  await keepSession(named.name, agent, conversation);
  const { session, source, transcript } = conversation;
  // Where nothing has been said yet, herdr's word is the agent's: no nested run comes before the first prompt.
  if (source === "herdr" && !named.session && named.backend !== "codex" && !transcript) {
    await updateName(named.name, (old) => (old && !old.session ? { ...old, session } : null));
  }
  if (named.backend !== "codex") return;
  const stdio: ["ignore", "ignore", "ignore"] = ["ignore", "ignore", "ignore"];
  Bun.spawn([ownProgram(), "watch", named.name], { cwd: "/", stdio, detached: true }).unref();
}
