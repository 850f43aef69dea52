import { describe, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { markerOnScreen } from "./marker";
import { AGENTS } from "./registry";

const FOLDER = join(import.meta.dir, "../../../../tests/fixtures/screens");
const index = JSON.parse(readFileSync(join(FOLDER, "index.json"), "utf8"));
const read = (name) => AGENTS[name.split("/")[0]].readScreen(readFileSync(join(FOLDER, `${name}.ansi`), "utf8"));
const tight = (text) => text?.replace(/\s/g, "") ?? null;

describe("every recorded screen is read as its index says", () => {
  test("the index lists every screen", () => {
    const files = readdirSync(FOLDER, { recursive: true }).filter((file) => /^(claude|codex|pi)\/.*\.ansi$/.test(file));
    expect(index.screens.map((entry) => entry.file).sort()).toEqual(files.sort());
  });

  test.each(index.screens.map((entry) => [entry.file, entry]))("%s", (file, entry) => {
    const screen = read(file.replace(".ansi", ""));
    expect(screen.composer).toBe(entry.composer);
    expect(tight(screen.draft)).toBe(tight(entry.draft));
    if (entry.draft_rows) expect(screen.draft.split("\n").map((row) => row.trimEnd())).toEqual(entry.draft_rows);
    expect(screen.placeholder).toBe(entry.placeholder ?? null);
    expect(screen.shellMode).toBe(entry.mode === "shell");
    expect(screen.queued).toEqual(entry.queued ? [entry.queued] : []);
    expect(screen.dialog !== null).toBe(entry.waiting_on_human);
    expect(markerOnScreen(screen, index.marker_text) !== null).toBe(entry.marker);
    expect(screen.working).toBe(entry.herdr_status === "working");
    expect(screen.menu).toBe(file.includes("-menu"));
    if (["empty", "draft"].includes(entry.composer)) expect(screen.width).toBe(entry.width);
  });
});
