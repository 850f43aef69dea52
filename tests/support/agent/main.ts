// The scripted agent: one executable that plays claude, codex, pi or hermes, by the name that it is run under.
import { existsSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { Agent } from "./agent";
import { Keyboard } from "./input";
import { BACKENDS, type Backend, die, flag, has, parseLaunch } from "./launch";
import { appendEvent, ownFile } from "./log";
import { review } from "./review";
import { Screen } from "./screen";
import { untilFile } from "./script";
import { claudeSession } from "./transcripts/claude";
import { codexSession } from "./transcripts/codex";
import { piSession } from "./transcripts/pi";
import { Turn } from "./turn";
import type { DialogKind } from "./view";

const VERSIONS = { claude: "2.1.358 (Claude Code)", codex: "codex-cli 0.177.3", pi: "1.10.0", hermes: "Hermes Agent" };
const SESSIONS = { claude: claudeSession, codex: codexSession, pi: piSession, hermes: piSession };

/** Stands at each wall that SCRIPTED_WALL names. One that was accepted for this folder does not come back. */
async function passWalls(agent: Agent): Promise<void> {
  for (const kind of (process.env.SCRIPTED_WALL ?? "").split(",") as DialogKind[]) {
    const accepted = ownFile(
      process.env.HOME as string,
      `accepted-${agent.backend}-${kind}-${Bun.hash(process.cwd())}`,
    );
    if (!agent.look.options(kind, agent.view, "").length || existsSync(accepted)) continue;
    let answer = await agent.ask(kind);
    while (answer && /^(Sign in|Review hooks)/.test(answer)) answer = await agent.ask(kind);
    if (/^(Yes|Trust)/.test(answer ?? "")) writeFileSync(accepted, "");
    else if (kind !== "hooks" && kind !== "api-key") await agent.exit(1);
  }
}

async function main(): Promise<void> {
  const backend = basename(process.argv0) as Backend;
  if (!BACKENDS.includes(backend)) die(`Run this as one of: ${BACKENDS.join(", ")}`, 2);
  const args = process.argv.slice(2);
  const launch = parseLaunch(backend, args);
  if (has(launch, "--version", "-V", "-v")) return console.log(VERSIONS[backend]);
  if (has(launch, "--help", "-h"))
    return console.log(`Usage: ${backend} [options] [prompt]${backend === "codex" ? "\n      --no-daemon" : ""}`);
  process.chdir(flag(launch, "--cd") ?? ".");
  appendEvent(backend, "start", { args, cwd: process.cwd(), env: { ...process.env } });

  const { SCRIPTED_START_AFTER, SCRIPTED_START_ERROR } = process.env;
  if (SCRIPTED_START_AFTER) await untilFile(SCRIPTED_START_AFTER, new AbortController().signal);
  if (SCRIPTED_START_ERROR) die(SCRIPTED_START_ERROR);
  if (backend === "codex" && launch.words.slice(0, 2).includes("review")) return review(launch);

  const session = SESSIONS[backend](launch);
  const agent = new Agent(launch);
  const headless = backend === "codex" ? launch.words[0] === "exec" : has(launch, "--print", "-p");
  if (headless) {
    await agent.open(session.resumed ? "resume" : "startup", session.id);
    await new Turn(agent).run({ text: launch.words.at(-1) ?? "" });
    return console.log(agent.view.history.findLast((entry) => entry.kind === "reply")?.text ?? "");
  }
  if (!process.stdin.isTTY) die("Error: stdin is not a terminal");

  const keyboard = new Keyboard(agent);
  let opened = Promise.resolve();
  agent.screen = new Screen(
    (text) => opened.then(() => keyboard.feed(text)),
    () => agent.draw(),
  );
  process.on("SIGHUP", () => agent.exit(129, "other"));
  process.on("SIGTERM", () => agent.exit(143, "other"));
  process.stdin.on("end", () => agent.exit(129, "other"));
  await passWalls(agent);
  opened = agent.open(session.resumed ? "resume" : "startup", session.id);
  await opened;

  const [text] = launch.words;
  if (text) {
    await agent.hook("UserPromptSubmit", {
      prompt_id: crypto.randomUUID(),
      permission_mode: agent.view.mode,
      prompt: text,
    });
    agent.log("prompt", { text, via: "argv" });
    agent.take({ text });
  }
  agent.draw();
  agent.log("ready");
}

await main();
