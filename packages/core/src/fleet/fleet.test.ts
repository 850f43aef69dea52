import { expect, test } from "bun:test";
import { unreadable } from "../agents/box";
import { worthKeeping } from "./journal";
import { activityOf } from "./look";
import { pickAgent } from "./occupant";

test.each([
  [{}, "done", null, "idle"],
  [{}, "working", null, "working"],
  [{ background: ["1 shell"] }, "working", null, "idle"],
  [{}, "working", "shell", "idle"],
  [{}, "idle", "busy", "working"],
  [{ working: true }, "idle", null, "working"],
  [{ dialog: { kind: "trust" } }, "idle", null, "blocked"],
  [{ composer: "unreadable" }, "blocked", null, "blocked"],
  [{ composer: "unreadable" }, "idle", "idle", "unreadable"],
])("%j with herdr's %s and the agent's %s is %s", (change, status, word, activity) => {
  expect(activityOf({ ...unreadable(80), composer: "empty", ...change }, status, word)).toBe(activity);
});

test.each([
  [[["bash"]], "claude", undefined],
  [[["vim", "claude"]], "claude", undefined],
  [[["claude"], ["codex", "exec"]], "codex", "claude"],
  [[["bash", "start.sh"], ["codex"]], undefined, "codex"],
])("a foreground of %j, listed as %s, holds %s", (commands, listed, backend) => {
  const foreground_processes = commands.map((argv, index) => ({ pid: 10 + index, name: argv[0], argv }));
  expect(pickAgent({ foreground_process_group_id: 10, foreground_processes }, listed)?.[0].backend).toBe(backend);
});

test("a busy neighbour does not push a quiet agent's last mission out of the journal", () => {
  const entry = (key, name) => ({ key, name, marker: `M${key}`, state: "sent" });
  const busy = Array.from({ length: 3000 }, (_, key) => entry(key, "busy"));
  const kept = worthKeeping([entry("older", "quiet"), entry("last", "quiet"), ...busy]);
  expect(kept.map(({ key }) => key)).toEqual(["last", ...busy.slice(-1000).map(({ key }) => key)]);
});
