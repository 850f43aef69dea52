import { type Command, defineCommand } from "@drover/core/cli/command";
import { toFailure } from "@drover/core/cli/failure";
import type { Fields, ResultRecord } from "@drover/core/cli/record";
import { indent, paint } from "@drover/core/cli/terminal";
import { absolutePath } from "@drover/core/cli/text";
import { foregroundOf } from "@drover/core/fleet/occupant";
import { forEachTarget } from "@drover/core/fleet/pipe";
import { orOwnPane, type Place } from "@drover/core/fleet/place";
import { TARGET_FLAGS } from "@drover/core/fleet/target";
import { type GitFacts, git, gitFacts } from "./git";
import { paneLines } from "./read";
import { factsText } from "./render";
import { resolveInto } from "./resolve";
import { liveTranscript } from "./transcript";

/** herdr cuts these quotes of the screen anywhere, and a part of a secret has no shape to be known by. */
function withoutPreviews(reply: Fields): Fields {
  return JSON.parse(JSON.stringify(reply, (key, value) => (key === "region_preview" ? undefined : value)));
}

/** herdr's own replies. One that it refuses, as for a pane with no agent, is `{error}`. */
async function repliesOf({ herdr, pane }: Place): Promise<Fields> {
  const ask = (method: string, params: object): Promise<Fields> =>
    herdr.ask(method, params).catch((error) => {
      const { reason, message } = toFailure(error);
      return { error: { code: reason, message } };
    });
  const { pane_id } = pane;
  const [got, agent, explain, layout] = await Promise.all([
    ask("pane.get", { pane_id }),
    ask("agent.get", { target: pane_id }),
    ask("agent.explain", { target: pane_id }),
    ask("pane.layout", { pane_id }),
  ]);
  return { resolved: pane, pane: got, agent, explain: withoutPreviews(explain), layout };
}

/** Of the repository given, or else of the one that the pane works in, if any. */
async function gitOf(given: string | undefined, cwd: unknown): Promise<GitFacts | null> {
  if (given !== undefined) return gitFacts(absolutePath(given));
  const top = typeof cwd === "string" && (await git(cwd, "rev-parse", "--show-toplevel").catch(() => null));
  return top ? gitFacts(top) : null;
}

function render(record: ResultRecord): string | undefined {
  if (!record.ok) return undefined;
  const section = (title: string, lines: string[]): string => `${paint("bold", title)}\n${indent(lines.join("\n"))}`;
  const repo = record.git as GitFacts | null;
  const status = repo?.status ?? [String(repo?.errors.status)];
  return [
    factsText(record),
    record.absence,
    repo && section(`Git in ${repo.repo}`, [...status, ...(repo.log ?? [])]),
    section("Screen", record.tail as string[]),
  ]
    .filter(Boolean)
    .join("\n\n");
}

export const diagnose: Command = defineCommand({
  name: "diagnose",
  kind: "agent",
  masked: true,
  summary: "Gather all that is known of one pane: state, context use, screen and git",
  synopsis: ["pm-inspect diagnose [- | --term T | --name N] [--session S] [--lines N] [--repo DIR]"],
  examples: [
    ["Check an agent's work against git", "pm-inspect diagnose --name api"],
    ["See how full its context is", "pm-inspect diagnose --name api --print context.percent"],
  ],
  flags: {
    lines: { type: "integer", min: 1, default: "80", description: "How many lines of the screen at most" },
    repo: { type: "string", value: "DIR", description: "The repository, if not the one that the pane works in" },
    ...TARGET_FLAGS,
  },
  maxOperands: 1,
  render,
  async run(context) {
    const { lines, repo } = context.flags;
    await forEachTarget(await orOwnPane(context), {
      async act(job) {
        const place = await resolveInto(job);
        const [herdr, tail, info, git] = await Promise.all([
          repliesOf(place),
          paneLines(place, "recent-unwrapped", lines),
          foregroundOf(place.herdr, place.pane),
          gitOf(repo, job.fields.cwd),
        ]);
        // Arguments are left out: a secret there has no shape to be known by.
        const foreground = info.foreground_processes.map(({ pid, name }) => ({ pid, name }));
        const transcript = place.agent && liveTranscript(place.agent);
        return { ok: true, absence: place.absence?.message ?? null, transcript, foreground, git, tail, herdr };
      },
    });
  },
});
