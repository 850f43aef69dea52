// A guarded, confirmed dispatch, beside herdr's unguarded prompt.
import { prompts } from "../../../tests/support/agent/log";
import { until, type World, world } from "../../../tests/support/world";
import { checkAnswer, type Line, ms, ratioLine, type Settings } from "./row";
import { interleave, median } from "./samples";

/** Each turn lasts until its file appears, since herdr misses a short one. */
async function measure(what: string, w: World, received: () => string[], rounds: number): Promise<Line> {
  const agent = await w.agent({ backend: "claude" });
  const sent: string[] = [];

  const send = async (command: (text: string) => string[], check: (stdout: string) => void): Promise<number> => {
    const release = w.path(`release-${sent.length}`);
    const text = `Carry on. [[wait ${release}]]`;
    sent.push(text);
    // herdr looks at a screen every 300 ms, and this must not start in step with that.
    await Bun.sleep(100 + Math.random() * 300);
    const began = performance.now();
    const stdout = await w.must(command(text));
    const took = performance.now() - began;
    check(stdout);
    await agent.waitStatus("working");
    await until(() => received().length >= sent.length, "the agent to have the prompt");
    w.write(release, "");
    await agent.waitStatus("idle", "done");
    return took;
  };

  const { ours, baseline } = await interleave(rounds, {
    ours: () =>
      send(
        (text) => ["pm-dispatch", "--term", agent.term, "--text", text],
        (stdout) => checkAnswer("pm-dispatch", JSON.parse(stdout).result, "sent"),
      ),
    baseline: () =>
      send(
        (text) => ["herdr", "agent", "prompt", agent.pane, text, "--wait", "--until", "working"],
        (stdout) => checkAnswer("herdr agent prompt", JSON.parse(stdout).result.agent.agent_status, "working"),
      ),
  });
  checkAnswer("the agent, asked for its prompts", received(), sent);
  return ratioLine(what, ms, median(ours), median(baseline), 0.5);
}

async function withScriptedAgent(rounds: number): Promise<Line> {
  await using w = await world();
  return await measure("scripted agent", w, () => prompts(w.home), rounds);
}

async function withClaudeCode(rounds: number): Promise<Line> {
  // Loading this installs the real agents.
  const { realWorld } = await import("../../../tests/support/real-agents");
  await using w = await realWorld();
  return await measure("real Claude Code", w, () => w.model.prompts(), rounds);
}

export async function* dispatch({ tiny }: Settings): AsyncGenerator<Line> {
  yield await withScriptedAgent(tiny ? 1 : 11);
  if (!tiny) yield await withClaudeCode(11);
}
