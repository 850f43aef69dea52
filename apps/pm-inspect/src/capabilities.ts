import { type Command, defineCommand } from "@drover/core/cli/command";
import { failure } from "@drover/core/cli/failure";
import type { Fields, ResultRecord } from "@drover/core/cli/record";
import { paint, table } from "@drover/core/cli/terminal";
import { herdrAt, isSupported } from "@drover/core/herdr/client";
import { findSocket, SERVER_FLAGS } from "@drover/core/herdr/socket";
import { type Check, canOfferReview, checksOf } from "./checks";
import { type Survey, survey } from "./survey";

const COLOURS = { ok: "green", warn: "yellow", fail: "red" } as const;

function serverFields({ socket, pong, fault }: Survey): Fields {
  const isDown = fault?.reason === "server_down" && pong === null;
  return {
    status: pong ? "running" : isDown ? "not_running" : "unknown",
    running: pong ? true : isDown ? false : null,
    version: pong?.version ?? null,
    protocol: pong?.protocol ?? null,
    capabilities: pong?.capabilities ?? null,
    compatible: pong && isSupported(String(pong.version)),
    socket,
  };
}

function fieldsOf(found: Survey): Fields {
  const { pong, programs } = found;
  // herdr's agent methods took a terminal id up to 0.7.4.
  const takesTerminals = pong !== null && /^0\.([0-6]\.|7\.[0-4]\b)/.test(String(pong.version));
  return {
    server: serverFields(found),
    client: found.client,
    protocol: pong?.protocol ?? found.client?.protocol ?? null,
    capabilities: { ...found.features, agent_wait_terminal_target: takesTerminals },
    env: {
      herdr_env: process.env.HERDR_ENV ?? null,
      herdr_pane_id: process.env.HERDR_PANE_ID ?? null,
      socket_path: process.env.HERDR_SOCKET_PATH ?? null,
      self_pane_ok: found.paneOk,
      herdr: found.program,
      sessionr: programs.sessionr,
      agent_browser: programs["agent-browser"],
      codex_cli: programs.codex,
      codex_home: found.codexHome,
      codex_plugin_enabled: found.codexPlugin,
    },
    can_offer_codex_review: canOfferReview(found),
    state_root: found.stateRoot,
    paused: found.paused,
  };
}

function render({ checks }: ResultRecord): string | undefined {
  if (!Array.isArray(checks)) return undefined;
  const rows = checks.flatMap(({ level, message, fix }: Check) => [
    [paint(COLOURS[level], level), message],
    ...(fix ? [["", `${paint("dim", "fix:")} ${fix}`]] : []),
  ]);
  return table(rows);
}

export const capabilities: Command = defineCommand({
  name: "capabilities",
  kind: "capabilities",
  masked: true,
  summary: "Check herdr and this machine, and name the fix for each fault",
  notes: "It exits 1 if a PM cannot work here. A warning leaves the status at 0.",
  examples: [
    ["Check a new machine", "pm-inspect capabilities"],
    ["Ask whether Codex can review", "pm-inspect capabilities --print can_offer_codex_review"],
  ],
  flags: SERVER_FLAGS,
  render,
  async run({ flags, out }) {
    const found = await survey(herdrAt(findSocket(flags)), flags);
    const checks = checksOf(found);
    const fields = { ...fieldsOf(found), checks };
    const broken = checks.find(({ level }) => level === "fail");
    if (!broken) return out.emit({ ok: true, ...fields });
    out.fail(failure(found.fault?.reason ?? "state_unwritable", broken.message), fields);
  },
});
