// `herdr session`, `herdr status` and `herdr server stop`.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { configDir, named, nameProblem, PROTOCOL, type Target, VERSION } from "../paths";
import { exchange, isListening, type Json } from "../wire";
import { attach } from "./client";
import { failure, usageError } from "./usage";

const STOP_MS = 15_000;

async function describe({ name, dir, socket }: Target): Promise<Json> {
  const running = await isListening(socket);
  return { default: !name, name: name ?? "default", running, session_dir: dir, socket_path: socket };
}

async function list(json: boolean): Promise<number> {
  const folder = join(configDir(), "sessions");
  const names = ["default", ...(existsSync(folder) ? readdirSync(folder).sort() : [])];
  const sessions = await Promise.all(names.map((name) => describe(named(name))));
  const row = (name: string, state: string, dir: string, socket: string): string =>
    `${name.padEnd(20)} ${state.padEnd(8)} ${dir.padEnd(48)} ${socket}`;
  const rows = sessions.map((s) => row(s.name, s.running ? "running" : "stopped", s.session_dir, s.socket_path));
  console.log(json ? JSON.stringify({ sessions }) : [row("name", "status", "directory", "socket"), ...rows].join("\n"));
  return 0;
}

export async function stop({ name = "default", socket }: Target): Promise<number> {
  if (!(await isListening(socket))) {
    const cause = existsSync(socket) ? "Connection refused (os error 111)" : "No such file or directory (os error 2)";
    return failure("session_stop_failed", `session ${name} is not running or cannot be reached at ${socket}: ${cause}`);
  }
  const deadline = Date.now() + STOP_MS;
  const request = { id: "cli:session:stop", method: "server.stop", params: {} };
  const reply = await exchange(socket, request, STOP_MS).catch((): Json => ({}));
  if (reply.error) return failure("session_stop_failed", reply.error.message);
  while (await isListening(socket)) {
    if (Date.now() > deadline) return failure("session_stop_failed", `session ${name} did not stop`);
    await Bun.sleep(10);
  }
  return 0;
}

async function remove({ name, dir, socket }: Target): Promise<number> {
  if (!name) return failure("session_delete_failed", "deleting the default session is not supported");
  if (await isListening(socket))
    return failure("session_delete_failed", `session ${name} is running; stop it before deleting`);
  rmSync(dir, { recursive: true, force: true });
  return 0;
}

export async function session(verb: string | undefined, args: string[]): Promise<number> {
  const json = args.includes("--json");
  if (verb === "list") return list(json);
  const name = args.find((arg) => arg !== "--json");
  if (name === undefined || !["stop", "delete", "attach"].includes(verb ?? ""))
    return usageError("usage: herdr session list | attach NAME | stop NAME | delete NAME");
  const problem = nameProblem(name);
  if (problem) return failure("invalid_session_name", problem);
  const where = named(name);
  if (verb === "attach") return attach(where);

  const exit = await (verb === "stop" ? stop(where) : remove(where));
  if (exit !== 0) return exit;
  const done = verb === "stop" ? "stopped" : "deleted";
  const after = await describe(where);
  const reply = verb === "stop" ? { session: after, stopped: true } : { deleted: true, session: after };
  console.log(json ? JSON.stringify(reply) : `${done} session ${name}`);
  return 0;
}

export async function status({ name, socket }: Target, args: string[]): Promise<number> {
  const reply = await exchange(socket, { id: "cli:status", method: "ping", params: {} }).catch((): Json => ({}));
  const pong = reply.result;
  const server = {
    status: pong ? "running" : "not_running",
    running: Boolean(pong),
    version: pong?.version ?? null,
    protocol: pong?.protocol ?? null,
    capabilities: pong?.capabilities ?? null,
    compatible: pong ? pong.protocol === PROTOCOL : null,
    socket,
    session: name ?? null,
    restart_needed: Boolean(pong) && pong.version !== VERSION,
  };
  const client = { version: VERSION, channel: "stable", protocol: PROTOCOL, binary: process.execPath };
  const all = {
    client: { ...client, session: name ?? null },
    server,
    update: { restart_needed: server.restart_needed },
  };
  const shown = args.includes("server") ? server : args.includes("client") ? all.client : all;
  console.log(args.includes("--json") ? JSON.stringify(shown) : `status: ${server.status.replace("_", " ")}`);
  return 0;
}
