// The command-line contract that every binary keeps.
import { expect, test } from "bun:test";
import { chmodSync, copyFileSync, existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { BIN, binaries } from "../../scripts/dev/tools";
import { prompts } from "../support/agent/log";
import { until, world } from "../support/world";

const OWN = binaries().filter((name) => name !== "pm");

test.concurrent("a stranger's .env and bunfig.toml change nothing, and no preload runs", async () => {
  await using w = await world({ server: false });
  w.write("repo/evil.js", `require("fs").writeFileSync(${JSON.stringify(w.path("ran"))}, "")`);
  w.write("repo/bunfig.toml", 'preload = ["./evil.js"]');
  w.write("repo/.env", `HERDR_SOCKET_PATH=${w.path("evil.sock")}`);
  const cwd = w.path("repo");
  for (const name of binaries()) {
    const { status } = await w.run([name, "--help"], { cwd });
    await w.run([name, "--help"], { cwd, env: { BUN_OPTIONS: "--preload ./evil.js" } });
    expect([name, status, existsSync(w.path("ran"))]).toEqual([name, 0, false]);
  }
  const { record } = await w.run(["pm-dispatch", "--term", "t", "--text", "x"], { cwd });
  expect(record).toMatchObject({ reason: "server_down", socket: expect.stringMatching(/herdr\.sock$/) });
});

test.concurrent("every binary has plain help that ends with examples, and strict flags", async () => {
  await using w = await world({ server: false });
  for (const name of OWN) {
    const help = await w.run([name, "--help"]);
    expect(help.stdout).toMatch(
      new RegExp(`\\nFlags\\n[^\\x1b]*--json[^\\x1b]*\\nExamples\\n[^\\x1b]*${name}[^\\x1b]*$`),
    );
    const typo = await w.run([name, "--jsno"]);
    expect([name, typo.status, typo.stderr]).toEqual([name, 2, expect.stringContaining("Did you mean --json?")]);
  }
});

test.concurrent("a pipe passes failures on, skips empty lanes, and acts on each record as it arrives", async () => {
  await using w = await world();
  const agent = await w.agent();
  const job = w.start(["pm-dispatch", "-", "--text", "go"], { stdin: "pipe" });
  const failed = '{"kind":"agent","ok":false,"reason":"gave_up","exit":7}';
  job.write(
    `{"kind":"lane","ok":true,"branch":"pm/a"}\n${failed}\n{"kind":"lane","ok":true,"branch":"pm/b","term":"${agent.term}"}\n`,
  );
  await until(() => job.records.length === 2, "two records before the end of input");
  job.write('{"kind":"run","ok":true,"pid":1}\n');
  job.end();
  const { status, stdout, records } = await job.done;
  expect([status, stdout.split("\n")[0]]).toEqual([7, failed]);
  expect(records.slice(1)).toMatchObject([
    { ok: true, branch: "pm/b" },
    { reason: "wrong_kind", exit: 2 },
  ]);
  expect(prompts(w.home)).toEqual(["go"]);

  expect(await w.run(["pm-dispatch", "-", "--text", "go"], { stdin: "" })).toMatchObject({
    status: 2,
    record: { reason: "no_target" },
  });
  expect((await w.run(["pm-dispatch", "-", "--text", "-"], { stdin: "" })).stderr).toContain("asked for twice");
});

test.concurrent("--print gives one bare field, and a terminal gets text", async () => {
  await using w = await world();
  const agent = await w.agent();
  const dry = ["pm-dispatch", "--term", agent.term, "--text", "go", "--dry-run"];
  expect((await w.run([...dry, "--print", "process.pid"])).stdout).toBe(`${await agent.pid()}\n`);
  const tty = w.terminal(dry);
  await tty.done;
  await until(() => tty.output.includes(`Would send to ${agent.term}: go`), "the text");
  expect(tty.output).not.toContain("{");
});

test.concurrent("a server that is too old is named as that", async () => {
  await using w = await world({ standIn: true });
  await w.faults.version("0.7.1");
  const { record } = await w.run(["pm-dispatch", "--term", "t", "--text", "x"]);
  expect(record).toMatchObject({ reason: "herdr_too_old", message: expect.stringContaining("0.7.1") });
});

test.concurrent("a socket that is denied is not a server that is down", async () => {
  await using w = await world();
  // Root may open any socket, so it runs a copy of the binary as nobody.
  const asNobody = process.getuid() === 0 ? ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] : [];
  const binary = w.path("pm-dispatch");
  copyFileSync(join(BIN, "pm-dispatch"), binary);
  for (let folder = dirname(w.socket); folder.startsWith(w.home); folder = dirname(folder)) chmodSync(folder, 0o755);
  chmodSync(w.socket, 0);
  const { record } = await w.run([...asNobody, binary, "--term", "t", "--text", "x"]);
  chmodSync(w.socket, 0o600);
  expect(record).toMatchObject({ reason: "socket_denied", message: expect.stringContaining("sandbox") });
});
