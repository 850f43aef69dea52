import { claude } from "./claude";
import { codex } from "./codex";
import { hermes } from "./hermes";
import { pi } from "./pi";
import type { Agent, Backend } from "./types";

export const AGENTS: Record<Backend, Agent> = { claude, codex, pi, hermes };

export function agentFor(backend: string): Agent | null {
  return Object.values(AGENTS).find((agent) => agent.backend === backend) ?? null;
}
