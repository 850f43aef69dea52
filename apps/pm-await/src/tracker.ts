// Keeps hold of one agent through moves, handoffs and resumes, and says so when it cannot.
import { Exit, errorCode, Failure } from "@drover/core/cli/failure";
import { conversationOf } from "@drover/core/fleet/conversation";
import { dispatchesTo, journal } from "@drover/core/fleet/journal";
import { hasBeen, isName, type NamedAgent, readName } from "@drover/core/fleet/names";
import { occupantOf } from "@drover/core/fleet/occupant";
import { piTranscriptOf } from "@drover/core/fleet/pi-transcript";
import { agentFields, type Proved, prove } from "@drover/core/fleet/prove";
import type { Target } from "@drover/core/fleet/target";
import { isHerdrError } from "@drover/core/herdr/client";
import { ServerFault } from "@drover/core/herdr/transport";
import type { Pane } from "@drover/core/herdr/types";
import { bootId, liveness, sameProcess } from "@drover/core/proc/identity";
import { environmentOf, startedAt } from "@drover/core/proc/inspect";
import type { Absent } from "./decide";
import type { Server } from "./server";

const NOT_FOUND = ["target_gone", "no_agent", "wrong_agent", "agent_not_foreground", "ambiguous_session"];

/** Whether an error says that the agent or its server is not there, which may pass. */
export function isAbsence(error: unknown): error is Failure {
  if (error instanceof ServerFault) return error.reason !== "socket_denied";
  return isHerdrError(error) || (error instanceof Failure && NOT_FOUND.includes(error.reason));
}

/** A cheap cue, where a full identity costs a child process on macOS. */
function hasExited(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "ESRCH";
  }
}

export class Tracker {
  /** Null while the agent is not found. `absence` then says why. */
  proved: Proved | null = null;
  absence: Failure | null = null;
  /** The run of the server in which it was last proved. */
  private life: string | null = null;
  private absentAs = "";
  private absentSince = 0;
  /** The mission's marker, once known. */
  marker: string | null = null;

  constructor(
    private readonly server: Server,
    /** The witnesses, kept up to date. */
    public target: Target,
  ) {}

  named(): NamedAgent | null {
    const { name, process } = this.target;
    const named = name && isName(name) ? readName(name) : null;
    return named && (!process || hasBeen(named, process)) ? named : null;
  }

  /** The first proof. A terminal that is gone, or empty, still leads to the agent that was last sent to there. */
  async start(): Promise<void> {
    try {
      await this.proveAfresh(await this.server.panes(this.server.pace.tick));
    } catch (error) {
      const { socket, term, process } = this.target;
      if (!isAbsence(error) || process || !term) throw error;
      const sent = journal().findLast((entry) => entry.term === term && entry.socket === socket);
      if (!sent) throw error;
      this.target = { ...this.target, process: sent.process, session: sent.session, name: sent.name };
      this.marker ??= sent.marker;
      if (error instanceof ServerFault) throw error;
      await this.proveAfresh(await this.server.panes(this.server.pace.tick));
    }
  }

  /** Follows the pane list. It asks the server nothing of its own while the agent stays where it was. */
  async follow(): Promise<Proved> {
    const { proved, server } = this;
    const pane =
      proved && (await server.recentPanes()).find(({ terminal_id }) => terminal_id === proved.pane.terminal_id);
    if (proved && pane && !hasExited(proved.process.pid)) {
      proved.pane = pane;
      return proved;
    }
    return this.findAgain(await server.panes(server.pace.tick));
  }

  /** Throws unless the pane that was just read still has our very process in its foreground. */
  async confirm(proved: Proved): Promise<void> {
    const occupant = await this.server.inTurn(() => occupantOf(proved.herdr, proved.pane));
    if (!sameProcess(occupant?.process, proved.process)) {
      throw new Failure(Exit.gone, "no_agent", `${proved.pane.terminal_id} no longer shows the agent`);
    }
  }

  /** Whether the server and the agent still run as they did at the last proof. */
  isUndisturbed(): boolean {
    return this.proved !== null && this.server.life()?.id === this.life && !hasExited(this.proved.process.pid);
  }

  /** Reads again which conversation it is in, and its own word on its turn. */
  refresh(proved: Proved): void {
    if (proved.named && proved.conversation.source !== "agent") proved.named = this.named() ?? proved.named;
    const known = proved.conversation.transcript;
    proved.conversation = conversationOf(proved);
    if (proved.agent.backend === "pi" && !proved.conversation.session) {
      proved.conversation.transcript = known ?? this.piTranscript(proved);
    }
    this.target.session = proved.conversation.session ?? this.target.session;
  }

  /** Notes that the agent was not found, and gives what bears on whether it is gone. */
  lose(absence: Failure): Absent {
    this.proved = null;
    this.absence = absence;
    const faulty = absence instanceof ServerFault || (isHerdrError(absence) && absence.code !== "pane_not_found");
    const server = absence.reason === "server_down" ? "down" : faulty ? "faulty" : "up";
    const process = this.target.process ? liveness(this.target.process) : "ended";
    const state = `${server} ${process}`;
    if (state !== this.absentAs) [this.absentAs, this.absentSince] = [state, performance.now()];
    return {
      server,
      process,
      steadyFor: performance.now() - this.absentSince,
      restartedAgo: this.restartedAgo(),
      resumable: Boolean(this.target.name ?? this.target.session),
    };
  }

  /** A whole round went well, so any later absence starts afresh. */
  settle(): void {
    this.absence = null;
    this.absentAs = "";
  }

  private piTranscript({ process: id }: Proved): string | null {
    const sent = dispatchesTo({ process: id }).at(-1);
    return sent ? piTranscriptOf(sent, environmentOf(id.pid) ?? process.env) : null;
  }

  private restartedAgo(): number | null {
    const life = this.server.life();
    const { process } = this.target;
    if (!life || !process) return null;
    const isOlder = (): boolean => process.boot !== bootId() || startedAt(process) < life.since;
    return (this.life === null ? isOlder() : this.life !== life.id) ? Math.max(0, Date.now() - life.since) : null;
  }

  private async findAgain(panes: Pane[]): Promise<Proved> {
    const { socket, term, pane, process } = this.target;
    if (!process || liveness(process) !== "ended") return this.proveAfresh(panes);
    // After a crash every wait is searching, so they share one survey of the server.
    const heirs = this.restartedAgo() === null ? [] : (await this.server.agents()).filter((one) => this.isHeir(one));
    if (heirs.length === 0) return this.adopt(await prove({ socket, term, pane, process }, panes));
    return this.proveAfresh(panes);
  }

  /** The same conversation; or the same name, unless that was started on other work. */
  private isHeir({ conversation, named, process }: Proved): boolean {
    const { session, name } = this.target;
    if (session && conversation.session === session) return true;
    if (!named || named.name !== name || !hasBeen(named, this.target.process)) return false;
    return !session || !this.marker || dispatchesTo({ process }).some(({ marker }) => marker === this.marker);
  }

  private async proveAfresh(panes: Pane[]): Promise<Proved> {
    const proved = await this.server.inTurn(() => prove(this.target, panes));
    const { process, name } = this.target;
    if (!process || sameProcess(process, proved.process) || this.isHeir(proved)) return this.adopt(proved);
    throw new Failure(Exit.gone, "target_gone", `${name} has ended, and its name has gone to another conversation`);
  }

  private adopt(proved: Proved): Proved {
    const { socket, term, pane, process, session, name } = agentFields(proved);
    this.target = { socket, term, pane, process, session, name };
    this.life = this.server.life()?.id ?? null;
    this.proved = proved;
    return proved;
  }
}
