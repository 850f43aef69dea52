// Claude Code's screen, after tests/fixtures/screens/claude/.
import { bold, cut, dim, hang, inverse, markdown, pad, plain, sgr, stack, widthOf, wrap } from "../text";
import {
  type Dialog,
  type Entry,
  type Look,
  lastRows,
  menuOf,
  secondsWorked,
  shortCwd,
  spin,
  type View,
} from "../view";

const grey = sgr("38;2;168;168;168");
const orange = sgr("38;2;215;119;87");
const blue = sgr("38;2;177;185;249");
const yellow = sgr("38;2;255;193;7");
const red = sgr("38;2;255;107;128");
const pink = sgr("38;2;253;93;177");
const white = sgr("38;2;255;255;255");
const ruleGrey = sgr("38;2;136;136;136");
const echoGrey = sgr("38;2;168;168;168;48;2;50;50;50");
const echoWhite = sgr("38;2;255;255;255;48;2;50;50;50");
const ELBOW = grey("  ⎿ \u00a0");
const INTERRUPTED = "Interrupted · What should Claude do instead?";
const COMMANDS = ["/copy", "/color", "/config", "/compact", "/context", "/clear", "/exit", "/help", "/model"];
const MODES: Record<string, string> = {
  auto: yellow("⏵⏵ auto mode on"),
  acceptEdits: blue("⏵⏵ accept edits on"),
  bypassPermissions: red("⏵⏵ bypass permissions on"),
  plan: grey("⏸ plan mode on"),
};

const shells = (count: number) => `${count} shell${count > 1 ? "s" : ""}`;
const echo = (text: string, width: number, style = echoWhite) =>
  wrap(text, width - 3).map((row, n) => echoGrey(n ? "  " : "❯ ") + style(pad(row, width - 2)));

function entryRows({ kind, text, tasks }: Entry, width: number): string[] {
  switch (kind) {
    case "prompt":
      return ["", ...echo(text, width)];
    case "shell":
      return ["", ...hang(echoGrey("! "), text, width, echoWhite), `${ELBOW}(No output)`];
    case "reply":
      return ["", ...markdown(white("● "), text, width)];
    case "running":
      return [
        "",
        grey("● ") + cut(`Running ${text.split("\n")[0]}`, width - 2),
        ...hang(ELBOW, `$ ${text}`, width, grey),
      ];
    case "ran":
      return ["", ...hang("  ", "Ran 1 shell command", width, grey)];
    case "denied":
      return [
        "",
        grey("  Did not run 1 call"),
        ...[`$ ${text}`, INTERRUPTED].flatMap((s) => hang(ELBOW, s, width, grey)),
      ];
    case "timing": {
      const left = tasks ? ` · ${shells(tasks)} still running` : "";
      return ["", ...hang(grey("✻ "), `Cooked for ${text}s · done 8:30 AM${left}`, width, grey)];
    }
    case "error":
      if (text.startsWith("Not logged in")) return hang(ELBOW, text, width, red);
      return ["", ...hang(`${red("∷")} `, text, width, sgr("3;38;2;255;107;128"))];
    case "interrupted":
      return ["", ...hang(grey("∷ "), INTERRUPTED, width, sgr("3;38;2;168;168;168"))];
    case "notice":
      return ["", ...hang(`${yellow("∷")} `, text, width, sgr("3;38;2;168;168;168"))];
  }
}

function composer(view: View, width: number, height: number): string[] {
  const line = view.shellMode ? pink : ruleGrey;
  const label = view.name ? cut(` ${view.name} ─`, width - 1) : "";
  const gutter = view.shellMode ? pink("!\u00a0") : (view.workingSince ? grey : plain)("❯\u00a0");
  const hint = view.queue.length ? "Press up to edit queued messages" : view.placeholder;
  const [first, ...others] = cut(hint ?? "", width - 2);
  const body =
    first && !view.editor.text && !view.shellMode
      ? [inverse(first) + dim(others.join(""))]
      : view.editor.rows(width - 4, { cursor: true, most: Math.max(3, Math.floor(height / 2) - 5) });
  return [
    line("─".repeat(width - widthOf(label)) + label),
    ...body.map((row, n) => (n ? "  " : gutter) + row),
    line("─".repeat(width)),
    `  ${footer(view, width - 2)}`,
  ];
}

function footer(view: View, width: number): string {
  if (view.armed === "ctrl+c") return grey(cut("ctrl+c again to exit", width));
  if (view.shellMode) return pink("! for shell mode");
  const empty = !view.editor.text;
  const tasks = view.backgroundTasks;
  const hints = [
    MODES[view.mode] && !tasks && " (shift+tab to cycle)",
    tasks && ` · ${shells(tasks)}`,
    empty && view.workingSince && " · esc to interrupt",
    empty && !view.workingSince && !MODES[view.mode] && !tasks && " · ? for shortcuts",
    empty && !tasks && " · ← for agents",
    empty && tasks && " · ↓ to manage",
  ];
  let text = MODES[view.mode] ?? grey("⏸ manual mode on");
  for (const hint of hints) if (hint && widthOf(text + hint) <= width) text += grey(hint);
  return text;
}

function choices({ options, selected }: Dialog, indent: string, width: number, numbered = true): string[] {
  return options.flatMap((option, n) => {
    const lead = indent + (n === selected ? blue("❯ ") : "  ") + (numbered ? grey(`${n + 1}. `) : "");
    return hang(lead, option, width, n === selected ? blue : plain);
  });
}

function dialogRows(view: View, dialog: Dialog, width: number, height: number): string[] {
  const rule = "─".repeat(width);
  const say = (text: string, style = plain, indent = "  ") => hang(indent, text, width, style);
  if (dialog.kind === "ask") {
    const hint = say("↑/↓ to navigate · enter to select · esc to cancel", grey);
    const options = dialog.options.flatMap((option, n) => [
      ...hang(`  ${n === dialog.selected ? blue("❯ ") : "  "}${grey(`${n + 1}. `)}`, option, width),
      ...(n < dialog.options.length - 1 ? say(`Use ${option}`, grey, "       ") : []),
    ]);
    return ["", rule, `  ${bold("Ask")}${grey(" · ")}Choice`, "", ...say(dialog.subject), ...options, "", ...hint];
  }
  if (dialog.kind === "model") {
    const hint = say("↑/↓ to navigate · s to use this session only · enter to save · esc to cancel", grey);
    const about = say("Your pick is the default for new sessions. For other models, use --model.", grey);
    return ["▔".repeat(width), `  ${bold("Select model")}`, ...about, "", ...choices(dialog, "  ", width), "", ...hint];
  }
  const dashes = sgr("38;2;80;80;80")("╌".repeat(width));
  const top = [blue(rule), ` ${bold(blue("Bash command"))}`, ` ${grey("Run shell command")}`, "", dashes];
  const question = [
    ...top,
    ...say(dialog.subject, plain, " "),
    dashes,
    "",
    ...say("Do you want to proceed?", plain, " "),
  ];
  if (!view.editor.text) {
    return [...question, ...choices(dialog, " ", width), "", ...say("tab to amend · esc to cancel", grey, " ")];
  }
  const hint = say("Send or clear your message to answer · ctrl+s to stash", grey);
  const options = choices({ ...dialog, selected: -1 }, " ", width);
  return [...question, ...options, "", ...hint, "", ...composer(view, width, height)];
}

function wallRows(view: View, dialog: Dialog, width: number): string[] | undefined {
  const paragraphs = {
    trust: ["Trust this folder?", view.cwd, "Files here can run code without asking."],
    "api-key": [
      "Detected a custom API key in your environment",
      "ANTHROPIC_API_KEY: sk-ant-...00000000000000000000",
      "Do you want to use this API key?",
    ],
    bypass: [
      "WARNING: Claude Code running in Bypass Permissions mode",
      "In Bypass Permissions mode, Claude Code will not ask for your approval before running potentially dangerous commands.",
    ],
  }[dialog.kind as string];
  if (!paragraphs) return undefined;
  const indent = dialog.kind === "trust" ? " " : "  ";
  return [
    "",
    yellow("─".repeat(width)),
    ...paragraphs.flatMap((text, n) => [...hang(indent, text, width, n ? plain : sgr("1;38;2;255;193;7")), ""]),
    ...choices(dialog, indent, width, false),
    "",
    ...hang(indent, "enter to confirm · esc to cancel", width, grey),
  ];
}

export const claude: Look = {
  commands: COMMANDS,
  title: (view) => `${view.workingSince && !view.dialog ? spin("◐◐◐◐◑◑◑◑") : "✳"} ${view.name ?? "Claude Code"}`,
  apiError: (status) =>
    status === 429 ? "API Error: Request rejected (429) · scripted failure" : `API Error: ${status} scripted failure`,

  pasteToken(text, count) {
    const breaks = text.split("\n").length - 1;
    if (breaks < 3 && text.length <= 800) return undefined;
    return `[Pasted text #${count}${breaks ? ` +${breaks} lines` : ""}]`;
  },

  options: (kind, view) =>
    ({
      gate: [
        "Yes",
        `Yes, and always allow access to ${view.cwd} from this project`,
        "Yes, and switch to auto mode · auto mode handles these prompts for you",
        "No",
      ],
      ask: ["Type something else"],
      model: ["Default (recommended) ✔", "Opus", "Sonnet", "Haiku"],
      trust: ["No, exit", "Yes, I trust this folder"],
      "api-key": ["Yes", "No (recommended)"],
      bypass: ["No, exit", "Yes, I accept"],
    })[kind as string] ?? [],

  draw(view, width, height) {
    const wall = view.dialog && wallRows(view, view.dialog, width);
    if (wall) return wall.slice(-height);
    const header = [
      "",
      `${orange(" ▐▛███▛█   ")}${bold(cut("Claude Code v2.1.358", width - 11))}`,
      `${orange("▝▜██████▀  ")}${grey(cut("Opus 5.6 · API Usage Billing", width - 11))}`,
      `${orange(" ▝▝   ▝▝   ")}${grey(cut(shortCwd(view), width - 11))}`,
      "",
    ];
    const top = lastRows(header, view, height, (entry) => entryRows(entry, width));
    for (const { text } of view.queue) {
      top.push("", ...echo(text, width, echoGrey), grey(cut("  ⎿  Queued · ctrl+enter to send now", width)));
    }
    if (view.dialog) return stack(top, dialogRows(view, view.dialog, width, height), height);

    const menu = menuOf(view, COMMANDS).map((name, n) => `  ${n ? grey(`  ${name}`) : blue(`❯ ${name}`)}`);
    const spinner = `${orange(`${spin("·✢✶✻✽")} Working… `)}${grey(cut(`(${secondsWorked(view)}s · ↓ 5 tokens)`, width - 11))}`;
    const above = menu.length ? menu : view.workingSince ? ["", spinner, ""] : [""];
    return stack(top, [...above, ...composer(view, width, height)], height);
  },
};
