// The doctor's verdicts. Each fault comes with its fix.
import { basename, dirname } from "node:path";
import { commandLine } from "@drover/core/cli/quote";
import type { Survey } from "./survey";

export interface Check {
  check: string;
  /** `fail`: a PM cannot work. `warn`: some part is lost. */
  level: "ok" | "warn" | "fail";
  message: string;
  fix: string | null;
}

type Verdict = Omit<Check, "check">;

const fine = (message: string): Verdict => ({ level: "ok", message, fix: null });
const warn = (message: string, fix: string): Verdict => ({ level: "warn", message, fix });
const fail = (message: string, fix: string): Verdict => ({ level: "fail", message, fix });

const LEAVE_SANDBOX = "Inside Codex's sandbox, start the agent again with full access (agent-spawn --full-access)";

function server({ fault, socket, pong }: Survey): Verdict {
  if (fault === null) return fine(`herdr ${pong?.version} answers at ${socket}`);
  const isNamed = basename(dirname(dirname(socket))) === "sessions";
  const start = commandLine("herdr", "--session", isNamed ? basename(dirname(socket)) : "default");
  const fixes: Record<string, string> = {
    server_down: `Start it: ${start}`,
    herdr_too_old: "Run herdr update, and restart the server",
    socket_denied: `${LEAVE_SANDBOX}. Otherwise, run as the server's user`,
  };
  return fail(fault.message, fixes[fault.reason] ?? `Stop the server, and start it again: ${start}`);
}

function features({ fault, features: found }: Survey): Verdict | null {
  if (fault !== null) return null;
  const missing = Object.keys(found).filter((name) => !found[name]);
  if (missing.length === 0) return fine("The server has every method that a PM uses");
  return warn(`The server lacks ${missing.join(", ")}`, "Run herdr update, and restart the server");
}

function client({ program, client: own, pong }: Survey): Verdict {
  if (program === null) return warn("There is no herdr on PATH or in ~/.local/bin", "Add its folder to PATH");
  if (own === null) return warn(`${program} status gave no answer`, "Install herdr again");
  if (pong === null || pong.version === own.version) return fine(`${program} is ${own.version}`);
  return warn(`${program} is ${own.version}, but the server is ${pong.version}`, "Restart the server");
}

function pane({ paneOk, fault }: Survey): Verdict | null {
  if (paneOk === null) return warn("This is not a herdr pane", "Run a PM inside herdr. Elsewhere, always give --term");
  if (fault !== null) return null;
  if (paneOk) return fine("The caller's pane is known");
  return warn("HERDR_PANE_ID names no pane of this server", "Give --term, from pm-inspect list");
}

function state({ stateRoot, stateFault }: Survey): Verdict {
  if (stateFault === null) return fine(`${stateRoot} can be written`);
  const fix = `Make it a folder of yours, or set XDG_STATE_HOME. ${LEAVE_SANDBOX}`;
  return fail(`${stateRoot} cannot be written (${stateFault})`, fix);
}

function pause({ paused }: Survey): Verdict | null {
  return paused ? warn("The fleet is paused, so nothing is sent", "When the human says so: pm-status unpause") : null;
}

function tools({ missingTools }: Survey): Verdict {
  if (missingTools.length === 0) return fine("Drover's other binaries are on PATH");
  return warn(`Not on PATH: ${missingTools.join(", ")}`, "Install all of Drover, and add its folder to PATH");
}

function git({ programs }: Survey): Verdict {
  return programs.git ? fine("git is on PATH") : warn("There is no git, so no lanes and no review", "Install git");
}

function agents({ integrations }: Survey): Verdict {
  const found = Object.keys(integrations);
  if (found.length > 0) return fine(`On PATH: ${found.join(", ")}`);
  return warn("None of claude, codex, pi and hermes is on PATH", "npm install -g @anthropic-ai/claude-code");
}

function integration({ integrations, programs }: Survey, backend: string): Verdict {
  const found = integrations[backend];
  if (!found) return warn(`herdr did not say whether it knows ${backend}'s sessions`, "herdr integration status");
  if (found !== "current") {
    const message = `herdr's integration for ${backend} is ${found}, so herdr may not know its sessions`;
    return warn(message, `herdr integration install ${backend}`);
  }
  if (!programs.python3 && (backend === "claude" || backend === "codex")) {
    return warn(`herdr's hook for ${backend} needs python3, which is not on PATH`, "Install python3");
  }
  return fine(`herdr's integration for ${backend} is current`);
}

function toasts({ toasts: on, config }: Survey): Verdict {
  if (on === null) return warn(`${config} cannot be read`, "herdr config check");
  if (on) return fine("Toasts are on");
  const fix = `In ${config}, set delivery = "herdr" under [ui.toast], then reload herdr's config`;
  return warn("Toasts are off, so pm-status notify shows nothing", fix);
}

export function canOfferReview({ codexHome, codexPlugin, programs }: Survey): boolean {
  return codexHome && (Boolean(programs.codex) || codexPlugin === true);
}

function review(survey: Survey): Verdict {
  if (canOfferReview(survey)) return fine("A Codex review can be offered");
  if (survey.programs.codex) return warn("Codex has never been set up, so it cannot review", "codex login");
  return warn("Codex is not installed, so it cannot review", "npm install -g @openai/codex && codex login");
}

export function checksOf(survey: Survey): Check[] {
  const rules = { server, features, client, pane, state, pause, tools, git, agents, toasts, review };
  const verdicts = [
    ...Object.entries(rules).map(([name, rule]) => [name, rule(survey)] as const),
    ...Object.keys(survey.integrations).map((name) => [`${name}_integration`, integration(survey, name)] as const),
  ];
  return verdicts.flatMap(([check, verdict]) => (verdict ? [{ check, ...verdict }] : []));
}
