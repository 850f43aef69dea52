import { type Context, DRY_RUN, defineCommand, main } from "@drover/core/cli/command";
import { refusal, usageError } from "@drover/core/cli/failure";
import { log } from "@drover/core/cli/log";
import type { ResultRecord } from "@drover/core/cli/record";
import { findSecret } from "@drover/core/cli/secrets";
import { absolutePath, KIB, tooLarge } from "@drover/core/cli/text";
import { forEachTarget } from "@drover/core/fleet/pipe";
import { ownTerm } from "@drover/core/fleet/place";
import { type Proved, prove } from "@drover/core/fleet/prove";
import { namesTarget, TARGET_FLAGS, type TargetChoice, targetFromFlags } from "@drover/core/fleet/target";
import { findSocket, SERVER_FLAGS } from "@drover/core/herdr/socket";
import { writeAtomic } from "@drover/core/store/files";
import { withLock } from "@drover/core/store/lock";
import { MODES, sheetText, type Values } from "./format";
import { CHARTER, missingPages, scaffold } from "./notebook";
import { assignmentWith, Roll } from "./parties";
import { recordOf, renderAll, renderOne } from "./report";
import { checkSlug, load, loadAll, noAssignment } from "./store";
import { checkFolder, planWrite, type Request, worldOf } from "./write";

const STYLE = { kind: "assignment", masked: true, render: renderOne };
const MAX_TEXT = 16 * KIB;

const WRITE_FLAGS = {
  slug: {
    type: "string",
    value: "SLUG",
    description: "The assignment's name. A new one is named after its repository",
  },
  mode: { type: "enum", options: MODES, description: "power keeps a notebook. A new assignment is light" },
  autopilot: { type: "integer", min: 1, max: 4, description: "From 1, observe, to 4, full. A new assignment has 3" },
  language: { type: "string", description: "For all that the PM says. A new assignment has English" },
  mandate: { type: "string", description: "What the PM is to work toward" },
  repo: { type: "string", value: "DIR", description: "The repository, if not the one that the agent works in" },
  world: { type: "string", value: "DIR", description: "The notebook's folder, if not REPO/.herdr-pm" },
  "your-term": { type: "string", value: "TERM", description: "The PM's terminal, or . for the caller's own" },
  ...TARGET_FLAGS,
  ...DRY_RUN,
} as const;

type WriteFlags = Context<typeof WRITE_FLAGS>["flags"];

function givenValues({ slug, mode, autopilot, language, mandate, repo, world }: WriteFlags): Partial<Values> {
  for (const [flag, text = ""] of Object.entries({ slug, language, mandate, repo, world })) {
    if (Buffer.byteLength(text) > MAX_TEXT) throw tooLarge(`--${flag}`, MAX_TEXT);
    const secret = findSecret(text);
    if (secret) {
      throw refusal("secret_found", `--${flag} holds what looks like ${secret.kind}. Nothing was written`, { secret });
    }
  }
  if (slug !== undefined) checkSlug(slug);
  return {
    ...(mode && { mode }),
    ...(autopilot && { autopilot: String(autopilot) }),
    ...(language?.trim() && { language: language.trim() }),
    ...(mandate?.trim() && { mandate: mandate.trim().replace(/\r\n?/g, "\n") }),
    ...(repo && { repo: checkFolder(absolutePath(repo)) }),
    ...(world && { world: absolutePath(world) }),
  };
}

async function provePm(flags: WriteFlags, socket: string): Promise<Proved | null> {
  const term = flags["your-term"] === "." ? await ownTerm({ socket }) : flags["your-term"];
  return term === undefined ? null : prove(targetFromFlags({ term, socket }));
}

async function carryOut(request: Request, socket: string, dryRun: boolean): Promise<ResultRecord> {
  const roll = new Roll(socket);
  const { before, after } = await planWrite(request, roll);
  const text = sheetText(after.sheet);
  const isChanged = before === null || sheetText(before.sheet) !== text;
  const world = worldOf(after.values);
  const pages = world === null ? {} : missingPages(world, after.values.mandate);
  if (world && request.given.mandate && before?.values.mandate !== after.values.mandate && !(CHARTER in pages)) {
    log.warn(`${world} has a charter, which is kept. The new mandate is in the assignment alone`);
  }
  if (!dryRun) {
    if (world) scaffold(world, pages);
    if (isChanged) writeAtomic(after.path, text);
  }
  const done = before === null ? "created" : isChanged ? "updated" : "unchanged";
  const result = dryRun && isChanged ? "would_write" : done;
  const verb = { created: "Wrote", updated: "Updated", unchanged: "Nothing to change in", would_write: "Would write" };
  const message = `${verb[result]} ${after.path}${world ? `, with its notebook in ${world}` : ""}`;
  const outcome = { result, scaffolded: Object.keys(pages), message, dry_run: dryRun || undefined };
  return { ...(await recordOf(after, roll)), ...outcome };
}

function hasTarget({ flags, operands }: { flags: TargetChoice; operands: string[] }): boolean {
  return operands.length > 0 || namesTarget(flags);
}

const write = defineCommand({
  ...STYLE,
  name: "write",
  summary: "Make an agent's assignment, or bring it up to date",
  synopsis: [
    "pm-assign write (- | --term T | --name N | --session S) [--slug SLUG] [FLAGS]",
    "pm-assign write --slug SLUG [FLAGS]",
  ],
  notes: "Only the fields given are changed, and both agents' terminals are stored anew. No page is overwritten.",
  examples: [
    ["Assign a PM with a notebook", "pm-assign write --name api --mode power --mandate 'Ship the parser'"],
    ["Store the new terminals after a restart", "pm-assign write --slug shop"],
  ],
  flags: WRITE_FLAGS,
  maxOperands: 1,
  async run(context) {
    const { flags, out } = context;
    const given = givenValues(flags);
    const assign = async (managed: Proved | null, socket: string): Promise<ResultRecord> => {
      const request = { slug: flags.slug, managed, pm: await provePm(flags, socket), given };
      if (flags["dry-run"]) return carryOut(request, socket, true);
      return withLock("assignments", () => carryOut(request, socket, false));
    };
    if (hasTarget(context)) {
      return forEachTarget(context, { act: async ({ target }) => assign(await prove(target), target.socket) });
    }
    if (flags.slug === undefined) throw usageError("Name the managed agent with --term, --name or -, or give --slug");
    out.emit(await assign(null, load(flags.slug).values.socket ?? findSocket(flags)));
  },
});

const read = defineCommand({
  ...STYLE,
  name: "read",
  summary: "Print an assignment, and where its agents are now",
  synopsis: ["pm-assign read [--slug SLUG | - | --term T | --name N | --session S]"],
  notes: "A target is the managed agent. With none, it is the assignment of the PM in the caller's own pane.",
  examples: [
    ["In a PM's pane, read its own", "pm-assign read"],
    ["Find the PM of an agent", "pm-assign read --name api --print pm_term"],
  ],
  flags: { slug: { type: "string", value: "SLUG", description: "The assignment's name" }, ...TARGET_FLAGS },
  maxOperands: 1,
  async run(context) {
    const { flags, out } = context;
    if (flags.slug !== undefined) {
      if (hasTarget(context)) throw usageError("Give --slug or an agent, not both");
      return out.emit(await recordOf(load(flags.slug), new Roll(findSocket(flags))));
    }
    const role = hasTarget(context) ? "managed" : "pm";
    const aimed = role === "managed" ? context : { ...context, flags: { ...flags, term: await ownTerm(flags) } };
    await forEachTarget(aimed, {
      async act({ target }) {
        const agent = await prove(target);
        const roll = new Roll(target.socket);
        const found = await assignmentWith(loadAll(), agent, role, roll);
        if (found) return recordOf(found, roll);
        const part = role === "pm" ? "the PM" : "the managed agent";
        throw noAssignment(`${agent.named?.name ?? agent.pane.terminal_id} is not ${part} of any assignment`);
      },
    });
  },
});

const list = defineCommand({
  ...STYLE,
  name: "list",
  summary: "Print every assignment",
  examples: [["Find the PMs that need a nudge", "pm-assign list --stalled --print pm_term"]],
  flags: {
    stalled: { type: "boolean", description: "Only those whose PM sits idle after a mission ended" },
    ...SERVER_FLAGS,
  },
  async run({ flags, given, out }) {
    const socket = findSocket(flags);
    const isChosen = given.has("socket") || given.has("herdr-session");
    const chosen = loadAll().filter(({ values }) => !isChosen || (values.socket ?? socket) === socket);
    const roll = new Roll(socket);
    const records: ResultRecord[] = [];
    for (const one of chosen.sort((a, b) => (a.slug < b.slug ? -1 : 1))) records.push(await recordOf(one, roll));
    out.list(flags.stalled ? records.filter(({ stalled }) => stalled) : records, renderAll);
  },
});

export const command = defineCommand({
  ...STYLE,
  name: "pm-assign",
  summary: "Write and read a PM's assignment, and scaffold its notebook",
  examples: [
    ["Assign a PM to an agent", "pm-assign write --name api --autopilot 2"],
    ["In a PM's pane, read its own assignment", "pm-assign read"],
  ],
  flags: {},
  verbs: { write, read, list },
});

if (import.meta.main) await main(command);
