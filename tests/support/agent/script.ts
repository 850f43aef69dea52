// The script language that the scripted agent and the model server share. docs/testing.md lists its steps.
import { existsSync } from "node:fs";
import { resolve } from "node:path";

/** Something that the model does within one message. */
export type Part = { say: string } | { slow: number } | { think: number } | { wait: string };

/** How a message ends: with a tool call, with a rest in mid-mission, with an API error, or with the turn. */
export type Ending =
  | { type: "run" | "gate" | "background"; command: string }
  | { type: "ask"; question: string; options: string[] }
  | { type: "pause"; until: string }
  | { type: "fail"; status: number }
  | { type: "exit"; status: number }
  | { type: "end"; suggestion?: string };

export type Message = { parts: Part[]; ending: Ending };
export type Markers = { done: string; failed: string };

/** What %M and %F stand for until a pointer has given markers: those of the recorded screens. */
export const RECORDED_MARKERS: Markers = { done: "TASK_DONE_ab12cd34ef56", failed: "TASK_FAILED_ab12cd34ef56" };

const STEP = /\[\[([a-z]+)(?:\s+([\s\S]*?))?\]\](?!\])/g;

/** The markers that a pointer spells in two halves. */
export function markersIn(prompt: string): Markers | undefined {
  const [done, failed] = [...prompt.matchAll(/joining "([^"]*)" and "([^"]*)"/g)].map(([, a, b]) => `${a}${b}`);
  return done ? { done, failed: failed ?? RECORDED_MARKERS.failed } : undefined;
}

/** The file that a pointer names. */
export function missionIn(prompt: string): string | undefined {
  const found = /Read the mission in @?(?:"(.+?)"|(\S+)) and carry/.exec(prompt);
  return found?.[1] ?? found?.[2];
}

/** Turns a prompt, and the text of the mission that it names, into the messages that answer it. */
export function plan(prompt: string, mission = "", earlier: Markers = RECORDED_MARKERS): Message[] {
  const own = markersIn(prompt);
  const markers = own ?? earlier;
  const fill = (text: string) => text.replace(/%[MF]/g, (name) => (name === "%M" ? markers.done : markers.failed));
  const messages: Message[] = [];
  let parts: Part[] = [];
  let owesMarker = own !== undefined;
  let suggestion: string | undefined;
  const close = (ending: Ending) => {
    messages.push({ parts, ending });
    parts = [];
    return messages;
  };

  for (const [, step, rest = ""] of `${prompt}\n${mission}`.matchAll(STEP)) {
    switch (step) {
      case "say":
        if (/%[MF]/.test(rest)) owesMarker = false;
        parts.push({ say: fill(rest.replaceAll("\\n", "\n")) });
        break;
      case "rows":
        parts.push({ say: Array.from({ length: Number(rest) }, (_, n) => `- row ${n + 1}`).join("\n") });
        break;
      case "slow":
        parts.push({ slow: Number(rest) });
        break;
      case "think":
        parts.push({ think: Number(rest) });
        break;
      case "wait":
        parts.push({ wait: rest });
        break;
      case "run":
      case "gate":
      case "background":
        close({ type: step, command: fill(rest) });
        break;
      case "ask": {
        const [question, ...options] = (rest || "Which database?").split("|").map((text) => text.trim());
        close({
          type: "ask",
          question: question as string,
          options: options.length ? options : ["Postgres", "SQLite"],
        });
        break;
      }
      case "pause":
        close({ type: "pause", until: rest });
        break;
      case "suggest":
        suggestion = rest;
        break;
      case "silent":
        owesMarker = false;
        break;
      case "giveup":
        parts.push({ say: `${rest || "I cannot finish this."}\n\n${markers.failed}` });
        return close({ type: "end" });
      case "fail":
      case "exit":
        return close({ type: step, status: Number(rest || (step === "fail" ? 400 : 0)) });
      default:
        return [{ parts: [{ say: `The script has no step named "${step}".` }], ending: { type: "end" } }];
    }
  }
  const spoke = parts.some((part) => "say" in part);
  if (owesMarker) parts.push({ say: spoke ? markers.done : `Done.\n\n${markers.done}` });
  else if (!spoke) parts.push({ say: "ok" });
  return close({ type: "end", suggestion });
}

/** Resolves after that many seconds, or at once when the signal fires. */
export function rest(seconds: number, signal: AbortSignal): Promise<void> {
  return new Promise((done) => {
    if (signal.aborted) return done();
    const finish = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", finish);
      done();
    };
    const timer = setTimeout(finish, seconds * 1000);
    signal.addEventListener("abort", finish);
  });
}

export async function untilFile(path: string, signal: AbortSignal): Promise<void> {
  while (!signal.aborted && !existsSync(path)) await rest(0.05, signal);
}

/** Yields a message's text piece by piece, at the pace that its parts ask for. */
export async function* speak(parts: Part[], cwd: string, signal: AbortSignal): AsyncGenerator<string> {
  let gap = "";
  for (const part of parts) {
    if ("think" in part) await rest(part.think, signal);
    else if ("wait" in part) await untilFile(resolve(cwd, part.wait), signal);
    else if ("say" in part) yield gap + part.say;
    else {
      for (let step = 0; step < part.slow * 2 && !signal.aborted; step++) {
        yield `${step === 0 ? gap : step % 4 === 0 ? "\n" : " "}step ${step}`;
        await rest(Math.min(0.5, part.slow - step / 2), signal);
      }
    }
    if (signal.aborted) return;
    if ("say" in part || "slow" in part) gap = "\n\n";
  }
}
