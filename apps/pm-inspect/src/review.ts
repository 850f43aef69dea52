import { type Command, defineCommand } from "@drover/core/cli/command";
import { failure, refusal, toFailure, usageError } from "@drover/core/cli/failure";
import { log } from "@drover/core/cli/log";
import type { Fields, ResultRecord } from "@drover/core/cli/record";
import { findSecret } from "@drover/core/cli/secrets";
import { absolutePath } from "@drover/core/cli/text";
import { type Finding, findingText } from "./findings";
import { checkFolder, git, statusOf } from "./git";
import { byCodex, byCompanion, findCompanion, type Request } from "./reviewers";

async function topOf(folder: string): Promise<string> {
  checkFolder(folder);
  return git(folder, "rev-parse", "--show-toplevel").catch((error) => {
    const { reason, message } = toFailure(error);
    throw reason === "git_failed" ? failure("not_a_repository", `${folder} is not in a checkout (${message})`) : error;
  });
}

/** Codex exits 0 for a base that does not exist, so it is checked here, before any token is spent. */
async function hasChanges({ repo, base }: Request): Promise<boolean> {
  if (base === null) return (await statusOf(repo)).includes("\n");
  const fork = await git(repo, "merge-base", "--end-of-options", base, "HEAD").catch(() => {
    throw failure("bad_base", `${base} names no commit that shares history with HEAD in ${repo}`);
  });
  return (await git(repo, "diff", "--name-only", "--no-ext-diff", fork, "--")) !== "";
}

async function reviewOf(request: Request): Promise<Fields> {
  const script = findCompanion();
  if (script !== null) {
    try {
      return { ...(await byCompanion(request, script)), warnings: [] };
    } catch (error) {
      const { reason, message } = toFailure(error);
      if (reason === "timeout" || Bun.which("codex") === null) throw error;
      const warning = `${message}. Running codex review instead`;
      log.warn(warning);
      return { ...(await byCodex(request)), warnings: [warning] };
    }
  }
  if (Bun.which("codex") !== null) return { ...(await byCodex(request)), warnings: [] };
  throw failure("program_not_found", "There is no codex on PATH", { hint: "npm install -g @openai/codex" });
}

function render(record: ResultRecord): string | undefined {
  return record.ok ? [record.summary, ...(record.findings as Finding[]).map(findingText)].join("\n\n") : undefined;
}

export const review: Command = defineCommand({
  name: "review",
  kind: "review",
  masked: true,
  summary: "Have Codex review a repository's changes, and print the findings",
  synopsis: ["pm-inspect review [--repo DIR] [--base REF] [--adversarial] [--focus TEXT] [--timeout DURATION]"],
  notes: "It spends Codex tokens, and changes no file. It exits 0 whatever the review finds.",
  examples: [
    ["Review a lane before its merge", "pm-inspect review --repo ~/lanes/parser --base main"],
    ["Question the uncommitted work", "pm-inspect review --focus 'retries and timeouts'"],
  ],
  flags: {
    repo: { type: "string", value: "DIR", default: ".", description: "The checkout" },
    base: { type: "string", value: "REF", description: "Review the changes since this, not the uncommitted ones" },
    adversarial: { type: "boolean", description: "Question the design too" },
    focus: { type: "string", description: "What to look at most. Implies --adversarial" },
    timeout: { type: "duration", default: "10m", description: "How long to wait for it" },
  },
  render,
  async run({ flags, out }) {
    const { base = null, focus = null } = flags;
    if (base?.startsWith("-")) throw usageError(`--base takes a branch or a commit, not "${base}"`);
    const secret = findSecret(focus ?? "");
    if (secret) throw refusal("secret_found", `--focus holds what looks like ${secret.kind}`, { secret });

    const repo = await topOf(absolutePath(flags.repo));
    const adversarial = flags.adversarial || focus !== null;
    const request = { repo, base, focus, adversarial, deadline: performance.now() + flags.timeout };
    try {
      if (await hasChanges(request)) {
        return out.emit({ ok: true, result: "reviewed", repo, base, ...(await reviewOf(request)) });
      }
      const summary = base === null ? "There are no uncommitted changes" : `There are no changes since ${base}`;
      const empty = { source: null, summary, findings: [], findings_markdown: "" };
      out.emit({ ok: true, result: "nothing_to_review", repo, base, ...empty });
    } catch (error) {
      out.fail(error, { repo, base });
    }
  },
});
