// Codex's screen, after tests/fixtures/screens/codex/.
import { basename } from "node:path";
import { bold, cut, dim, hang, markdown, pad, plain, sgr, stack, wrap } from "../text";
import {
  BRAILLE,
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

const ruleGrey = sgr("38;2;128;128;128");
const band = sgr("38;2;238;238;238;48;2;68;68;68");
const bandGutter = sgr("1;2;38;2;238;238;238;48;2;68;68;68");
const chosen = sgr("1;7");
const COMMANDS = ["/compact", "/config", "/copy", "/clear", "/new", "/model", "/plan", "/quit", "/exit", "/status"];

function entryRows({ kind, text }: Entry, width: number): string[] {
  const fold = (words: string) => dim(cut(`    ▸ ${words.split("\n")[0]}`, width));
  switch (kind) {
    case "prompt": {
      const rows = wrap(text, width - 3).map(
        (row, n) => (n ? band("  ") : bandGutter("› ")) + band(pad(row, width - 2)),
      );
      return ["", band(pad("", width)), ...rows, band(pad("", width))];
    }
    case "shell":
      return ["", ...hang(bold("• "), `You ran ${text}`, width), dim("  └ (no output)")];
    case "reply":
      return ["", ...markdown(dim("• "), text, width)];
    case "running":
      return ["", fold(`Running ${text}`)];
    case "ran":
      return ["", fold(`Ran ${text}`)];
    case "denied":
      return [
        "",
        ...hang(sgr("38;5;1")("✗ "), `You canceled the request to run ${text}`, width),
        ...entryRows({ kind: "interrupted", text }, width),
      ];
    case "timing":
      return ["", dim(cut(`  Worked for ${text === "0" ? "<1" : text}s • 08:30`, width))];
    case "error":
      return ["", ...wrap(`■ ${text}`, width).map(sgr("38;5;1"))];
    case "interrupted":
      return ["", ...wrap("■ Conversation interrupted - use /feedback if something went wrong", width)];
    case "notice":
      return ["", ...hang(dim("• "), text, width)];
  }
}

function choices({ options, selected }: Dialog, width: number, indent = ""): string[] {
  return options.flatMap((option, n) => {
    const rows = hang(`${n === selected ? "›" : " "} ${n + 1}. `, option, width - indent.length);
    return rows.map((row) => indent + (n === selected ? chosen(pad(row, width - indent.length)) : row));
  });
}

function dialogRows(view: View, dialog: Dialog, width: number): string[] {
  const say = (text: string, style = plain) => hang("  ", text, width, style);
  const options = ["", ...choices(dialog, width, dialog.kind === "ask" ? "  " : ""), ""];
  switch (dialog.kind) {
    case "ask":
      return [
        ...["", ...say("Question 1/1 (1 unanswered)", dim), ...say(dialog.subject, sgr("38;2;99;168;248"))],
        ...[...options, ...say("tab to add notes | enter to submit answer | esc to interrupt")],
      ];
    case "trust":
      return [
        ...["", ...say("Folder access", bold), ...say(view.cwd, dim), ""],
        ...say(
          "Trust this folder? Codex can read, edit, and run files here, subject to your permission settings. Folder " +
            "settings can run code automatically, even without a model request. Continue only if you trust these " +
            "files. Your trust decision will be saved.",
        ),
        ...[...options, ...say("enter continue · esc back · ^c quit", dim)],
      ];
    case "hooks":
      return [
        ...["", ...say("Hooks need review", bold), ...say("1 hook is new or changed.", sgr("38;5;3"))],
        ...[...say("Hooks can run outside the sandbox after you trust them.", dim), ""],
        ...[...options, ...say("enter confirm · esc skip", dim)],
      ];
    case "login":
      return [
        ...[...say("Welcome to Codex, OpenAI's command-line coding agent"), ""],
        ...say(
          "Sign in with ChatGPT to use Codex as part of your paid plan\nor connect an API key for usage-based billing",
        ),
        ...dialog.options.flatMap((text, n) => [
          "",
          ...hang(`${n === dialog.selected ? ">" : " "} ${n + 1}. `, text, width),
        ]),
        ...["", ...say("Press enter to continue", dim)],
      ];
    case "model":
      return ["", ...say("Select Model and Effort", bold), ...options, ...say("enter select · esc back", dim)];
    default:
      return [
        ...["", ...say("Would you like to run the following command?", bold), "", ...say("Environment: local"), ""],
        ...[...say("Reason: Needs to write a file."), "", ...say(`$ ${dialog.subject}`), ""],
        ...[...options, ...say("Press enter to confirm or esc to cancel", dim)],
      ];
  }
}

function composer(view: View, width: number, height: number): string[] {
  const rule = ruleGrey("─".repeat(width));
  const { editor, workingSince, shellMode } = view;
  const gutter = shellMode ? sgr("1;38;5;9")("! ") : `${bold("›")} `;
  const body = editor.text
    ? editor.rows(width - 3, { cursor: false, most: height - 6 })
    : [dim(cut("Ask Codex to do anything", width - 3, ""))];
  const working = `${editor.text ? "tab to queue message" : "← for agents"} · esc to interrupt`;
  const hint = workingSince ? working : shellMode ? "Shell mode" : editor.text ? "" : "← for agents · ? for shortcuts";
  return [
    rule,
    ...body.map((row, n) => (n ? "  " : gutter) + row),
    rule,
    `  ${sgr("38;2;246;226;183")(cut(`mock-model default · ${shortCwd(view)}`, width - 2))}`,
    `  ${cut(hint, width - 2)}`,
  ];
}

export const codex: Look = {
  commands: COMMANDS,
  pasteToken: (text) => ([...text].length > 1000 ? `[Pasted Content ${[...text].length} chars]` : undefined),
  apiError: (status) =>
    status === 429
      ? "exceeded retry limit, last status: 429 Too Many Requests"
      : '{"error":{"type":"invalid_request_error","message":"scripted failure"}}',

  title(view) {
    if (view.workingSince && view.dialog) return `[ ! ] Action Required | ${basename(view.cwd)}`;
    return view.workingSince ? `${spin(BRAILLE)} ${basename(view.cwd)}` : basename(view.cwd);
  },

  options: (kind, _, subject) =>
    ({
      gate: [
        "Yes, proceed (y)",
        `Yes, and don't ask again for commands that start with \`${subject}\` (p)`,
        "No, and tell Codex what to do differently (esc)",
      ],
      ask: ["None of the above"],
      model: ["mock-model (current)", "other-model"],
      trust: ["Trust and continue", "Quit"],
      hooks: ["Review hooks", "Trust all and continue", "Continue without trusting (hooks won't run)"],
      login: ["Sign in with ChatGPT", "Sign in with Device Code", "Sign in another way"],
    })[kind as string] ?? [],

  draw(view, width, height) {
    const { dialog } = view;
    if (dialog && ["trust", "hooks", "login"].includes(dialog.kind))
      return dialogRows(view, dialog, width).slice(-height);
    const header = [
      "",
      `  ${sgr("38;2;99;168;248")(">_ ")}${bold("OpenAI Codex")}${dim(cut(" (v0.177.3)", width - 17))}`,
      `     ${dim(cut(shortCwd(view), width - 5))}`,
      ...(view.mode === "bypassPermissions" ? [dim(cut("  permissions: YOLO mode", width))] : []),
    ];
    const top = lastRows(header, view, height, (entry) => entryRows(entry, width));
    if (dialog) return stack(top, dialogRows(view, dialog, width), height);

    const queued = view.queue.flatMap(({ text }) => hang(dim("  ↳ "), text, width, sgr("2;3")).slice(0, 3));
    if (queued.length) {
      queued.unshift(dim("• ") + cut("Queued follow-up inputs", width - 2));
      queued.push(dim(cut("    shift+← edit last queued message", width)));
    }
    const menu = menuOf(view, COMMANDS).map((name, n) => (n ? `  ${name}` : chosen(pad(`› ${name}`, width))));
    const quiet = view.workingSince && view.history.at(-1)?.kind !== "reply";
    const working = quiet
      ? ["", cut(`${spin("••◦◦")} Working (${secondsWorked(view)}s • esc to interrupt)`, width)]
      : [];
    return stack(top, [...working, ...queued, "", ...menu, ...composer(view, width, height)], height);
  },
};
