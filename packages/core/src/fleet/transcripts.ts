// Where each agent keeps its conversations on disk.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { Backend } from "../agents/types";
import { home } from "../cli/text";
import { listFolder } from "../store/files";
import type { NamedAgent } from "./names";

export type Environment = Record<string, string | undefined>;

export function claudeFolder(env: Environment): string {
  return env.CLAUDE_CONFIG_DIR || join(env.HOME || home(), ".claude");
}

export function codexFolder(env: Environment): string {
  return env.CODEX_HOME || join(env.HOME || home(), ".codex");
}

function entries(folder: string): string[] {
  try {
    return listFolder(folder);
  } catch {
    return [];
  }
}

/** The id in the name of one of Codex's rollout files. */
export function rolloutId(path: string): string | null {
  return /^rollout-.*-([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.jsonl$/.exec(basename(path))?.[1] ?? null;
}

function claudeTranscript(session: string, cwd: string | null, env: Environment): string | null {
  const projects = join(claudeFolder(env), "projects");
  const expected = cwd === null ? null : join(projects, cwd.replace(/[^A-Za-z0-9]/g, "-"), `${session}.jsonl`);
  if (expected && existsSync(expected)) return expected;
  // The folder's name is cut when long, and stays that of the first folder when the agent moves.
  const candidates = entries(projects).map((project) => join(projects, project, `${session}.jsonl`));
  return candidates.find((path) => existsSync(path)) ?? null;
}

function codexTranscript(session: string, folder: string, depth: number): string | null {
  for (const entry of entries(folder).reverse()) {
    const path = join(folder, entry);
    const found = depth > 0 ? codexTranscript(session, path, depth - 1) : rolloutId(entry) === session && path;
    if (found) return found;
  }
  return null;
}

/** The transcript of exactly this session, or null if there is none yet. `env` is the agent's environment. */
export function findTranscript(
  backend: Backend,
  session: string,
  cwd: string | null,
  env: Environment = process.env,
): string | null {
  if (backend === "pi") return session.startsWith("/") && existsSync(session) ? session : null;
  if (session.includes("/")) return null;
  if (backend === "claude") return claudeTranscript(session, cwd, env);
  return backend === "codex" ? codexTranscript(session, join(codexFolder(env), "sessions"), 3) : null;
}

/** The same, in the folder and with the variables that the agent was started with, where it has a name. */
export function findNamedTranscript(backend: Backend, session: string, named?: NamedAgent | null): string | null {
  return findTranscript(backend, session, named?.cwd ?? null, { ...process.env, ...named?.env });
}
