// The operations on lanes: spawn-exec and lanes.
import { basename, dirname } from "node:path";
import { BACKENDS } from "@drover/core/agents/types";
import { commandLine } from "@drover/core/cli/quote";
import type { Fields } from "@drover/core/cli/record";
import { absolutePath } from "@drover/core/cli/text";
import { herdrAt } from "@drover/core/herdr/client";
import { run } from "@drover/core/proc/run";
import { defineOperation, failed, findPane, invalid, type Operation, pick, rawFailure, TARGET } from "./operation";
import { record, records, toFlags } from "./tool";

const FULL_ACCESS: Record<string, string[]> = {
  claude: ["--full-access"],
  codex: ["--", "-a", "never", "-s", "danger-full-access"],
};

function withRaw(command: string, from: Fields): Fields {
  return failed(from, { raw: rawFailure(command, { code: from.reason, message: from.message }) });
}

/** Empty outside a repository. */
async function mainCheckout(folder: string): Promise<string> {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG)/.test(name)));
  const { stdout } = await run(["git", "-C", folder, "rev-parse", "--path-format=absolute", "--git-common-dir"], {
    env,
  });
  const common = stdout.replace(/\n$/, "");
  return basename(common) === ".git" ? dirname(common) : common;
}

/** The terminal only finds the workspace: a PM may sit in a notebook elsewhere. Its own folder is the last resort. */
async function projectFolder({ socket, workspace, cwd }: Fields): Promise<string> {
  const herdr = herdrAt(String(socket));
  const [workspaces, panes] = await Promise.all([herdr.workspaces(), herdr.panes()]);
  const isCallers = ({ workspace_id }: { workspace_id: string }): boolean => workspace_id === workspace;
  const folder = workspaces.find(isCallers)?.worktree?.checkout_path ?? panes.find(isCallers)?.cwd;
  return folder && (await mainCheckout(folder)) ? folder : String(cwd);
}

function spawnReply(spawned: Fields, name: string, isLane: boolean): Fields {
  if (spawned.result === "already_running") {
    return { ok: false, reason: "name_taken", error: `${name} is running already, in ${spawned.term}` };
  }
  const walled = spawned.reason === "not_logged_in";
  if (!spawned.ok && !walled && spawned.reason !== "agent_blocked") {
    return /^(usage|folder_missing|agent_exited)$/.test(String(spawned.reason))
      ? failed(spawned)
      : withRaw("agent-spawn", spawned);
  }
  const fields = {
    ...pick(spawned, "exec_term=term exec_pane=pane tab_id=tab label"),
    auth_ok: !walled,
    trust_accepted: spawned.trust_accepted === true,
    next: commandLine("pm", "dispatch", "--term", String(spawned.term), "--file", "mission.md"),
    ...(isLane && pick(spawned, "lane_workspace_id=workspace worktree_path=path branch")),
  };
  if (spawned.ok) return { ok: true, ...fields };
  const undone = isLane ? "lane workspace removed" : "tab closed";
  const kept = Array.isArray(spawned.kept) && spawned.kept.length > 0 ? { kept: spawned.kept } : {};
  return failed(spawned, { ...fields, cleanup: walled ? undone : null, ...kept });
}

export const spawnExec: Operation = defineOperation({
  summary: "Start an agent with full access, in a lane or a tab",
  example: "--term TERM --slug parser --branch pm/parser",
  flags: {
    ...TARGET,
    slug: { type: "string", value: "SLUG", description: "The agent is named ex-SLUG" },
    branch: { type: "string", value: "BRANCH", description: "A new worktree and workspace on this branch" },
    cwd: {
      type: "string",
      value: "DIR",
      description: "An existing checkout, in a new tab of the terminal's workspace",
    },
    base: { type: "string", value: "REF", description: "Where the branch starts" },
    reuse: { type: "boolean", description: "Open the branch's existing worktree" },
    backend: { type: "enum", options: BACKENDS, default: "claude", description: "The agent" },
    label: { type: "string", description: "The pane's label, of 5 words at most" },
  },
  required: ["term", "slug"],
  pauses: true,
  async run(flags) {
    const { slug = "", branch, cwd, reuse, backend } = flags;
    if (Boolean(branch) === Boolean(cwd)) return invalid("give exactly one of --branch and --cwd");
    const label = flags.label || `⚒ EX ${slug.toUpperCase()}`;
    if (label.trim().split(/\s+/).length > 5) return invalid("the label has more than 5 words");
    const caller = await findPane(flags);
    if (!caller.ok) return failed(caller);
    const place = cwd
      ? { cwd: absolutePath(cwd), tab: String(caller.term) }
      : { cwd: await projectFolder(caller), branch, reuse, base: reuse ? undefined : flags.base };
    const name = `ex-${slug}`;
    const options = toFlags({ ...place, name, label, backend, trust: true, "require-login": true });
    return spawnReply(await record("agent-spawn", [...options, ...(FULL_ACCESS[backend] ?? [])]), name, !cwd);
  },
});

function toLane(lane: Fields): Fields {
  const open = lane.workspace != null;
  const fields = pick(lane, "branch path lane_workspace_id=workspace exec_term=term agent_status=status label");
  return { ...fields, open, zombie: !(open && lane.term) };
}

export const lanes: Operation = defineOperation({
  summary: "List the lanes of the repository in a terminal's workspace",
  example: "--term TERM",
  flags: {
    ...TARGET,
    "branch-prefix": { type: "string", value: "PREFIX", default: "pm/", description: "Which branches are lanes" },
  },
  required: ["term"],
  async run(flags) {
    const caller = await findPane(flags);
    if (!caller.ok) return failed(caller);
    const folder = await projectFolder(caller);
    const all = await records("lane-reconcile", toFlags({ repo: folder, "branch-prefix": flags["branch-prefix"] }));
    const fault = all.find((lane) => lane.ok === false && lane.repo === undefined);
    if (fault) return withRaw("lane-reconcile", fault);
    const worktrees = all.filter((lane) => lane.path !== null);
    return {
      ok: true,
      workspace_id: caller.workspace,
      // lane-reconcile prints nothing for a repository with no lanes.
      repo_root: all[0]?.repo ?? (await mainCheckout(folder)),
      foreign: worktrees.filter((lane) => lane.foreign).length,
      lanes: worktrees.filter((lane) => !lane.foreign).map(toLane),
    };
  },
});
