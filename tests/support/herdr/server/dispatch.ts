// From a request's line to its answer.
import { HARNESS_ID, HerdrError, type Json } from "../wire";
import { type Answer, faultMethods, type Request, withFaults } from "./faults";
import { agentMethods } from "./methods/agents";
import { eventMethods } from "./methods/events";
import { type Context, invalidRequest, type Method } from "./methods/method";
import { paneMethods } from "./methods/panes";
import { serverMethods } from "./methods/server";
import { terminalMethods } from "./methods/terminal";
import { workspaceMethods } from "./methods/workspaces";
import { worktreeMethods } from "./methods/worktrees";

const GROUPS = [
  serverMethods,
  workspaceMethods,
  paneMethods,
  terminalMethods,
  agentMethods,
  worktreeMethods,
  eventMethods,
  faultMethods,
];

const METHODS = new Map<string, { required: string[]; run: Method }>();
for (const [signature, run] of GROUPS.flatMap((group) => Object.entries(group))) {
  const [name = "", ...required] = signature.split(" ");
  METHODS.set(name, { required, run });
}

const WHOLE_NUMBERS = ["lines", "timeout_ms", "ttl_ms", "seq"];

function parse(line: string): Request {
  let request: Json;
  try {
    request = JSON.parse(line, (_, value) => {
      if (typeof value === "string" && !value.isWellFormed()) throw new Error("unexpected end of hex escape");
      return value;
    });
  } catch (error: any) {
    throw invalidRequest(error.message);
  }
  if (typeof request?.id !== "string") throw invalidRequest("invalid type for `id`, expected a string");
  const method = METHODS.get(request.method);
  if (!method) throw invalidRequest(`unknown variant \`${request.method}\``);
  const { params } = request;
  const missing = params ? method.required.find((field) => (params[field] ?? null) === null) : "params";
  if (missing) throw invalidRequest(`missing field \`${missing}\``);
  const fractional = WHOLE_NUMBERS.find(
    (field) => !(Number.isInteger(params[field] ?? 0) && (params[field] ?? 0) >= 0),
  );
  if (fractional) throw invalidRequest(`invalid type for \`${fractional}\`, expected an unsigned integer`);
  return request as Request;
}

function errorReply(id: string, error: any): Json {
  if (!(error instanceof HerdrError))
    return { id, error: { code: "stand_in_bug", message: String(error?.stack ?? error) } };
  return { id: error.code === "invalid_request" ? "" : id, error: { code: error.code, message: error.message } };
}

export async function dispatch(line: string, context: Omit<Context, "id">): Promise<Answer> {
  let request: Request;
  try {
    request = parse(line);
  } catch (error) {
    return errorReply("", error);
  }
  const { id, method, params } = request;
  const perform = async (): Promise<Json> => {
    try {
      return { id, result: await METHODS.get(method)?.run(params, { ...context, id }) };
    } catch (error) {
      return errorReply(id, error);
    }
  };
  return id === HARNESS_ID ? perform() : withFaults(request, perform);
}
