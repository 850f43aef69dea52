// A server that hangs or garbles, and a stdout that is closed.
import { expect, test } from "bun:test";
import { prompts } from "../support/agent/log";
import { contentsOf } from "../support/hardship";
import { lanesIn } from "../support/lanes";
import { lines } from "../support/missions";
import { type World, world } from "../support/world";

const SICKNESSES: [string, string, (w: World) => Promise<void>][] = [
  ["hangs", "server_unresponsive", (w) => w.faults.hang("*")],
  ["garbles", "server_garbled", (w) => w.faults.garble("*")],
  ["answers with nothing in it", "server_garbled", (w) => w.faults.override("*", { result: {} })],
];

test.concurrent.each(SICKNESSES)("a server that %s is named, and nothing changes", async (_, reason, sicken) => {
  await using w = await world({ standIn: true });
  const lanes = await lanesIn(w, "repo");
  await lanes.sh("landed a");
  const { record: api } = await w.run(["agent-spawn", "--name", "api", "--cwd", "repo"]);
  await w.must(["restore-cleanup", "record", "--pid", `${await w.serverPid()}`]);
  const [before, writes] = [contentsOf(w.state), await w.faults.writes()];
  await sicken(w);
  const check = async (line: string) => {
    const { status, stdout } = await w.sh(line);
    expect({ line, status, stdout }).toEqual({ line, status: 1, stdout: expect.stringContaining(`"${reason}"`) });
    expect(stdout).toContain(w.socket);
  };
  await Promise.all(
    [
      "pm-dispatch --name api --text hello",
      "pm-await --name api",
      "agent-spawn --name web --cwd repo",
      "agent-spawn --resume api",
      "pm-inspect list",
      "pm-inspect diagnose --name api",
      "pm-status --name api --text busy",
      "pm-assign write --name api",
      "restore-cleanup --name api",
      `pm dispatch --term ${api.term} --text hello`,
    ]
      .map(check)
      .concat(lanes.reconcile(["--prune"]).then(({ by }) => expect(by.a).toMatchObject({ result: "kept" }))),
  );
  await w.faults.clear();
  expect([contentsOf(w.state), await w.faults.writes()]).toEqual([before, writes]);
});

test.concurrent("the hint for an agent that is gone lists the server that was asked", async () => {
  await using w = await world();
  const { term } = await w.agent();
  const elsewhere = { env: { HERDR_SESSION: "other" } };
  const { record } = await w.run(["pm-dispatch", "--socket", w.socket, "--term", "gone", "--text", "x"], elsewhere);
  expect((await w.sh(record.hint, elsewhere)).records).toMatchObject([{ term }]);
});

test.concurrent("a reply without end is cut off", async () => {
  await using w = await world({ server: false });
  const pour = (socket: Bun.Socket) => {
    while (socket.write(Buffer.alloc(1 << 16, "x")) === 1 << 16);
  };
  using server = Bun.listen({ unix: w.path("flood.sock"), socket: { data: pour, drain: pour, error() {} } });
  const { record } = await w.run(["pm-inspect", "list", "--socket", server.unix]);
  expect(record.reason).toMatch(/^server_(garbled|unresponsive)$/);
});

test.concurrent("a write whose answer is garbled is confirmed from the screen, and not sent again", async () => {
  await using w = await world({ standIn: true });
  const { term } = await w.agent();
  await w.faults.garble("pane.send_input", { after: true });
  expect((await w.run(["pm-dispatch", "--term", term, "--text", "hello"])).record.result).toBe("sent");
  expect(prompts(w.home)).toEqual(["hello"]);
});

/** Runs the line with a stdout whose reader has left. */
const unread = (w: World, line: string, stdin?: string) =>
  w.sh(`pipe=$(mktemp -u); mkfifo $pipe; exec 3<>$pipe >$pipe 3<&-; ${line}`, { stdin });

test.concurrent("with stdout closed, every binary fails and puts its result on stderr", async () => {
  await using w = await world();
  await (await lanesIn(w, "repo")).sh("lane a");
  const pid = await w.serverPid();
  for (const [line, result] of [
    ["agent-spawn --name api --cwd repo", '"result":"started"'],
    ["pm-dispatch --name api --file repo/mission.md", '"marker":"TASK_DONE_'],
    ["pm-await --name api", '"result":"marker"'],
    ["pm-inspect list", '"name":"api"'],
    ["pm-status --name api --text busy", '"custom_status":"busy"'],
    ["pm-assign write --name api", '"slug":"repo"'],
    ["lane-reconcile --repo repo", '"branch":"pm/a"'],
    ["herdr-config-gen --no-check", ".toml"],
    [`restore-cleanup record --pid ${pid}`, `"pid":${pid}`],
    [`retire-run identify --pid ${pid}`, `"pid":${pid}`],
    ["restart-guard boot api", '"suspended":false'],
    ["herdr-throwaway --version", "herdr-throwaway"],
    ["pm capabilities", "state_root"],
  ]) {
    const { status, stderr } = await unread(w, line);
    expect({ line, status, stderr }).toEqual({
      line,
      status: 1,
      stderr: expect.stringContaining("Cannot write to stdout"),
    });
    expect(stderr).toContain(result);
  }
});

test.concurrent("a closed stdout ends a wait at once, but cuts no dispatch off", async () => {
  await using w = await world();
  const [quick, slow] = [await w.agent(), await w.agent({ env: { SCRIPTED_EAT_ENTERS: "2" } })];
  const records = lines(
    { term: quick.term, file: w.write("a.md", "Go.") },
    { term: slow.term, file: w.write("b.md", "[[wait never]]") },
  );
  const sent = await unread(w, "pm-dispatch -", records);
  expect([sent.status, sent.stderr.match(/"result":"sent"/g)?.length, prompts(w.home).length]).toEqual([1, 2, 2]);
  const waited = await unread(w, "pm-await -", records);
  expect(waited).toMatchObject({ status: 1, stderr: expect.stringContaining('"result":"marker"') });
});
