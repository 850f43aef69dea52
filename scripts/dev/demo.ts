// `npm run demo`: the main line from end to end, in a throwaway HOME, with a scripted agent in Claude Code's place.
import { existsSync } from "node:fs";
import { prompts } from "../../tests/support/agent/log";
import { type World, type WorldOptions, world } from "../../tests/support/world";
import { build } from "./build";

const DRAFT = "rename the second";
const MISSION = `# Start a changelog
[[think 1]] [[gate touch CHANGELOG.md]] [[think 1]] [[say I added CHANGELOG.md.]]
`;
const SPAWN = "agent-spawn --cwd . --backend claude --name api";
const STEP_TIMEOUT_MS = 90_000;

type Print = (text: string) => void;

function check(holds: boolean, claim: string): void {
  if (!holds) throw new Error(`The demo went differently. It is not true that ${claim}.`);
}

/** Runs the command on a terminal, prints what that shows at the end, and checks it. */
async function step(w: World, print: Print, command: string, status: number, shows: string): Promise<void> {
  print(`$ ${command}`);
  const terminal = w.terminal(["bash", "-c", command], { cwd: "project", cols: 200 });
  const timer = setTimeout(() => terminal.kill("SIGKILL"), STEP_TIMEOUT_MS);
  const ended = await terminal.done.finally(() => clearTimeout(timer));
  print(`${ended.screen.trimEnd()}\n[exit ${ended.status}]`);
  check(ended.status === status, `it exits ${status}`);
  check(ended.screen.includes(shows), `it shows "${shows}"`);
}

export async function demo(print: Print, options: WorldOptions = {}): Promise<void> {
  await using w = await world(options);
  const changelog = w.path("project/CHANGELOG.md");
  await (await w.repo("project")).commit({ "mission.md": MISSION });
  w.write(".claude/settings.json", "{}");
  await w.must([w.herdr, "integration", "install", "claude"]);
  print(w.kind === "real" ? "Using real herdr, in a disposable session." : "Using the stand-in for herdr.");
  print("The agent is a scripted stand-in for Claude Code, so no model account is needed.");

  print("\n1. Start an agent.");
  await step(w, print, SPAWN, 0, "api");
  const agent = w.pane((await w.must(["pm-inspect", "resolve", "--name", "api", "--print", "term"])).trim());

  print(`\n2. Someone has typed "${DRAFT}" into it. The mission is refused, and the draft stays.`);
  await agent.type(DRAFT);
  await agent.waitFor(DRAFT);
  await step(w, print, `${SPAWN} | pm-dispatch - --file mission.md | pm-await -`, 3, DRAFT);
  check((await agent.screen()).includes(DRAFT), "the draft is still there");
  check(prompts(w.home).length === 0, "the agent got nothing");

  print("\n3. Save the draft and send the mission. The agent stops to ask for permission.");
  const line = `${SPAWN} | pm-dispatch - --file mission.md --clear-stray | pm-await -`;
  await step(w, print, line, 4, "touch CHANGELOG.md");
  check(!existsSync(changelog), "the command waits for an answer");

  print("\n4. Answer that question, and wait for the mission's end.");
  const answer = "pm-dispatch --name api --choose 1 --expect 'touch CHANGELOG.md' | pm-await -";
  await step(w, print, answer, 0, "I added CHANGELOG.md.");
  check(existsSync(changelog), "the agent made CHANGELOG.md");
  const [mission, ...others] = prompts(w.home);
  check(
    others.length === 0 && mission?.startsWith("Read the mission") === true,
    "the agent got the mission alone, once",
  );

  print("\nThe mission arrived once, and ended with its marker.");
}

if (import.meta.main) {
  try {
    await build(["agent-spawn", "pm-dispatch", "pm-await", "herdr-throwaway"]);
    await demo(console.log);
  } catch (error) {
    console.error(error instanceof Error ? error.message : error);
    process.exitCode = 1;
  }
}
