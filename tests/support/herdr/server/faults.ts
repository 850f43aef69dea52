// Fault injection, driven by the `standin.*` methods. Real herdr has none of this.
import { HerdrError, type Json } from "../wire";
import { type Methods, OK, poll } from "./methods/method";
import { handOff } from "./methods/server";
import type { Pane } from "./pane";
import type { Session } from "./session";

export interface Request {
  id: string;
  method: string;
  params: Json;
}

/** What goes back to the client: a line, or nothing at all before the connection closes. */
export type Answer = Json | string | undefined;

interface Fault {
  method: string;
  action: "hang" | "garble" | "drop" | "override" | "hold";
  /** The request takes effect first. */
  after?: boolean;
  match?: string;
  skip: number;
  times: number;
  reply?: Json;
  patch?: Json;
  text?: string;
  /** For a hold: the request that it caught, and how to let that go. */
  held?: Request;
  release?: (deliver: boolean) => void;
}

const faults: Fault[] = [];
const log: Json[] = [];

function merge(base: any, patch: any): any {
  if (typeof patch !== "object" || patch === null || Array.isArray(patch)) return patch;
  if (Array.isArray(base)) return base.map((item) => merge(item, patch));
  return {
    ...base,
    ...Object.fromEntries(Object.entries(patch).map(([key, value]) => [key, merge(base?.[key], value)])),
  };
}

function catches(fault: Fault, { method, params }: Request): boolean {
  if (fault.times <= 0 || (fault.method !== "*" && !fault.method.split("|").includes(method))) return false;
  return JSON.stringify(params).includes(fault.match ?? "") && fault.skip-- <= 0;
}

export async function withFaults(request: Request, perform: () => Promise<Json>): Promise<Answer> {
  log.push({ ...request, at: Date.now() });
  const fault = faults.filter((each) => catches(each, request))[0];
  if (!fault) return perform();
  fault.times--;
  const reply = fault.after || fault.patch ? await perform() : undefined;
  switch (fault.action) {
    case "hang":
      return new Promise(() => {});
    case "garble":
      return fault.text ?? '{"id":"1","resul\x00\x1b[garbage\n';
    case "drop":
      return undefined;
    case "override":
      return fault.patch
        ? merge(reply, reply?.result ? { result: fault.patch } : {})
        : { id: request.id, ...fault.reply };
    case "hold": {
      const deliver = await new Promise((release) => Object.assign(fault, { held: request, release }));
      return deliver ? (reply ?? perform()) : undefined;
    }
  }
}

function paneOf(session: Session, id: string): Pane {
  return session.panes.find((pane) => pane.terminalId === id) ?? session.pane(id);
}

function faultAt(index: number): Fault {
  const fault = faults[index];
  if (!fault) throw new HerdrError("fault_not_found", `fault ${index} not found`);
  return fault;
}

const control =
  (act: (params: Json, session: Session) => unknown): Methods[string] =>
  (params, { session }) => {
    act(params, session);
    return OK;
  };

export const faultMethods: Methods = {
  "standin.fault method action": (params) => ({
    index:
      faults.push({ ...params, skip: params.skip ?? 0, times: params.times ?? Number.POSITIVE_INFINITY } as Fault) - 1,
  }),
  "standin.reached index": ({ index, timeout_ms }, { signal }) =>
    poll(() => faultAt(index).held, { signal, timeoutMs: timeout_ms, what: `a request to ${faultAt(index).method}` }),
  "standin.release index deliver": control(({ index, deliver }) => {
    faultAt(index).times = 0;
    faultAt(index).release?.(deliver);
  }),
  "standin.requests": () => ({ requests: log }),
  "standin.input pane": ({ pane }, { session }) => ({ input: paneOf(session, pane).input }),
  "standin.eat_enters count": control(({ count, pane }, session) => {
    session.enters = { count, pane: pane && paneOf(session, pane) };
  }),
  "standin.keep_listed pane": control(({ pane }, session) => {
    paneOf(session, pane).occupant.keepListed = true;
  }),
  "standin.force_status pane": control(({ pane, status }, session) => {
    const { occupant } = paneOf(session, pane);
    occupant.forcedStatus = status ?? undefined;
    occupant.changeSeq = ++session.stateChanges;
  }),
  "standin.handoff": control((params, session) => handOff(session, params)),
  "standin.version version": control(({ version }, session) => {
    session.version = version;
  }),
  "standin.clear": control((_, session) => {
    for (const fault of faults) {
      fault.times = 0;
      fault.release?.(true);
    }
    for (const { occupant } of session.panes) Object.assign(occupant, { keepListed: false, forcedStatus: undefined });
    session.enters = { count: 0 };
    session.blind = undefined;
  }),
};
