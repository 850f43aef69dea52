// A full disk, and a state folder that is read-only or damaged.
import { expect, test } from "bun:test";
import { appendFileSync, existsSync, readdirSync, statSync, utimesSync } from "node:fs";
import { agentLog, prompts } from "../support/agent/log";
import { contentsOf, onFullDisk, whileReadOnly } from "../support/hardship";
import { lanesIn } from "../support/lanes";
import { type World, world } from "../support/world";

const HARDSHIPS = [
  ["a full disk", "disk_full", onFullDisk],
  ["a read-only state folder", "permission_denied", whileReadOnly],
] as const;

const journalOf = (w: World) => `${w.state}/.drover/journal.jsonl`;

/** An agent named api, with a mission, an assignment and a mark in the state folder. */
async function settled(w: World, mission = "") {
  await w.repo();
  const { record } = await w.run(["agent-spawn", "--name", "api", "--cwd", "repo"]);
  await w.must(["pm-dispatch", "--name", "api", "--file", w.write("m.md", `Go. ${mission}`)]);
  await w.must(["pm-assign", "write", "--name", "api", "--mandate", "Keep it tidy"]);
  await w.must(["restart-guard", "turn-end", "api", "--restarted"]);
  return record;
}

test.concurrent.each(HARDSHIPS)("%s: each writer names the file, and changes nothing", async (_, reason, under) => {
  await using w = await world();
  const api = await settled(w, "[[silent]]");
  await w.until(() => agentLog(w.home, { event: "end" }).length === 1);
  await w.pane(api).type("my draft");
  await w.pane(api).waitFor("my draft");
  const other = await w.agent();
  // A file's last block may have room for one more line.
  appendFileSync(journalOf(w), "\n".repeat(65536 - statSync(journalOf(w)).size));
  const [before, panes] = [contentsOf(w.state), (await w.panes()).length];

  for (const line of [
    `pm-dispatch --term ${other.term} --text hello`,
    "pm-dispatch --name api --text hello --clear-stray",
    "agent-spawn --name web --cwd repo",
    "agent-spawn --cwd repo",
    "pm-assign write --name api --mandate Other",
    "restart-guard turn-end api --restarted",
    `restore-cleanup record --pid ${await w.serverPid()}`,
    "herdr-throwaway start --no-client",
    `pm dispatch --term ${other.term} --text hello | tr -d '\\n'; exit \${PIPESTATUS[0]}`,
  ]) {
    const { status, record } = await under(w, w.state, line);
    expect({ line, status, reason: record?.reason }).toEqual({ line, status: 1, reason });
    expect(record.message ?? record.error).toContain(w.state);
    expect(contentsOf(w.state)).toEqual(before);
  }
  expect(prompts(w.home)).toHaveLength(1);
  expect(await w.panes()).toHaveLength(panes);
  expect(await w.pane(api).screen()).toContain("my draft");
  expect((await w.run(["pm-dispatch", "--term", other.term, "--text", "hello"])).record.result).toBe("sent");
});

test.concurrent.each(HARDSHIPS)("%s: readers work, and a wait still tells its ending", async (_, __, under) => {
  await using w = await world();
  await settled(w);
  appendFileSync(journalOf(w), "\n".repeat(65536 - statSync(journalOf(w)).size));
  const waited = await under(w, w.state, "pm-await --name api");
  expect(waited).toMatchObject({ status: 0, record: { result: "marker" } });
  expect(waited.stderr).toContain("The ending is not in the journal");
  const read = await under(
    w,
    w.state,
    "pm-inspect list && pm-assign list && restart-guard status && agent-spawn --list",
  );
  expect(read).toMatchObject({ status: 0, records: [{ ok: true }, { ok: true }, { ok: true }, { ok: true }] });
});

test.concurrent("a full disk does not stop a pause, and a read-only folder never passes for one", async () => {
  await using w = await world({ server: false });
  w.write(`${w.state}/other`, "");
  const refused = await whileReadOnly(w, w.state, "pm-status pause");
  expect(refused).toMatchObject({ status: 1, record: { reason: "permission_denied" } });
  expect(await onFullDisk(w, w.state, "pm-status pause")).toMatchObject({ status: 0 });
  expect(existsSync(`${w.state}/PAUSE`)).toBe(true);
});

test.concurrent.each(HARDSHIPS)("%s: a lane whose ignored files cannot be saved is kept", async (_, reason, under) => {
  await using w = await world();
  const lanes = await lanesIn(w, "repo");
  await lanes.sh("put .gitignore .env; landed a");
  const only = w.write(lanes.folder("a", ".env"), "the only copy");
  w.write(`${w.state}/other`, "");
  const { status, stdout } = await under(w, w.state, "lane-reconcile --repo repo --prune");
  expect({ status, stdout }).toEqual({ status: 1, stdout: expect.stringContaining(reason) });
  expect(w.read(only)).toBe("the only copy");
  expect((await lanes.reconcile(["--prune"])).by.a).toMatchObject({ result: "pruned", saved: [".env"] });
});

test.concurrent("a full disk leaves the last generated config whole", async () => {
  await using w = await world({ server: false });
  await w.must(["herdr-config-gen", "--no-check"]);
  appendFileSync(w.configPath, "# edited\n");
  const before = contentsOf(w.path(".config"));
  const { status, record } = await onFullDisk(w, w.path(".config"), "herdr-config-gen --no-check --json");
  expect({ status, message: record.message }).toEqual({ status: 1, message: expect.stringMatching(/ENOSPC|EFBIG/) });
  expect(contentsOf(w.path(".config"))).toEqual(before);
});

test.concurrent("a damaged file is named and kept, and the next run works", async () => {
  await using w = await world();
  const { term } = await settled(w);
  await w.must(["pm-await", "--name", "api"]);
  await w.must(["restore-cleanup", "record", "--pid", `${await w.serverPid()}`]);
  const server = readdirSync(`${w.state}/.drover/servers`).find((file) => file.endsWith(".json"));
  const junk = "\0\0\0\x7f half a rec\n";
  for (const [file, line] of [
    ["journal.jsonl", "pm-dispatch --name api --text hello"],
    ["guard/api.json", "restart-guard boot api"],
    ["agents/api.json", "pm-inspect resolve --name api"],
  ]) {
    const path = w.write(`${w.state}/.drover/${file}`, junk);
    const { status, record } = await w.sh(line);
    expect({ line, status, record }).toMatchObject({ line, status: 1, record: { reason: "state_damaged" } });
    expect(record.message).toContain(path);
    expect(w.read(record.set_aside)).toBe(junk);
  }
  // Without its record a server is not ours, which is the safe reading.
  w.write(`${w.state}/.drover/servers/${server}`, junk);
  const unrecorded = await w.sh("restore-cleanup server");
  expect(unrecorded).toMatchObject({ status: 3, stderr: expect.stringContaining("is damaged. It is kept as") });
  expect(prompts(w.home)).toHaveLength(1);
  w.write(`${w.state}/.drover/locks/journal.lock`, junk.repeat(100));
  expect((await w.run(["pm-dispatch", "--term", term, "--text", "hello"])).record.result).toBe("sent");
});

test.concurrent("a damaged journal on a full disk stays as it is, under one name", async () => {
  await using w = await world();
  await settled(w);
  await w.must(["pm-await", "--name", "api"]);
  appendFileSync(journalOf(w), "junk\n");
  const before = contentsOf(w.state);
  expect((await onFullDisk(w, w.state, "pm-dispatch --name api --text hello")).record.reason).toBe("disk_full");
  expect(contentsOf(w.state)).toEqual(before);
});

test.concurrent("a file in the state folder's place is named by every binary that needs the folder", async () => {
  await using w = await world();
  const { term } = await w.agent();
  await w.repo();
  const file = w.write("elsewhere/herdr-pm", "mine");
  for (const line of [
    `pm-dispatch --term ${term} --text hello`,
    `pm-await --term ${term}`,
    "agent-spawn --cwd repo",
    "pm-inspect list",
    "pm-status pause",
    "pm-assign list",
    "restart-guard boot api",
    "restore-cleanup --name api",
    "herdr-throwaway list",
  ]) {
    const { status, record } = await w.sh(line, { env: { XDG_STATE_HOME: w.path("elsewhere") } });
    const named = { reason: "bad_path", message: expect.stringContaining(file) };
    expect({ line, status, record }).toMatchObject({ line, status: 1, record: named });
  }
  expect([w.read(file), prompts(w.home)]).toEqual(["mine", []]);
});

test.concurrent("a month's journal shrinks, keeps a quiet agent's mission, and leaves no scratch copy", async () => {
  await using w = await world();
  await settled(w);
  const { record: ended } = await w.run(["pm-await", "--name", "api"]);
  const entry = JSON.parse(w.read(journalOf(w)).split("\n")[0]);
  const stranger = { ...entry, name: "busy", session: null, process: { ...entry.process, pid: 1 }, marker: "M_1" };
  const month = Array.from({ length: 5000 }, (_, key) => `${JSON.stringify({ ...stranger, key: `${key}` })}\n`);
  appendFileSync(journalOf(w), month.join(""));
  const [abandoned, recent] = ["a", "b"].map((hex) =>
    w.write(`${w.state}/.drover/.journal.jsonl.${hex.repeat(12)}.tmp`, "x"),
  );
  utimesSync(abandoned, 0, 0);

  await w.must(["pm-dispatch", "--name", "api", "--text", "hello"]);
  expect(w.read(journalOf(w)).split("\n").length).toBeLessThan(1010);
  expect([existsSync(abandoned), existsSync(recent)]).toEqual([false, true]);
  expect((await w.run(["pm-await", "--name", "api"])).record).toMatchObject({ result: "marker", marker: ended.marker });
});
