// Screens of Claude Code 2.1.358, Codex 0.177.3 and pi 1.10.0 in herdr 0.8.2. The readings are model-labelled.
import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { markerOnScreen } from "./marker";
import { AGENTS } from "./registry";

const FOLDER = join(import.meta.dir, "../../../../tests/fixtures/screens-edge");
const AT_REST = {
  composer: "empty",
  draftCut: false,
  dialog: null,
  working: false,
  background: [],
  stop: null,
  notice: null,
  marker: false,
};
const labelled = (...labels) => labels.map((label) => ({ label }));
const scrolled = (from) => ({ composer: "draft", draftCut: true, draft: expect.stringMatching(`^line ${from}\nline`) });
const limited = { stop: { cause: "usage_limit" } };
const unknown = { notice: expect.stringContaining("/nosuch") };
const interrupted = { stop: { cause: "interrupted" } };

/** How each screen differs from an agent at rest. A number in a name is the pane's width. */
const SCREENS = {
  "claude-argument-hint": { composer: "draft", draft: "/compact" },
  "claude-background-done": {},
  "claude-background-shell": { background: ["1 shell"] },
  "claude-context-low": { contextPercent: 98 },
  "claude-dark-ansi-marker": { marker: true },
  "claude-draft-scrolled": { ...scrolled(46), ...limited, ...unknown },
  "claude-draft-scrolled-up": { ...scrolled(12), ...limited, ...unknown },
  "claude-gate-47": {
    composer: "none",
    dialog: {
      kind: "permission",
      options: labelled(
        "Yes",
        "Yes, and always allow access to /home/user/repo from this project",
        "Yes, and switch to auto mode · auto mode handles these prompts for you",
        "No",
      ),
    },
  },
  "claude-light-ansi-marker": { marker: true },
  "claude-light-ansi-working": { working: true, marker: true },
  "claude-light-marker": { marker: true },
  "claude-light-working": { working: true, marker: true },
  "claude-question-20": { composer: "none", dialog: { kind: "question", options: [] } },
  "claude-question-47": {
    composer: "none",
    dialog: {
      question: "Ask · Choice\nWhich of these two databases should the service use?",
      options: labelled("Postgres with a read replica in each of the regions", "SQLite", "Type something else"),
    },
  },
  "claude-rate-limit": limited,
  "claude-unknown-command": { ...limited, ...unknown },
  "claude-working-draft-20": { composer: "draft", draft: "my draft", working: true },
  "codex-background-47": { background: ["1 background terminal"] },
  "codex-draft-scrolled-47": { ...scrolled(36), ...unknown, background: ["1 background terminal"] },
  "codex-gate-47": {
    composer: "none",
    dialog: {
      kind: "permission",
      options: labelled(
        "Yes, proceed (y)",
        "Yes, and don't ask again for commands that start with `touch a-file-with-a-rather-long-name.txt` (p)",
        "No, and tell Codex what to do differently (esc)",
      ),
    },
  },
  "codex-rate-limit-47": { stop: { detail: "exceeded retry limit, last status: 429 Too Many Requests" } },
  "codex-thinking-20": { working: true },
  "codex-unknown-47": { composer: "draft", draft: "/nosuch x", ...unknown, background: ["1 background terminal"] },
  "codex-working-draft-20": { composer: "draft", draft: "draft", working: true },
  "pi-api-error": { stop: { cause: "api_error" } },
  "pi-draft-scrolled": { ...scrolled(29), ...interrupted },
  "pi-interrupted": interrupted,
  "pi-picker": { composer: "none", dialog: { kind: "other" }, ...interrupted },
  // The marker stands alone on a row, as a tool's output.
  "pi-tool": { contextPercent: 0 },
};

test("every screen has a reading", () => {
  expect(readdirSync(FOLDER).sort()).toEqual(
    Object.keys(SCREENS)
      .map((name) => `${name}.ansi`)
      .sort(),
  );
});

test.each(Object.entries(SCREENS))("%s", (name, differences) => {
  const screen = AGENTS[name.split("-")[0]].readScreen(readFileSync(join(FOLDER, `${name}.ansi`), "utf8"));
  const marker = markerOnScreen(screen, "TASK_DONE_ab12cd34ef56") !== null;
  expect({ ...screen, marker }).toMatchObject({ ...AT_REST, ...differences });
});
