// The scripted agent is worth only its likeness to the real ones. Each test holds both to the same expectations.
import { describe, expect, setDefaultTimeout, test } from "bun:test";
import { AGENTS } from "../../packages/core/src/agents/registry";
import { readRecords } from "../support/agent/log";
import { realWorld } from "../support/real-agents";
import { type PaneHandle, type World, world } from "../support/world";

setDefaultTimeout(180_000);

const TRANSCRIPTS = { claude: ".claude/projects", codex: ".codex/sessions", pi: ".pi/agent/sessions" };
const KILL_ALL = [...Array(8).fill("ctrl+k"), ...Array(8).fill("ctrl+u")];

describe.each(["claude", "codex", "pi"] as const)("%s", (backend) => {
  const reader = AGENTS[backend];
  const paste = (w: World, agent: PaneHandle, text: string) => w.call("pane.send_input", { pane_id: agent.pane, text });

  async function reads(w: World, agent: PaneHandle, wanted: object): Promise<void> {
    const read = async () => reader.readScreen(await agent.screen({ ansi: true }));
    await w.until(async () => Bun.deepMatch(wanted, await read())).catch(() => {});
    expect(await read()).toMatchObject(wanted);
  }

  async function start(w: World, args: string[] = []): Promise<PaneHandle> {
    await w.repo();
    const agent = await w.agent({ backend, cwd: "repo", args: backend === "codex" ? ["--no-daemon"] : args });
    await reads(w, agent, { composer: "empty", working: false });
    return agent;
  }

  function transcript(w: World): string[] {
    const [path] = new Bun.Glob("**/*.jsonl").scanSync({ cwd: w.path(TRANSCRIPTS[backend]), absolute: true });
    return readRecords(path as string)
      .flatMap(reader.readRecord)
      .filter(({ type }) => type !== "usage" && type !== "queued")
      .map((event: any) => [event.type, event.text ?? event.stop?.cause].filter(Boolean).join(": "));
  }

  describe.each([
    ["real", realWorld],
    ["scripted", world],
  ])("%s", (_, makeWorld) => {
    test("drafts, paste tokens and the keys that clear them", async () => {
      await using w = await makeWorld();
      const agent = await start(w);
      await paste(w, agent, "one\ntwo\nthree");
      await reads(w, agent, { draft: "one\ntwo\nthree" });
      await agent.keys("ctrl+u", "ctrl+u", "ctrl+u", "ctrl+u");
      await reads(w, agent, { draft: "one" });
      await agent.keys("left", ...KILL_ALL);
      await reads(w, agent, { composer: "empty" });

      await paste(w, agent, "x".repeat(1200));
      const token = { claude: "[Pasted text #1]", codex: "[Pasted Content 1200 chars]", pi: "[paste #1 1200 chars]" };
      await reads(w, agent, { draft: token[backend] });
      await agent.keys("backspace");
      await reads(w, agent, { composer: "empty" });

      await paste(w, agent, "!ls");
      await reads(w, agent, backend === "pi" ? { draft: "!ls" } : { draft: "ls", shellMode: true });
      await agent.keys(...KILL_ALL, "backspace");
      await reads(w, agent, { composer: "empty", shellMode: false });

      await agent.type("/co");
      await reads(w, agent, { draft: "/co", menu: true });
      await agent.keys(...KILL_ALL);
      await reads(w, agent, { composer: "empty" });

      await agent.submit(backend === "codex" ? "use $sk" : "path\\");
      await reads(w, agent, { composer: "draft", working: false });
      await paste(w, agent, "more");
      await agent.waitFor(backend === "codex" ? /use \$skill-\w+ more/ : /path\n *more/);
    });

    test("a turn with a queued prompt, an API error and an interrupt", async () => {
      await using w = await makeWorld();
      const agent = await start(w);
      await agent.submit("[[run true]] [[say first]] [[wait go]]");
      await w.until(() => transcript(w).includes("tool_result"));
      await reads(w, agent, { working: true, composer: "empty" });
      await paste(w, agent, "half\na thought");
      await reads(w, agent, { draft: "half\na thought" });
      await agent.keys(...KILL_ALL);
      await reads(w, agent, { working: true, composer: "empty" });

      await w.call("pane.send_input", { pane_id: agent.pane, text: "[[say second]]", keys: [reader.queueKey] });
      await reads(w, agent, { working: true, queued: ["[[say second]]"] });
      w.write("repo/go", "");
      await w.until(() => transcript(w).includes("reply: second"));
      await reads(w, agent, { working: false, queued: [], stop: null });

      await agent.submit("[[fail 429]]");
      await reads(w, agent, { working: false, stop: { cause: "usage_limit" } });
      await w.until(() => transcript(w).at(-1) === "turn_end: usage_limit").catch(() => {});
      expect(transcript(w)).toEqual([
        ...["prompt: [[run true]] [[say first]] [[wait go]]", "tool_call", "tool_result", "reply: first", "turn_end"],
        ...["prompt: [[say second]]", "reply: second", "turn_end"],
        ...["prompt: [[fail 429]]", "turn_end: usage_limit"],
      ]);

      await agent.submit("[[slow 60]]");
      await agent.waitFor("step 1");
      await agent.keys("esc");
      await reads(w, agent, { working: false, stop: { cause: "interrupted" } });
      await w.until(() => transcript(w).at(-1) === "turn_end: interrupted");
    });

    if (backend === "claude") test("hooks, /clear and a resume", () => hooksAndSessions(makeWorld));

    if (backend === "pi") return;
    test("a gate, and what a paste does there", async () => {
      await using w = await makeWorld();
      const agent = await start(w, ["--permission-mode", "manual"]);
      await agent.submit("[[gate touch made.txt]] [[say made]]");
      await reads(w, agent, { composer: "none", dialog: { kind: "permission" } });
      await agent.waitStatus("blocked");
      await paste(w, agent, "please stop");
      if (backend === "claude") {
        await reads(w, agent, { draft: "please stop", dialog: { kind: "permission" } });
        await agent.keys("enter");
        await reads(w, agent, { composer: "none", dialog: { kind: "permission" } });
      }
      expect(await Bun.file(w.path("repo/made.txt")).exists()).toBe(false);
      await agent.keys("enter");
      await w.until(() => Bun.file(w.path("repo/made.txt")).exists());
    });
  });
});

async function hooksAndSessions(makeWorld: () => Promise<World>): Promise<void> {
  await using w = await makeWorld();
  const events =
    "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure PostToolBatch Stop SessionEnd";
  const logged = [{ hooks: [{ type: "command", command: 'printf "%s\\n" "$(cat)" >> ~/hooks.jsonl' }] }];
  const hooks = Object.fromEntries(events.split(" ").map((event) => [event, logged]));
  const args = ["--settings", JSON.stringify({ hooks })];
  const payloads = () => readRecords(w.path("hooks.jsonl"));
  const fired = () => payloads().map((hook) => [hook.hook_event_name, hook.source].filter(Boolean).join(" "));

  const first = await w.agent({ args });
  await first.submit("[[run true]] [[run ls nosuch]] [[say over]]");
  await w.until(() => fired().includes("Stop"));
  const session = await w.until(() => first.session());
  expect(payloads().at(-1)).toMatchObject({ session_id: session, cwd: w.home, last_assistant_message: "over" });
  expect(payloads().find((hook) => hook.error)).toMatchObject({
    tool_name: "Bash",
    tool_input: { command: "ls nosuch" },
  });

  await first.waitFor(/ for \d+s · done/);
  await first.submit("/clear");
  const cleared = await w.until(() => payloads().find((hook) => hook.source === "clear")?.session_id);
  expect(cleared).not.toBe(session);
  const statusFile = `.claude/sessions/${await first.pid()}.json`;
  await w.until(
    async () => (await first.session()) === cleared && JSON.parse(w.read(statusFile)).sessionId === cleared,
  );

  const second = await w.agent({ args: ["--resume", session, ...args] });
  await second.waitFor("● over");
  await w.until(() => fired().includes("SessionStart resume"));
  expect(fired()).toEqual([
    ...["SessionStart startup", "UserPromptSubmit"],
    ...["PreToolUse", "PostToolUse", "PostToolBatch", "PreToolUse", "PostToolUseFailure", "PostToolBatch", "Stop"],
    ...["SessionEnd", "SessionStart clear", "SessionStart resume"],
  ]);
}
