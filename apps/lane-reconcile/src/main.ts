import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DRY_RUN, defineCommand, main } from "@drover/core/cli/command";
import { Exit, Failure, usageError } from "@drover/core/cli/failure";
import { nearest } from "@drover/core/cli/flags";
import { absolutePath } from "@drover/core/cli/text";
import { refuseIfPaused } from "@drover/core/fleet/pause";
import { herdrAt } from "@drover/core/herdr/client";
import { chosenSocket, findSocket, SERVER_FLAGS } from "@drover/core/herdr/socket";
import { openRepository } from "./git/repository";
import { type Lane, observe, unlessUnreachable } from "./observe";
import { readLayout } from "./presence";
import { prune, pruningOrder } from "./prune";
import { overlapsOf, recordOf } from "./record";
import { drawLanes } from "./table";

/** The flags that decide which lanes are seen, and how. A suggested prune repeats them. */
const SCOPE_FLAGS = ["repo", "branch-prefix", "base", "socket", "herdr-session"] as const;

function only(branches: string[], lanes: Lane[]): Lane[] {
  const known = lanes.flatMap(({ branch }) => branch ?? []);
  for (const branch of branches.filter((one) => !known.includes(one))) {
    const meant = nearest(branch, known);
    throw new Failure(
      Exit.gone,
      "no_such_lane",
      `There is no lane ${branch}${meant ? `. Did you mean ${meant}?` : ""}`,
    );
  }
  return branches.length > 0 ? lanes.filter(({ branch }) => branches.includes(branch ?? "")) : lanes;
}

export const command = defineCommand({
  name: "lane-reconcile",
  summary: "Join git's worktrees and branches with herdr's workspaces and agents",
  kind: "lane",
  synopsis: ["lane-reconcile [--repo DIR] [--branch B]… [--prune [--dry-run]]"],
  notes:
    "--prune removes a lane only if it has landed, is clean, is not locked, and has no working or blocked agent, " +
    "no draft and no other program in it. Ignored files that exist nowhere else are saved first. It never merges.",
  examples: [
    ["See every lane and its next step", "lane-reconcile"],
    ["Wait for the first lane to finish", "lane-reconcile | pm-await - --any"],
    ["See which lanes a prune would remove", "lane-reconcile --prune --dry-run"],
    ["Remove one lane that has landed", "lane-reconcile --prune --branch pm/parser"],
  ],
  flags: {
    repo: { type: "string", value: "DIR", default: ".", description: "A folder in the repository, or in any lane" },
    branch: { type: "list", value: "BRANCH", description: "Only this lane" },
    "branch-prefix": { type: "string", value: "PREFIX", default: "pm/", description: "The branches that are ours" },
    base: { type: "string", value: "BRANCH", description: "Compare with this, not with what each lane was cut from" },
    prune: { type: "boolean", description: "Remove the lanes that have landed and are not in use" },
    ...DRY_RUN,
    ...SERVER_FLAGS,
  },
  async run({ flags, given, out }) {
    if (flags["dry-run"] && !flags.prune) throw usageError("--dry-run goes with --prune. A listing changes nothing");
    if (flags.prune) refuseIfPaused();
    const herdr = herdrAt(findSocket(flags));
    const repository = await openRepository(absolutePath(flags.repo));
    const scratch = mkdtempSync(join(tmpdir(), "drover-lanes-"));
    try {
      const server = chosenSocket(flags);
      const scope = { repository, herdr, server, scratch, prefix: flags["branch-prefix"], base: flags.base };
      const all = await observe(scope, unlessUnreachable(readLayout(herdr)));
      const lanes = only(flags.branch, all);
      const overlaps = overlapsOf(all);
      const again = SCOPE_FLAGS.flatMap((name) => (given.has(name) ? [`--${name}`, flags[name] ?? ""] : []));
      const records = (lane: Lane): ReturnType<typeof recordOf> => recordOf(lane, overlaps, again);
      if (!flags.prune || lanes.length === 0) return out.list(lanes.map(records), drawLanes);
      for (const lane of pruningOrder(lanes)) {
        out.emit({ ...records(lane), ...(await prune(scope, lane, flags["dry-run"])) });
      }
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  },
});

if (import.meta.main) await main(command);
