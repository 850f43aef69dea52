// The small agent that the recordings were made with. It takes `work SECONDS`, `ask`, `/clear` and `/exit`.
import { basename } from "node:path";
import { call } from "../wire";

const kind = basename(process.argv[1] ?? "");
const args = process.argv.slice(2);
const RULE = "─".repeat(30);
const BOX = `${RULE}\r\n❯ \r\n${RULE}`;
const titles = kind === "codex" ? { idle: "repo", working: "⠋ repo" } : { idle: "✳ stand-in", working: "◐ stand-in" };

const print = (text: string): unknown => process.stdout.write(text);
const show = (title: string, text: string): unknown => print(`\x1b]0;${title}\x07\x1b[2J\x1b[H${text}`);

function report(id: string, how: string): Promise<unknown> {
  return call(process.env.HERDR_SOCKET_PATH as string, "pane.report_agent_session", {
    pane_id: process.env.HERDR_PANE_ID,
    source: `herdr:${kind}`,
    agent: kind,
    agent_session_id: id,
    session_start_source: how,
  });
}

async function obey(line: string): Promise<void> {
  const [verb, seconds] = line.split(" ");
  if (verb === "/exit") process.exit(0);
  if (verb === "/clear") await report("cleared", "clear");
  if (verb === "ask") return void show(titles.idle, `${RULE}\r\nDo you want to proceed?\r\n❯ 1. Yes\r\nEsc to cancel`);
  if (verb === "work") {
    show(titles.working, BOX);
    await Bun.sleep(Number(seconds) * 1000);
  }
  show(titles.idle, BOX);
}

let typed = "";
process.stdin.setRawMode(true).on("data", (chunk) => {
  const lines = (typed + chunk).replace(/\x1b\[20[01]~/g, "").split("\r");
  typed = lines.pop() as string;
  lines.forEach(obey);
});
if (args[1]) await report(args[1], args[0] === "--session-id" ? "startup" : "resume");
print(`\x1b[?2004h\x1b]0;${titles.idle}\x07${BOX}`);
