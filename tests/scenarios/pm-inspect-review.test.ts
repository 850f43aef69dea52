import { expect, test } from "bun:test";
import { existsSync, rmSync, utimesSync } from "node:fs";
import { type Env, until, type World, world } from "../support/world";

const REPO = "my café";

async function changed(w: World) {
  const repo = await w.repo(REPO);
  await repo.git("checkout", "-qb", "pm/parser");
  await repo.commit({ "notes.md": "a\nb\n" });
  return repo;
}

const review = (w: World, args: string[], env?: Env) =>
  w.run(["pm-inspect", "review", "--repo", REPO, ...args], { env });

function program(w: World, name: string, script: string) {
  rmSync(`${w.bin}/${name}`, { force: true });
  w.write(`${w.bin}/${name}`, `#!/bin/sh\n${script}\n`, 0o755);
}

/** Answers as version 1.0.5 of the plugin's script does, and notes its arguments. */
function plugin(w: World, version: string, body = "") {
  const script = `import { writeFileSync } from "node:fs";
    const args = process.argv.slice(2);
    ${body}
    const finding = { severity: "critical", title: "Racy", body: "B", file: "notes.md", line_start: 1, line_end: 2 };
    const prose = "Version ${version}.\\n\\nReview comment:\\n\\n- [P2] Slow — " + process.cwd() + "/notes.md:2-2\\n  Why.";
    if (args[0] !== "status") writeFileSync(process.env.HOME + "/args.json", JSON.stringify(args));
    console.log(JSON.stringify({
      status: { latestFinished: { id: "theirs", threadId: "t2" }, recent: [{ id: "ours", threadId: "t1" }] },
      review: { threadId: "t1", codex: { status: 0, stdout: prose } },
      "adversarial-review": { threadId: "t9", result: { summary: "Rethink.", findings: [finding] } },
    }[args[0]], null, 2));`;
  return w.write(`.claude/plugins/cache/openai-codex/codex/${version}/scripts/codex-companion.mjs`, script);
}

test.concurrent("Codex's review comes back as findings", async () => {
  await using w = await world({ server: false });
  const repo = await changed(w);
  const first = { priority: 1, title: "Handle the empty list", file: "notes.md", line_start: 1, line_end: 2 };
  expect(await review(w, ["--base", "main"])).toMatchObject({
    status: 0,
    record: { kind: "review", source: "native", repo: repo.path, base: "main", findings: [first, { priority: 3 }] },
  });
  expect((await review(w, ["--base", "main", "--focus", "locks"])).record.findings).toHaveLength(2);
  expect((await review(w, ["--base", "main"], { SCRIPTED_REVIEW: '{"findings":[]}' })).record).toMatchObject({
    result: "reviewed",
    findings: [],
  });
  expect(await review(w, ["--base", "main"], { SCRIPTED_REVIEW: "fail" })).toMatchObject({
    status: 1,
    record: { reason: "review_failed", message: expect.stringContaining("scripted failure") },
  });

  await repo.git("config", "status.showUntrackedFiles", "no");
  w.write(`${REPO}/new.txt`, "x");
  expect((await review(w, [])).record).toMatchObject({ result: "reviewed", base: null });
});

test.concurrent("no token is spent on a bad request or on no changes", async () => {
  await using w = await world({ server: false });
  await changed(w);
  program(w, "codex", 'touch "$HOME/ran"');
  expect((await review(w, [])).record).toMatchObject({ ok: true, result: "nothing_to_review" });
  expect((await review(w, ["--base", "HEAD"])).record.result).toBe("nothing_to_review");
  expect((await review(w, ["--base", "mian"])).record.reason).toBe("bad_base");
  expect((await review(w, ["--base", "--help"])).status).toBe(2);
  expect((await review(w, ["--base", "main", "--focus", `ghp_${"a1".repeat(18)}`])).status).toBe(3);
  expect((await w.run(["pm-inspect", "review", "--repo", "nowhere"])).record.reason).toBe("folder_missing");
  expect((await w.run(["pm-inspect", "review"])).record.reason).toBe("not_a_repository");
  expect(existsSync(w.path("ran"))).toBe(false);

  expect((await review(w, ["--base", "main"])).record.message).toContain("printed no review");
  rmSync(`${w.bin}/codex`);
  expect((await review(w, ["--base", "main"])).record.reason).toBe("program_not_found");
});

test.concurrent("S5: the reviewer gets none of the pane's variables, and a slow one ends with its children", async () => {
  await using w = await world({ server: false });
  await changed(w);
  program(w, "codex", "echo \"Saw: $(env | grep -E '^(HERDR_|DROVER_AGENT)')\"");
  const pane = { HERDR_ENV: "1", HERDR_PANE_ID: "w1:p1", HERDR_SOCKET_PATH: w.socket, DROVER_AGENT_NAME: "pm" };
  expect((await review(w, ["--base", "main"], pane)).record.summary).toBe("Saw:");

  program(w, "codex", "sleep 600 & wait");
  expect(await review(w, ["--base", "main", "--timeout", "1s"])).toMatchObject({
    status: 124,
    record: { result: "timeout", base: "main" },
  });
  await until(() => w.processes().length === 0, "the reviewer to end");
});

test.concurrent("the newest Codex plugin reviews, and Codex itself when that fails", async () => {
  await using w = await world({ server: false });
  await changed(w);
  utimesSync(plugin(w, "1.0.9"), 1, 1);
  plugin(w, "1.0.5");
  expect((await review(w, ["--base", "main"])).record).toMatchObject({
    source: "companion",
    verb: "review",
    job_id: "ours",
    correlated_by: "thread",
    summary: "Version 1.0.5.",
    findings: [{ priority: 2, title: "Slow", file: "notes.md" }],
  });

  w.write(`${REPO}/new.txt`, "x");
  expect((await review(w, ["--focus", "--model x"])).record).toMatchObject({
    verb: "adversarial-review",
    job_id: null,
    findings: [{ priority: 0 }],
  });
  expect(JSON.parse(w.read("args.json")).slice(-4)).toEqual(["--scope", "working-tree", "--", "--model x"]);

  plugin(w, "1.0.5", 'console.error("not signed in"); process.exit(1);');
  expect((await review(w, [])).record).toMatchObject({
    source: "native",
    warnings: [expect.stringContaining("not signed in")],
  });
  rmSync(`${w.bin}/codex`);
  expect((await review(w, [])).record).toMatchObject({ reason: "review_failed", stderr: "not signed in" });
});
