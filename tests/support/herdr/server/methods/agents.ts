// agent.*
import { HerdrError, type Json } from "../../wire";
import type { Pane } from "../pane";
import { quote } from "../persist";
import { foregroundProcesses } from "../processes";
import { agentRecord } from "../records";
import { KINDS } from "../rules";
import type { Session } from "../session";
import { type Methods, poll } from "./method";
import { read, sendInput } from "./terminal";

const ENTER_DELAY_MS = 300;
const STALL_MS = 5000;
const AT_REST = ["idle", "done", "blocked"];

const info = (pane: Pane, type = "agent_info"): Json => ({ type, agent: agentRecord(pane) });

function find(session: Session, target: string): Pane {
  const pane = session.panes.find(
    ({ id, aliases, occupant }) => occupant.listed && [id, ...aliases, occupant.name].includes(target),
  );
  if (!pane) throw new HerdrError("agent_not_found", `agent target ${target} not found`);
  return pane;
}

function checkName(session: Session, name: string): void {
  if (!/^[a-z][a-z0-9_-]{0,31}$/.test(name)) {
    const rule =
      "start with a lowercase letter and contain only lowercase letters, digits, '-' or '_' (1-32 characters)";
    throw new HerdrError("invalid_agent_name", `agent name must ${rule}`);
  }
  if (session.panes.some((pane) => pane.occupant.name === name))
    throw new HerdrError("agent_name_taken", `agent name ${name} is already used`);
}

function isFreeShell({ pid, occupant }: Pane): boolean {
  const [only, ...others] = pid ? foregroundProcesses(pid) : [];
  return !occupant.listed && others.length === 0 && only?.pid === pid && /^-?(ba|z|da|fi)?sh$/.test(only?.name ?? "");
}

function start(session: Session, { name, kind, pane_id, args = [], timeout_ms }: Json): Json {
  if (!KINDS.includes(kind))
    throw new HerdrError("unsupported_agent_kind", `unsupported interactive agent kind ${kind}`);
  if (args.some((arg: string) => /[\x00-\x1f\x7f]/.test(arg)))
    throw new HerdrError("invalid_agent_argument", "agent arguments cannot be encoded safely for the target shell");
  checkName(session, name);
  const pane = session.pane(pane_id);
  if (!isFreeShell(pane))
    throw new HerdrError("agent_pane_busy", `agent target pane ${pane_id} is not an available shell`);
  const argv = [kind, ...args];
  pane.occupant.name = name;
  pane.occupant.launchDeadline = Date.now() + (timeout_ms ?? 30_000);
  sendInput(pane, argv.map(quote).join(" "), ["enter"]);
  session.changed();
  return { ...info(pane, "agent_started"), argv };
}

function wait(
  pane: Pane,
  { until, timeout_ms }: Json,
  signal: AbortSignal,
  ready = (): boolean => true,
): Promise<Pane> {
  const wanted = until?.length ? until : AT_REST;
  const look = (): Pane | false => {
    if (pane.closed || !pane.occupant.listed)
      throw new HerdrError("agent_not_running", "agent is no longer running in the target pane");
    return ready() && wanted.includes(pane.occupant.status) && pane;
  };
  return poll(look, { signal, timeoutMs: timeout_ms, what: "agent status" });
}

async function prompt(pane: Pane, { target, text, wait: waiting }: Json, signal: AbortSignal): Promise<Json> {
  const { occupant } = pane;
  const { status, changeSeq } = occupant;
  if (status === "blocked")
    throw new HerdrError("agent_blocked", `agent ${target} is blocked and requires interactive input`);
  if (!occupant.agent || occupant.launchDeadline !== undefined)
    throw new HerdrError("agent_not_ready", `agent ${target} is not an active named agent`);
  if (occupant.foregroundKind() !== occupant.agent)
    throw new HerdrError("agent_not_ready", `agent ${target} is no longer the pane foreground process`);
  pane.send(pane.paste(text));
  setTimeout(() => pane.send("\r"), ENTER_DELAY_MS);
  const stallsAt = Date.now() + STALL_MS;
  const moved = (): boolean => {
    if (status === "working" || occupant.changeSeq !== changeSeq) return true;
    if (Date.now() < stallsAt) return false;
    throw new HerdrError(
      "agent_prompt_stalled",
      `agent prompt produced no observed state change within ${STALL_MS} ms`,
    );
  };
  if (waiting) await wait(pane, waiting, signal, moved);
  return info(pane, "agent_prompted");
}

function explain({ occupant }: Pane): Json {
  const state = occupant.status === "done" ? "idle" : occupant.status;
  const shows = (wanted: string): boolean => occupant.rule !== undefined && state === wanted;
  return {
    agent: occupant.agent,
    state,
    matched_rule: occupant.rule ? { id: occupant.rule, state } : null,
    fallback_reason: occupant.rule ? null : "default_known_agent_idle_fallback",
    evaluated_rules: [],
    manifest_source: "bundled",
    screen_detection_skipped: Boolean(occupant.report),
    visible_blocker: shows("blocked"),
    visible_idle: shows("idle"),
    visible_working: shows("working"),
  };
}

export const agentMethods: Methods = {
  "agent.list": (_, { session }) => ({
    type: "agent_list",
    agents: session.panes.filter((pane) => pane.occupant.listed).map(agentRecord),
  }),
  "agent.get target": ({ target }, { session }) => info(find(session, target)),
  "agent.read target source": (params, { session }) => read(session, find(session, params.target).id, params),
  "agent.explain target": ({ target }, { session }) => ({
    type: "agent_explain",
    explain: explain(find(session, target)),
  }),
  "agent.start name kind pane_id": (params, { session }) => start(session, params),
  "agent.prompt target text": (params, { session, signal }) => prompt(find(session, params.target), params, signal),
  "agent.wait target": async (params, { session, signal }) =>
    info(await wait(find(session, params.target), params, signal)),
  "agent.send_keys target keys": ({ target, keys }, { session }) => {
    const pane = find(session, target);
    if (!pane.occupant.agent || pane.occupant.foregroundKind() !== pane.occupant.agent)
      throw new HerdrError("agent_not_ready", `agent ${target} is not an active named agent`);
    return sendInput(pane, "", keys);
  },
  "agent.rename target": ({ target, name }, { session }) => {
    const pane = find(session, target);
    if (name && name !== pane.occupant.name) checkName(session, name);
    pane.occupant.name = name ?? undefined;
    session.changed();
    return info(pane);
  },
  "agent.focus target": ({ target }, { session }) => {
    session.focus(find(session, target));
    return info(find(session, target));
  },
};
