// The two ways to a Codex review: the script of Claude Code's Codex plugin, and Codex's own command.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { Exit, Failure, failure } from "@drover/core/cli/failure";
import { type Fields, isFields, textOrNull } from "@drover/core/cli/record";
import { MIB } from "@drover/core/cli/text";
import { NAME_VARIABLE } from "@drover/core/fleet/names";
import { claudeFolder } from "@drover/core/fleet/transcripts";
import { type Ran, run } from "@drover/core/proc/run";
import { parseObject } from "@drover/core/store/files";
import { fromProse, fromVerdict, type Review } from "./findings";
import { environmentForGit } from "./git";
import { lastLines } from "./read";

export interface Request {
  repo: string;
  base: string | null;
  adversarial: boolean;
  focus: string | null;
  /** By `performance.now`. */
  deadline: number;
}

const SCRIPT = "codex-companion.mjs";
const DEEPEST = 6;

function scriptsUnder(folder: string, depth: number): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.name === SCRIPT) return [path];
      const isWorthIt = entry.isDirectory() && depth > 0 && !["node_modules", ".git"].includes(entry.name);
      return isWorthIt ? scriptsUnder(path, depth - 1) : [];
    });
  } catch {
    return [];
  }
}

/** The newest copy of the plugin's script. */
export function findCompanion(): string | null {
  const changed = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const scripts = scriptsUnder(join(claudeFolder(process.env), "plugins"), DEEPEST);
  return scripts.sort((a, b) => changed(b) - changed(a))[0] ?? null;
}

/** With a pane's variables, Codex's hook would report the review as the session of the caller's pane. */
function environment(): Record<string, string | undefined> {
  const isPanes = (name: string): boolean => name.startsWith("HERDR_") || name === NAME_VARIABLE;
  return Object.fromEntries(Object.entries(environmentForGit()).filter(([name]) => !isPanes(name)));
}

async function runBy({ repo, deadline }: Request, argv: string[]): Promise<Ran> {
  const timeout = Math.max(1, deadline - performance.now());
  const ran = await run(argv, { cwd: repo, env: environment(), timeout, maxBytes: 32 * MIB, group: true });
  if (!ran.timedOut) return ran;
  throw new Failure(Exit.timeout, "timeout", "The review did not end within --timeout", { result: "timeout" });
}

const REVIEWERS = { companion: "The Codex plugin", native: "codex review" };

function failed(source: keyof typeof REVIEWERS, { status, stdout, stderr }: Ran): Failure {
  const [errors, output] = [lastLines(stderr, 20), lastLines(stdout, 20)];
  const cause = errors.at(-1) ?? (status === 0 ? "it printed no review" : `exit status ${status}`);
  const evidence = { source, raw_chars: stdout.length, stderr: errors.join("\n"), stdout_tail: output.join("\n") };
  return failure("review_failed", `${REVIEWERS[source]} failed: ${cause}`, evidence);
}

/** The plugin's job with this thread. The latest job is never taken for it: that may be another review. */
async function jobOf(request: Request, script: string, thread: string | null): Promise<string | null> {
  if (thread === null) return null;
  const briefly = { ...request, deadline: performance.now() + 10_000 };
  const ran = await runBy(briefly, ["node", script, "status", "--all", "--json"]).catch(() => null);
  const report = parseObject(ran?.stdout ?? "");
  const jobs = [report?.latestFinished, report?.recent].flat().filter(isFields);
  return textOrNull(jobs.find((job) => job.threadId === thread)?.id);
}

export async function byCompanion(request: Request, script: string): Promise<Review & Fields> {
  const { repo, base, focus } = request;
  const verb = request.adversarial ? "adversarial-review" : "review";
  const target = base === null ? ["--scope", "working-tree"] : ["--base", base];
  const ran = await runBy(request, [
    "node",
    script,
    verb,
    "--wait",
    "--json",
    ...target,
    ...(focus ? ["--", focus] : []),
  ]);
  const payload = parseObject(ran.stdout);
  const prose = isFields(payload?.codex) ? textOrNull(payload.codex.stdout) : null;
  const review = request.adversarial ? fromVerdict(payload?.result, repo) : prose && fromProse(prose, repo);
  if (ran.status !== 0 || !review) throw failed("companion", ran);
  const job = await jobOf(request, script, textOrNull(payload?.threadId));
  return { source: "companion", verb, job_id: job, correlated_by: job && "thread", ...review };
}

/** `codex review` takes a target or a prompt, never both, so a prompt has to name its target in words. */
export function nativeArguments({ base, adversarial, focus }: Request): string[] {
  if (!adversarial) return base === null ? ["--uncommitted"] : ["--base", base];
  const changes =
    base === null
      ? "the uncommitted changes: staged, unstaged and untracked"
      : `the changes since the merge base of HEAD and ${base}`;
  const prompt = `Review ${changes}. Question the design and its assumptions as well as the code.`;
  return [focus ? `${prompt} Focus on this: ${focus}` : prompt];
}

export async function byCodex(request: Request): Promise<Review & Fields> {
  const ran = await runBy(request, ["codex", "review", ...nativeArguments(request)]);
  if (ran.status !== 0 || ran.stdout.trim() === "") throw failed("native", ran);
  return { source: "native", raw_chars: ran.stdout.length, ...fromProse(ran.stdout, request.repo) };
}
