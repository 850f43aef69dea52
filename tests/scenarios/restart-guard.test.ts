import { expect, setDefaultTimeout, test } from "bun:test";
import { readFileSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { until, type World, world } from "../support/world";

setDefaultTimeout(120_000);

const bare = () => world({ server: false, agents: () => {} });
const guard = (w: World, ...args: string[]) => w.run(["restart-guard", ...args]);
const count = async (w: World, name = "api") => (await guard(w, "status", name)).record.count;
const ALERT = ["--on-trip", 'cat >>alerts; echo "$DROVER_AGENT_NAME" >>alerts'];

async function hook(w: World, event: string, fields = {}, ...flags: string[]) {
  const stdin = JSON.stringify({ hook_event_name: event, transcript_path: w.path("t.jsonl"), ...fields });
  const { status, stdout } = await w.run(["restart-guard", "hook", ...flags], {
    stdin,
    env: { DROVER_AGENT_NAME: "api" },
  });
  expect([status, stdout]).toEqual([0, ""]);
}

const bash = (command = "python3 safe-restart.py") => ({
  tool_name: "Bash",
  tool_input: { command },
  tool_use_id: "t1",
});
const record = (w: World, fields: object) =>
  w.write("t.jsonl", `${JSON.stringify({ type: "user", timestamp: new Date().toISOString(), ...fields })}\n`);

test.concurrent("the third mark suspends and alerts once, and boot refuses until reset", async () => {
  await using w = await bare();
  for (const marks of [1, 2]) {
    expect((await guard(w, "turn-end", "api", "--restarted", ...ALERT)).record.count).toBe(marks);
    expect((await guard(w, "boot", "api", ...ALERT)).status).toBe(0);
  }
  expect((await guard(w, "turn-end", "api", "--restarted", "--dry-run", ...ALERT)).record.suspended).toBe(true);
  expect(await count(w)).toBe(2);

  await Promise.all([1, 2, 3, 4].map(() => guard(w, "turn-end", "api", "--restarted", ...ALERT)));
  await guard(w, "turn-end", "api", ...ALERT);
  const refused = await guard(w, "boot", "api", "--window", "1ms", ...ALERT);
  expect([refused.status, refused.record]).toMatchObject([3, { reason: "suspended", name: "api", count: 3 }]);
  const [alert = "", ...rest] = w.read("alerts").trim().split("\n");
  expect([JSON.parse(alert).suspended, rest]).toEqual([true, ["api"]]);
  expect((await guard(w, "boot", "web")).status).toBe(0);

  expect((await w.sh(refused.record.hint)).status).toBe(0);
  expect((await guard(w, "boot", "api")).record).toMatchObject({ ok: true, count: 0 });
  expect(statSync(`${w.state}/.drover/guard/api.json`).mode & 0o777).toBe(0o600);
});

test.concurrent("a toast that found no server is shown by the next call, once", async () => {
  await using w = await world({ server: false, standIn: true, env: { HERDR_SESSION: "test" } });
  expect((await guard(w, "turn-end", "api", "--restarted", "--threshold", "1")).stderr).toContain("put off");
  await w.startServer();
  await guard(w, "boot", "api");
  await guard(w, "boot", "api");
  expect(await w.faults.requests("notification.show")).toMatchObject([{ params: { title: "api is suspended" } }]);
});

test.concurrent("reports of one turn earn one mark", async () => {
  await using w = await bare();
  for (const flags of [["--restarted"], ["--restarted"], []])
    await guard(w, "turn-end", "api", "--turn", "7", ...flags);
  expect(await count(w)).toBe(1);
  await guard(w, "turn-end", "api", "--restarted", "--by-person", "--only-automatic");
  await guard(w, "turn-end", "api", "--cut-short");
  expect(await count(w)).toBe(1);
  await guard(w, "boot", "api");
  await guard(w, "turn-end", "api", "--cut-short");
  expect(await count(w)).toBe(2);

  // A restart script that speaks for itself, inside a turn that the hook sees too.
  await hook(w, "UserPromptSubmit", { prompt: "go" }, "--threshold", "9");
  await hook(w, "PreToolUse", bash(), "--threshold", "9");
  await guard(w, "turn-end", "api", "--restarted");
  await hook(w, "PostToolUse", bash(), "--threshold", "9");
  await hook(w, "Stop", {}, "--threshold", "9");
  expect((await guard(w, "boot", "api")).record).toMatchObject({ ok: true, count: 3, threshold: 9 });
});

test.concurrent("the hook's mark is on disk before the command runs, and goes only if that fails", async () => {
  await using w = await bare();
  await hook(w, "UserPromptSubmit", { prompt: "go" });
  await hook(w, "PreToolUse", bash("cat safe-restart.py"));
  expect(await count(w)).toBe(0);
  await hook(w, "PreToolUse", bash());
  expect(await count(w)).toBe(1);
  await hook(w, "PostToolUseFailure", { ...bash(), error: "Exit code 2\nlocked", is_interrupt: false });
  expect(await count(w)).toBe(0);
  await hook(w, "PreToolUse", bash());
  await hook(w, "PostToolUseFailure", { ...bash(), error: "Exit code 143", is_interrupt: false });
  expect((await guard(w, "boot", "api")).record.marks).toMatchObject([{ cause: "restart" }]);
  await hook(w, "UserPromptSubmit", { prompt: "work" });
  await hook(w, "Stop");
  expect(await count(w)).toBe(0);
});

test.concurrent("a resumed turn that Esc ended was not cut short by the next restart", async () => {
  await using w = await bare();
  await hook(w, "SessionStart", { source: "resume" });
  await hook(w, "UserPromptSubmit", { prompt: "go" });
  record(w, { message: { content: "[Request interrupted by user]" } });
  expect((await guard(w, "boot", "api")).record.count).toBe(0);
  await hook(w, "UserPromptSubmit", { prompt: "go" });
  expect((await guard(w, "boot", "api")).record.marks).toMatchObject([{ cause: "cut_short" }]);
});

test.concurrent("a turn is spared by a neighbour's restart that began before it, or earned no mark", async () => {
  await using w = await bare();
  w.env.DROVER_GUARD_ONLY_AUTOMATIC = "1";
  const cutShort = async () => (await guard(w, "turn-end", "web", "--cut-short")).record.count;
  await guard(w, "boot", "web");
  await hook(w, "UserPromptSubmit", { prompt: "deploy" });
  await hook(w, "PreToolUse", bash());
  expect((await guard(w, "boot", "api")).record.count).toBe(0);
  expect(await cutShort()).toBe(0);
  // That restart does not excuse the next life too.
  expect(await cutShort()).toBe(1);
});

test.concurrent("--only-automatic counts a turn that a schedule prompted", async () => {
  await using w = await bare();
  w.env.DROVER_GUARD_ONLY_AUTOMATIC = "1";
  for (const [turnOrigin, marks] of Object.entries({ human: 0, scheduled: 1 })) {
    await hook(w, "UserPromptSubmit", { prompt: "deploy" });
    record(w, { turnOrigin, message: { content: "deploy" } });
    for (const event of ["PreToolUse", "PostToolUse"]) await hook(w, event, bash());
    await hook(w, "Stop");
    expect(await count(w)).toBe(marks);
  }
});

test.concurrent("the hook takes every recorded payload, and never exits 2", async () => {
  await using w = await bare();
  const payloads = readFileSync(join(import.meta.dir, "../fixtures/transcripts/claude-hooks.jsonl"), "utf8");
  for (const line of payloads.trim().split("\n")) await hook(w, "", { ...JSON.parse(line), transcript_path: null });
  expect(await count(w)).toBe(0);

  const stop = '{"hook_event_name":"Stop"}';
  expect((await w.run(["restart-guard", "hook"], { stdin: stop })).status).toBe(0);
  w.write(`${w.state}/.drover/guard/torn.json`, "{");
  const rows: [string[], string | Uint8Array, object?][] = [
    [["api"], ""],
    [["api"], "[]"],
    [["api"], new Uint8Array([0xc3, 0x28])],
    [["../api"], stop],
    [["api", "extra"], stop],
    [["api", "--treshold", "3"], stop],
    [["api"], stop, { DROVER_GUARD_WINDOW: "300" }],
    [["api"], stop, { XDG_STATE_HOME: w.path(".bashrc") }],
    [["torn"], stop],
  ];
  for (const [args, stdin, env] of rows) {
    const { status, stdout, stderr } = await w.run(["restart-guard", "hook", ...args], { stdin, env: { ...env } });
    expect([args, status, stdout, stderr !== ""]).toEqual([args, 1, "", true]);
  }
});

test.concurrent("match, and bad input", async () => {
  await using w = await bare();
  const runs = async (...args: string[]) => (await guard(w, "match", "--print", "runs", ...args)).stdout;
  expect(await runs("--", "touch ran; ./safe-restart.py")).toBe("true\n");
  expect(await runs("--script", "bounce.sh", "--", "./safe-restart.py")).toBe("false\n");
  w.env.DROVER_GUARD_SCRIPT = "a.sh:bounce.sh";
  expect(await runs("--", "sh bounce.sh")).toBe("true\n");
  expect(() => w.read("ran")).toThrow();
  for (const args of [["match"], ["match", "--", "a", "b"], ["boot"], ["reset"], ["boot", "a", "--threshold", "0"]]) {
    expect([args, (await guard(w, ...args)).status]).toEqual([args, 2]);
  }
  for (const verb of ["status", "reset"]) expect((await guard(w, verb, "nobody")).status).toBe(6);

  w.write(`${w.state}/.drover/guard/api.json`, '{"v":1,"marks":"many"}');
  const { status, record } = await guard(w, "boot", "api");
  expect([status, record.reason, w.read(record.set_aside)]).toEqual([1, "state_damaged", '{"v":1,"marks":"many"}']);
});

test.concurrent("K1: a live holder's lock is not broken, however old the clock makes it look", async () => {
  await using w = await bare();
  const hold = ["--threshold", "1", "--on-trip", "echo first >>alerts; until test -e go; do sleep 0.05; done"];
  const holder = w.start(["restart-guard", "turn-end", "api", "--restarted", ...hold], { env: { TZ: "Asia/Tokyo" } });
  await until(() => w.read("alerts"));
  utimesSync(`${w.state}/.drover/locks/alert-api.lock`, 0, 0);
  const second = w.start(["restart-guard", "boot", "api", "--on-trip", "echo second >>alerts"], { env: { TZ: "UTC" } });
  await until(() => w.read(`${w.state}/.drover/guard/api.json`).includes('"resumed": true'));
  w.write("go", "");
  expect([(await holder.done).status, (await second.done).status, w.read("alerts")]).toEqual([0, 3, "first\n"]);
});
