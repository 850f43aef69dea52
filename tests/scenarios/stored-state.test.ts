// What a release stored still opens. A fixture is never changed: a new format gets a folder of its own.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { agentLog, prompts } from "../support/agent/log";
import { world } from "../support/world";

const V1 = join(import.meta.dir, "../fixtures/state-v1");
const SESSION = "1167c95c-d358-402c-a322-01988f3e94a9";

async function storedWorld() {
  const w = await world();
  for (const file of new Bun.Glob("**").scanSync({ cwd: V1, dot: true }))
    w.write(join(w.state, file), readFileSync(join(V1, file), "utf8").replaceAll("@HOME@", w.home));
  await w.repo();
  return w;
}

test.concurrent("format 1: a named agent resumes as it was started, and its mission is not sent again", async () => {
  await using w = await storedWorld();
  const prompt = { type: "user", message: { role: "user", content: "Hello" }, sessionId: SESSION };
  const project = w.path("repo").replace(/[^A-Za-z0-9]/g, "-");
  w.write(`.claude/projects/${project}/${SESSION}.jsonl`, `${JSON.stringify(prompt)}\n`);
  w.write("mission.md", "Tidy up.");

  expect((await w.run(["agent-spawn", "--resume", "api", "--socket", w.socket])).record).toMatchObject({
    result: "resumed",
    session: SESSION,
  });
  expect(agentLog(w.home, { event: "start" })).toMatchObject([
    { args: expect.arrayContaining(["--permission-mode", "acceptEdits"]), cwd: w.path("repo"), env: { MODE: "quick" } },
  ]);
  const again = await w.run(["pm-dispatch", "--name", "api", "--file", "mission.md", "--id", "first"]);
  expect(again.record).toMatchObject({ result: "already_sent", marker: "TASK_DONE_f884429fe413" });
  const continued = await w.run(["pm-dispatch", "--name", "api", "--continue"]);
  expect(continued.record).toMatchObject({
    result: "nothing_to_continue",
    message: expect.stringMatching(/has ended/),
  });
  expect(prompts(w.home)).toEqual([]);
});

test.concurrent("format 1: an assignment and a suspension hold", async () => {
  await using w = await storedWorld();
  expect((await w.run(["pm-assign", "read", "--slug", "shop"])).record).toMatchObject({
    session_id: SESSION,
    repo: w.path("repo"),
    mode: "light",
    autopilot: 3,
    warnings: [],
  });
  expect(await w.run(["restart-guard", "boot", "looper"])).toMatchObject({
    status: 3,
    record: { suspended: true, suspended_at: "2026-12-25T15:54:19.727Z" },
  });
});
