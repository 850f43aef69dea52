// What `capabilities` looks at. Nothing here changes anything, and no fault stops the rest of the survey.
import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { BACKENDS } from "@drover/core/agents/types";
import { errorMessage, type Failure, toFailure } from "@drover/core/cli/failure";
import { type Fields, isFields, textOrNull } from "@drover/core/cli/record";
import { home, MIB, readTextFile } from "@drover/core/cli/text";
import { isPaused } from "@drover/core/fleet/pause";
import { ownTerm } from "@drover/core/fleet/place";
import { claudeFolder, codexFolder } from "@drover/core/fleet/transcripts";
import { type Herdr, isHerdrError } from "@drover/core/herdr/client";
import { configFolder, type ServerChoice } from "@drover/core/herdr/socket";
import { run } from "@drover/core/proc/run";
import { parseObject } from "@drover/core/store/files";
import { statePath } from "@drover/core/store/paths";

/** Asked with no parameters, each of these either only reads or is turned down for a missing field. */
const PROBES = {
  pane_report_metadata: "pane.report_metadata",
  notification_show: "notification.show",
  worktree: "worktree.list",
  agent_explain: "agent.explain",
  agent_read: "agent.read",
  pane_layout: "pane.layout",
};

const TOOLS = ["pm-dispatch", "pm-await", "pm-status", "pm-assign", "agent-spawn", "lane-reconcile"];

export interface Survey {
  socket: string;
  pong: Fields | null;
  /** Why the server cannot be used. */
  fault: Failure | null;
  features: Record<string, boolean>;
  program: string | null;
  client: Fields | null;
  /** Null outside a pane. */
  paneOk: boolean | null;
  stateRoot: string;
  stateFault: string | null;
  paused: boolean | null;
  missingTools: string[];
  /** For each agent on PATH, what herdr says of its integration. Null where herdr could not be asked. */
  integrations: Record<string, string | null>;
  programs: Record<string, string | null>;
  config: string;
  /** Null if the config cannot be read. */
  toasts: boolean | null;
  codexHome: boolean;
  codexPlugin: boolean | null;
}

async function knows(herdr: Herdr, method: string): Promise<boolean> {
  try {
    await herdr.ask(method);
    return true;
  } catch (error) {
    return isHerdrError(error) && !error.message.includes("unknown variant");
  }
}

async function surveyServer(herdr: Herdr): Promise<Pick<Survey, "pong" | "fault" | "features">> {
  let pong: Fields | null = null;
  let fault: Failure | null = null;
  try {
    pong = await herdr.ask("ping");
    // A server whose main loop hangs still answers a ping.
    await herdr.panes();
  } catch (error) {
    fault = toFailure(error);
  }
  const answers = fault === null || fault.reason === "herdr_too_old";
  const probes = Object.entries(PROBES);
  const found = await Promise.all(
    probes.map(async ([name, method]) => [name, answers && (await knows(herdr, method))]),
  );
  return { pong, fault, features: Object.fromEntries(found) };
}

async function askProgram(program: string | null, socket: string, ...args: string[]): Promise<string> {
  if (program === null) return "";
  const env = { ...process.env, HERDR_SOCKET_PATH: socket };
  return (await run([program, ...args], { env, timeout: 5000, maxBytes: MIB }).catch(() => null))?.stdout ?? "";
}

function surveyState(): Pick<Survey, "stateRoot" | "stateFault" | "paused"> {
  const stateRoot = statePath();
  let nearest = stateRoot;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  let paused: boolean | null = null;
  try {
    if (!statSync(nearest).isDirectory()) throw new Error(`${nearest} is not a folder`);
    paused = isPaused();
    accessSync(nearest, constants.W_OK | constants.X_OK);
    return { stateRoot, stateFault: null, paused };
  } catch (error) {
    return { stateRoot, stateFault: errorMessage(error), paused };
  }
}

function toastsOn(config: string): boolean | null {
  try {
    const { ui } = Bun.TOML.parse(existsSync(config) ? readTextFile(config, MIB) : "") as Fields;
    const toast = isFields(ui) && isFields(ui.toast) ? ui.toast : {};
    return (toast.delivery ?? (toast.enabled === true ? "herdr" : "off")) !== "off";
  } catch {
    return null;
  }
}

function codexPluginOn(): boolean | null {
  try {
    const settings = parseObject(readTextFile(join(claudeFolder(process.env), "settings.json"), MIB));
    const plugins = isFields(settings?.enabledPlugins) ? settings.enabledPlugins : {};
    return settings && Object.entries(plugins).some(([name, on]) => name.startsWith("codex@") && on === true);
  } catch {
    return null;
  }
}

export async function survey(herdr: Herdr, flags: ServerChoice): Promise<Survey> {
  const { socket } = herdr;
  const program = Bun.which("herdr") ?? Bun.which("herdr", { PATH: join(home(), ".local/bin") });
  const [server, status, listing, paneOk] = await Promise.all([
    surveyServer(herdr),
    askProgram(program, socket, "status", "--json"),
    askProgram(program, socket, "integration", "status"),
    process.env.HERDR_PANE_ID ? ownTerm(flags).then(Boolean, () => false) : null,
  ]);
  const client = parseObject(status)?.client;
  const integrationOf = (backend: string): string | null =>
    new RegExp(`^${backend}: ([a-z ]+?) *(?:\\(|$)`, "m").exec(listing)?.[1] ?? null;
  const agents = BACKENDS.filter((backend) => Bun.which(backend) !== null);
  const others = ["git", "python3", "codex", "sessionr", "agent-browser"];
  const config = textOrNull(process.env.HERDR_CONFIG_PATH) ?? join(configFolder(), "config.toml");
  return {
    socket,
    ...server,
    program,
    client: isFields(client) ? client : null,
    paneOk,
    ...surveyState(),
    missingTools: TOOLS.filter((tool) => Bun.which(tool) === null),
    integrations: Object.fromEntries(agents.map((backend) => [backend, integrationOf(backend)])),
    programs: Object.fromEntries(others.map((name) => [name, Bun.which(name)])),
    config,
    toasts: toastsOn(config),
    codexHome: existsSync(codexFolder(process.env)),
    codexPlugin: codexPluginOn(),
  };
}
