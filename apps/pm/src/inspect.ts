// The operations that only look: read, tail, diagnose, capabilities, review and resolve.
import { type Fields, isFields } from "@drover/core/cli/record";
import { absolutePath } from "@drover/core/cli/text";
import { defineOperation, failed, isShared, type Operation, pick, rawFailure, TARGET, targetFlags } from "./operation";
import { record, toFlags } from "./tool";

/** The binaries refuse a count past their limit, where the older script got as many as there were. */
function within(count: number, limit: number): number {
  return Math.max(1, Math.min(count, limit));
}

export const read: Operation = defineOperation({
  summary: "Print the end of a pane",
  example: "--term TERM --lines 160",
  flags: {
    ...TARGET,
    lines: { type: "integer", default: "120", description: "How many lines" },
    source: {
      type: "enum",
      options: ["recent-unwrapped", "visible", "recent", "detection"],
      default: "recent-unwrapped",
      description: "What to read",
    },
  },
  required: [],
  async run(flags) {
    const options = toFlags({ lines: within(flags.lines, 1000), source: flags.source });
    const seen = await record("pm-inspect read", [...targetFlags(flags), ...options]);
    if (!seen.ok) return failed(seen, isShared(seen) ? {} : { error: "pane_read_failed", pane_id: seen.pane ?? null });
    // A reply that is only the marker is drawn behind a bullet, which would hide it from `grep -E "$wait_regex"`.
    return String(seen.text).replace(/^[●•⏺](?= [\w:.-]*[_\d][\w:.-]*$)/gm, " ");
  },
});

export const tail: Operation = defineOperation({
  summary: "Give the last turns of an agent's transcript",
  example: "--term TERM --n 4",
  flags: {
    ...TARGET,
    n: { type: "integer", default: "12", description: "How many turns" },
    chars: { type: "integer", default: "800", description: "How many characters of each" },
  },
  required: ["term"],
  async run(flags) {
    const options = toFlags({ n: within(flags.n, 1000), chars: within(flags.chars, 100_000) });
    const seen = await record("pm-inspect tail", [...targetFlags(flags), ...options]);
    if (isShared(seen)) return failed(seen);
    if (seen.ok && seen.path) return { ok: true, ...pick(seen, "path turns"), fallback_newest_jsonl: false };
    return { ok: false, reason: "no_transcript", hint: `${seen.message ?? "It has no transcript yet"}. Use pm read` };
  },
});

function passedThrough(command: string, reply: unknown): Fields {
  if (!isFields(reply)) return rawFailure(command, { message: "no reply" });
  return isFields(reply.error) ? rawFailure(command, reply.error) : { ...reply, _ok: true };
}

function gitFields(git: unknown, repo: string): Fields {
  const { head, log, status, ahead, behind, errors } = isFields(git) ? git : ({} as Fields);
  const causes = isFields(errors) ? errors : {};
  const orFailed = (value: unknown, part: string): unknown =>
    value ?? `<git ${part} failed: ${causes[part] ?? Object.values(causes)[0] ?? `${repo} is no repository`}>`;
  return {
    head: orFailed(head, "head"),
    log_oneline_5: log ?? [orFailed(null, "log")],
    status_sb: status ?? [orFailed(null, "status")],
    ahead_behind_upstream: orFailed(ahead == null ? null : `${behind}\t${ahead}`, "upstream"),
  };
}

export const diagnose: Operation = defineOperation({
  summary: "Give all that herdr and git know of a pane",
  example: "--term TERM --repo .",
  flags: {
    ...TARGET,
    lines: { type: "integer", default: "80", description: "How many lines of the screen" },
    repo: { type: "string", value: "DIR", description: "A checkout to describe too" },
  },
  required: ["term"],
  async run(flags) {
    const { repo } = flags;
    const options = toFlags({ lines: within(flags.lines, 1000), repo });
    const seen = await record("pm-inspect diagnose", [...targetFlags(flags), ...options]);
    if (!seen.ok || !isFields(seen.herdr)) return { ...failed(seen), stage: "resolve" };
    const { resolved, ...replies } = seen.herdr;
    const passed = Object.entries(replies).map(([part, reply]) => [part, passedThrough(part, reply)]);
    const git = repo ? gitFields(seen.git, repo) : undefined;
    return { ok: true, resolved, ...Object.fromEntries(passed), tail: seen.tail, git };
  },
});

export const capabilities: Operation = defineOperation({
  summary: "Say what this herdr and this machine can do",
  example: "",
  flags: {},
  required: [],
  async run() {
    const seen = await record("pm-inspect capabilities", []);
    if (!isFields(seen.server)) return failed(seen);
    const { running, compatible, capabilities: features } = seen.server;
    const ok = running === true && compatible === true;
    return {
      ok,
      ...pick(seen, "client server protocol capabilities env can_offer_codex_review state_root paused"),
      server_capabilities: features ?? null,
      ...(!ok && pick(seen, "reason error=message hint")),
      raw_status: seen.client ? undefined : rawFailure("herdr status --json", { message: "it could not be run" }),
    };
  },
});

export const review: Operation = defineOperation({
  summary: "Have Codex review a checkout",
  example: "--repo . --base main",
  flags: {
    repo: { type: "string", value: "DIR", description: "The checkout" },
    base: { type: "string", value: "REF", description: "Review the changes since this, not the uncommitted ones" },
    adversarial: { type: "boolean", description: "Question the design too" },
    focus: { type: "string", description: "What to look at most" },
    "timeout-secs": { type: "integer", default: "600", max: 86_400, description: "How long it may take" },
  },
  required: ["repo"],
  async run({ repo = "", base, adversarial, focus, "timeout-secs": seconds }) {
    const seen = await record("pm-inspect review", toFlags({ repo, base, adversarial, focus, timeout: `${seconds}s` }));
    const where = { repo: seen.repo ?? absolutePath(repo) };
    if (seen.result === "timeout") return { ok: false, result: "timeout", reason: "timeout", ...where };
    if (seen.reason === "review_failed") {
      const native =
        seen.source === "native" && pick(seen, "source base findings_markdown=stdout_tail raw_chars note=message");
      return failed(seen, { ...where, ...pick(seen, "stderr stdout_tail"), ...native });
    }
    if (!seen.ok) return failed(seen);
    const own = seen.source === "companion" ? "verb job_id correlated_by summary" : "raw_chars";
    const note =
      seen.result === "reviewed"
        ? "Retell these findings as options; fix nothing unasked"
        : "There are no changes to review";
    return {
      ok: true,
      ...where,
      ...pick(seen, `base findings_markdown ${own}`),
      source: seen.source ?? "native",
      note,
    };
  },
});

export const resolve: Operation = defineOperation({
  summary: "Find a terminal's pane (resolve_ids.py)",
  example: "--term TERM",
  flags: TARGET,
  required: ["term"],
  async run(flags) {
    const seen = await record("pm-inspect resolve", targetFlags(flags));
    const { term, session = null } = flags;
    if (!seen.pane) return { found: false, term, session, hint: seen.message, reason: seen.reason };
    const held = seen.listed_session ?? seen.session ?? null;
    return {
      found: true,
      ...pick(seen, "pane_id=pane tab_id=tab workspace_id=workspace terminal_id=term agent_status=status"),
      session_id: held,
      session_match: session ? (seen.session_match ?? held === session) : null,
      resolved_by: seen.term === term ? "terminal_id" : "session_id",
    };
  },
});
