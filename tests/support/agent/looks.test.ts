import { describe, expect, test } from "bun:test";
import { AGENTS } from "../../../packages/core/src/agents/registry";
import { Editor } from "./editor";
import { claude } from "./looks/claude";
import { codex } from "./looks/codex";
import { pi } from "./looks/pi";
import { widthOf } from "./text";
import type { View } from "./view";

const WIDTHS = [20, 21, 33, 47, 94, 200];
const DRAFT = "refactor the tokenizer so that it streams 日本語\n\n/a/path/that/is/wider/than/a/narrow/pane";

describe.each([
  ["claude", claude],
  ["codex", codex],
  ["pi", pi],
] as const)("%s", (backend, look) => {
  /** Draws it, checks that it fits, and reads it as the binaries do. */
  function read(width: number, change: Partial<View>) {
    const history: View["history"] = [
      { kind: "reply", text: "**All** done." },
      { kind: "prompt", text: DRAFT },
    ];
    const idle = { backend, cwd: "/home/user/proj", mode: "auto", shellMode: false, queue: [], backgroundTasks: 0 };
    const rows = look.draw({ ...idle, history, editor: new Editor(), ...change }, width, 39);
    expect(rows.length).toBeLessThanOrEqual(39);
    expect(rows.filter((row) => widthOf(row) > width)).toEqual([]);
    return AGENTS[backend].readScreen(rows.join("\r\n"));
  }

  test.each(WIDTHS)("a placeholder, a draft and a running turn at %d columns", (width) => {
    expect(read(width, { placeholder: "run the tests and the linter" })).toMatchObject({
      composer: "empty",
      working: false,
    });
    expect(read(width, { workingSince: Date.now() })).toMatchObject({ composer: "empty", working: true });
    const editor = new Editor();
    editor.set(DRAFT);
    expect(read(width, { editor }).draft?.replace(/\s/g, "")).toBe(DRAFT.replace(/\s/g, ""));
  });

  if (backend === "pi") return;
  test.each(WIDTHS)("a gate at %d columns", (width) => {
    const options = look.options("gate", { cwd: "/home/user/proj" } as View, "touch x");
    const { dialog } = read(width, { dialog: { kind: "gate", subject: "touch x", options, selected: 0, answer() {} } });
    expect(dialog?.kind).toBe("permission");
    expect(dialog?.options).toHaveLength(options.length);
  });
});
