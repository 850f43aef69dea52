// Each binary but pm, alone in a folder and with no environment at all, does a real job.
import { expect, test } from "bun:test";
import { constants, copyFileSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { BIN, binaries } from "../../scripts/dev/tools";
import { world } from "../support/world";

test("each binary but pm works alone under env -i", async () => {
  await using w = await world();
  const tried = new Set(["pm"]);
  // With no HOME a binary would use the real user's, so those that keep state are told of this one, and of nothing else.
  const alone = async (name, args, options = {}) => {
    const folder = w.path("alone", name);
    mkdirSync(folder, { recursive: true });
    copyFileSync(join(BIN, name), join(folder, name), constants.COPYFILE_FICLONE);
    const bare = await w.run(["env", "-i", `./${name}`, "--version"], { cwd: folder });
    expect(bare).toMatchObject({ status: 0, stdout: expect.stringContaining(name) });
    const ran = await w.run(["env", "-i", `HOME=${w.home}`, `./${name}`, ...args], { cwd: folder, ...options });
    rmSync(folder, { recursive: true });
    tried.add(name);
    expect({ name, ...ran }).toMatchObject({ name, status: 0 });
    return ran;
  };
  const server = ["--socket", w.socket];
  const repo = await w.repo();

  const spawned = await alone("agent-spawn", [...server, "--cwd", repo.path, "--backend", "claude"]);
  const target = [...server, "--term", spawned.record.term];
  const sent = await alone("pm-dispatch", [...target, "--file", w.write("job.md", "[[say Alone.]]")]);
  expect((await alone("pm-await", ["-"], { stdin: sent.stdout })).record.answer).toContain("Alone.");
  expect((await alone("pm-inspect", ["read", ...target])).stdout).toContain("Alone.");
  expect((await alone("pm-status", [...target, "--text", "resting"])).record.custom_status).toContain("resting");
  expect((await alone("pm-assign", ["write", ...target])).record).toMatchObject({ result: "created", repo: repo.path });

  await repo.git("worktree", "add", "-b", "pm/parser", w.path("lane"));
  expect((await alone("lane-reconcile", [...server, "--repo", repo.path])).record.branch).toBe("pm/parser");
  const generated = await alone("herdr-config-gen", [
    "--source",
    w.write("own.toml", "onboarding = false\n"),
    "--no-check",
  ]);
  expect(w.read(generated.stdout.trim())).toContain("resume_agents_on_restore = false");
  const pid = await w.serverPid();
  expect((await alone("restore-cleanup", ["record", ...server, "--pid", String(pid)])).record.pid).toBe(pid);
  expect((await alone("restart-guard", ["match", "--", "herdr server stop"])).record.ok).toBe(true);

  const sleeper = w.start(["sleep", "600"]);
  const run = await alone("retire-run", ["identify", "--pid", String(sleeper.pid)]);
  await alone("retire-run", ["-"], { stdin: run.stdout });
  expect((await sleeper.done).signal).toBe("SIGTERM");
  const inside = await alone("herdr-throwaway", [
    "run",
    "--herdr",
    w.herdr,
    "--no-client",
    "--",
    "/bin/sh",
    "-c",
    'echo "in $HERDR_SESSION"',
  ]);
  expect(inside.stdout + inside.stderr).toContain("in repro-");
  expect([...tried].sort()).toEqual(binaries());
});
