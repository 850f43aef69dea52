// Where herdr keeps a session, and which one a command means.
import { join } from "node:path";

export const VERSION = "0.8.2";
export const PROTOCOL = 20;

export interface Target {
  /** Absent for the default session. */
  name?: string;
  dir: string;
  socket: string;
}

export function home(): string {
  return process.env.HOME ?? "/";
}

export function configDir(): string {
  return join(process.env.XDG_CONFIG_HOME ?? join(home(), ".config"), "herdr");
}

export function configPath(): string {
  return process.env.HERDR_CONFIG_PATH ?? join(configDir(), "config.toml");
}

export function nameProblem(name: string): string | undefined {
  if (name === "") return "session name cannot be empty";
  if (name.length > 64) return "session name cannot be longer than 64 bytes";
  if (name === "." || name === "..") return "session name cannot be . or ..";
  if (!/^[\w.-]+$/.test(name)) return "session name may only contain ASCII letters, numbers, '.', '_' and '-'";
}

export function named(name = "default"): Target {
  const dir = name === "default" ? configDir() : join(configDir(), "sessions", name);
  return { name: name === "default" ? undefined : name, dir, socket: join(dir, "herdr.sock") };
}

export function target(flag: string | undefined): Target {
  if (flag !== undefined) return named(flag);
  const session = named(process.env.HERDR_SESSION);
  return { ...session, socket: process.env.HERDR_SOCKET_PATH ?? session.socket };
}
