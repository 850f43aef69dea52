// The verbs that are one request each, such as `herdr pane list`.
import { parseArgs } from "node:util";
import type { Target } from "../paths";
import { exchange, isListening, type Json } from "../wire";
import { failure, usageError } from "./usage";

const OPTIONS = {
  ...Object.fromEntries(
    "cwd label workspace pane direction ratio source lines format match regex timeout kind body sound"
      .split(" ")
      .map((name) => [name, { type: "string" as const }]),
  ),
  ...Object.fromEntries(
    ["focus", "no-focus", "ansi", "wait", "json", "current"].map((name) => [name, { type: "boolean" as const }]),
  ),
  env: { type: "string", multiple: true },
  until: { type: "string", multiple: true },
} as const;

const number = (text?: string): number | undefined => (text === undefined ? undefined : Number(text));
const paneOf = (flags: Json): string | undefined => (flags.current ? process.env.HERDR_PANE_ID : flags.pane);
const waiting = (flags: Json): Json => ({ until: flags.until, timeout_ms: number(flags.timeout) });
const creating = ({ cwd, label, focus, env = [] }: Json): Json => ({
  cwd,
  label,
  focus,
  env: Object.fromEntries(env.map((pair: string) => pair.split(/=(.*)/s).slice(0, 2))),
});
const reading = (flags: Json): Json => ({
  source: (flags.source ?? "recent").replace("-", "_"),
  lines: number(flags.lines),
  format: flags.ansi ? "ansi" : flags.format,
});

const VERBS: Record<string, (words: string[], flags: Json) => [method: string, params: Json]> = {
  "api snapshot": () => ["session.snapshot", {}],
  "server reload-config": () => ["server.reload_config", {}],
  "server live-handoff": () => ["server.live_handoff", {}],
  "notification show": ([title], { body, sound }) => ["notification.show", { title, body, sound }],
  "workspace list": () => ["workspace.list", {}],
  "workspace create": (_, flags) => ["workspace.create", creating(flags)],
  "workspace get": ([workspace_id]) => ["workspace.get", { workspace_id }],
  "workspace close": ([workspace_id]) => ["workspace.close", { workspace_id }],
  "tab list": (_, flags) => ["tab.list", { workspace_id: flags.workspace }],
  "tab create": (_, flags) => ["tab.create", { workspace_id: flags.workspace, ...creating(flags) }],
  "pane list": (_, flags) => ["pane.list", { workspace_id: flags.workspace }],
  "pane current": () => ["pane.current", { caller_pane_id: process.env.HERDR_PANE_ID }],
  "pane get": ([pane_id]) => ["pane.get", { pane_id }],
  "pane close": ([pane_id]) => ["pane.close", { pane_id }],
  "pane rename": ([pane_id, ...label]) => ["pane.rename", { pane_id, label: label.join(" ") }],
  "pane process-info": (_, flags) => ["pane.process_info", { pane_id: paneOf(flags) }],
  "pane split": ([id], flags) => [
    "pane.split",
    { target_pane_id: id ?? paneOf(flags), direction: flags.direction, ratio: number(flags.ratio), ...creating(flags) },
  ],
  "pane read": ([pane_id], flags) => ["pane.read", { pane_id, ...reading(flags) }],
  "pane run": ([pane_id, ...text]) => ["pane.send_input", { pane_id, text: text.join(" "), keys: ["enter"] }],
  "pane send-text": ([pane_id, ...text]) => ["pane.send_text", { pane_id, text: text.join(" ") }],
  "pane send-keys": ([pane_id, ...keys]) => ["pane.send_keys", { pane_id, keys }],
  "pane wait-output": ([pane_id], flags) => {
    const match = { type: flags.regex ? "regex" : "substring", value: flags.regex ?? flags.match };
    return ["pane.wait_for_output", { pane_id, match, ...reading(flags), timeout_ms: number(flags.timeout) }];
  },
  "agent list": () => ["agent.list", {}],
  "agent get": ([target]) => ["agent.get", { target }],
  "agent explain": ([target]) => ["agent.explain", { target }],
  "agent read": ([target], flags) => ["agent.read", { target, ...reading(flags) }],
  "agent send-keys": ([target, ...keys]) => ["agent.send_keys", { target, keys }],
  "agent wait": ([target], flags) => ["agent.wait", { target, ...waiting(flags) }],
  "agent prompt": ([target, text], flags) => ["agent.prompt", { target, text, wait: flags.wait && waiting(flags) }],
  "agent start": ([name, ...args], { kind, pane }) => ["agent.start", { name, kind, pane_id: pane, args }],
};

const DAY_MS = 86_400_000;

export async function runApiVerb({ name, socket }: Target, verb: string, args: string[]): Promise<number> {
  const build = VERBS[verb];
  if (!build) return usageError(`the stand-in has no command '${verb}'`);
  const takesText = ["pane run", "pane send-text"].includes(verb);
  let method: string;
  let params: Json;
  try {
    const parsed = parseArgs({ args: takesText ? ["--", ...args] : args, options: OPTIONS, allowPositionals: true });
    [method, params] = build(parsed.positionals, parsed.values);
  } catch (error: any) {
    return usageError(error.message);
  }
  const id = `cli:${verb.replace(" ", ":")}`;
  if (!(await isListening(socket))) {
    const start = name && socket.includes(`/${name}/`) ? `herdr session attach ${name}` : "herdr";
    const message = `no herdr server is running at ${socket}; run \`${start}\` to start or attach it`;
    return failure("server_not_running", message, id);
  }
  let reply = await exchange(socket, { id, method, params }, DAY_MS);
  if (method === "agent.start" && reply.result) {
    const settled = await exchange(socket, { id, method: "agent.wait", params: { target: params.name } }, DAY_MS);
    reply = settled.error ? settled : { id, result: { ...reply.result, agent: settled.result.agent } };
  }
  if (reply.error) return failure(reply.error.code, reply.error.message, id);
  if (reply.result.type === "pane_read") await Bun.write(Bun.stdout, reply.result.read.text);
  else if (!method.startsWith("pane.send_")) console.log(JSON.stringify(reply));
  return 0;
}
