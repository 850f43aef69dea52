// herdr-throwaway in steps, and what its cleanup may and may not touch.
import { expect, setDefaultTimeout, test } from "bun:test";
import { existsSync, rmSync } from "node:fs";
import { bareWorld, filesIn, paneVariables, throwaway, traces } from "../support/throwaway";
import { quote, until } from "../support/world";

setDefaultTimeout(240_000);

const verb = (w, ...args) => w.run(["herdr-throwaway", ...args]);
const start = async (w, ...flags) => JSON.parse(await w.must(throwaway(w, "start", ...flags)));

async function arrangement(w) {
  const { snapshot } = await w.call("session.snapshot");
  const panes = snapshot.panes.map(({ pane_id, terminal_id, focused }) => [pane_id, terminal_id, focused]);
  return { panes, focused: snapshot.focused_pane_id, layouts: snapshot.layouts };
}

test.concurrent("start, exec, evidence, list and stop do a run in steps", async () => {
  await using w = await bareWorld();
  const before = await traces(w);
  const { name, pane, socket, report, evidence } = await start(w, "--env", "FLAVOUR=mint", "--size", "100x30");
  expect((await verb(w, "list")).records).toMatchObject([{ name, state: "running", socket }]);

  const elsewhere = { env: { XDG_CONFIG_HOME: w.path("other"), HERDR_SESSION: "other" } };
  const script = "echo $FLAVOUR $THROWAWAY_PANE; herdr workspace create; sleep 600 & exit 5";
  const made = await w.run(["herdr-throwaway", "exec", name, "--", "sh", "-c", script], elsewhere);
  expect([made.status, made.stdout.split("\n")[0]]).toEqual([5, `mint ${pane}`]);
  // The client outlives `start`, so a later pane gets its size too.
  await until(async () => (await w.callAt(socket, "pane.list")).panes[1].scroll.viewport_rows === 29);
  await Promise.all([1, 2, 3].map((n) => verb(w, "exec", name, "--", "echo", `parallel ${n}`)));
  const plain = await verb(w, "exec", name, "--", w.write("plain", 'echo "[$1]"', 0o755), "a b");
  expect([plain.status, plain.stdout]).toEqual([0, "[a b]\n"]);
  const broken = await verb(w, "exec", name, "--", w.write("broken", "#!/no/such/shell\n", 0o755));
  expect(broken.status).toBeOneOf([126, 127]);
  expect(w.read(report)).toContain("Not run yet");

  const { record } = await verb(w, "evidence", name);
  expect(JSON.parse(filesIn(record.snapshot)["session.json"]).panes).toHaveLength(2);
  expect(await verb(w, "exec", name, "--dry-run", "--", "touch", "ran")).toMatchObject({
    record: { result: "would_run" },
  });
  expect(await verb(w, "stop", name, "--dry-run")).toMatchObject({ record: { result: "would_remove" } });
  expect((await verb(w, "exec", name, "--", "herdr-throwaway", "stop", name)).record.reason).toBe("inside_session");

  const stopped = await verb(w, "stop", name);
  expect(stopped).toMatchObject({
    status: 0,
    record: { result: "removed", cleanup: { session: "gone", problems: [] } },
  });
  const outputs = Object.entries(filesIn(evidence)).filter(([file]) => /00[234]\/stdout/.test(file));
  expect(outputs.map(([, text]) => text).sort()).toEqual(["parallel 1\n", "parallel 2\n", "parallel 3\n"]);
  expect(existsSync(w.path("ran"))).toBe(false);
  expect(await traces(w)).toEqual(before);
});

test.concurrent.skipIf(process.platform !== "linux")(
  "a secret that only the starting shell held is masked later too",
  async () => {
    await using w = await bareWorld();
    const { name, socket, pane, report } = JSON.parse(
      await w.must(throwaway(w, "start"), { env: { MY_TOKEN: "swordfish" } }),
    );
    await w.callAt(socket, "pane.send_input", { pane_id: pane, text: "echo it is $MY_TOKEN", keys: ["enter"] });
    await w.callAt(socket, "pane.wait_for_output", {
      pane_id: pane,
      source: "visible",
      match: { type: "substring", value: "swordfish" },
    });
    await verb(w, "stop", name);
    expect(w.read(report)).toContain("it is [secret]");
  },
);

test.concurrent("refuses the default session and any that it did not make, running or stale", async () => {
  await using w = await bareWorld();
  const [running, stale] = ["repro-test-260101T000000000", "repro-test-260101T000000001"];
  for (const session of ["default", running, stale]) await w.startServer({ session });
  await w.stopServer(stale);
  const before = await traces(w);
  for (const name of ["default", running, stale, "../x"]) {
    const reason = name === "default" ? "default_session" : "not_ours";
    for (const args of [
      ["stop", name],
      ["evidence", name],
      ["exec", name, "--", "true"],
    ])
      expect(await verb(w, ...args)).toMatchObject({ status: 3, record: { reason } });
  }
  expect(await traces(w)).toEqual(before);
});

test.concurrent("a session that has since taken the name of ours is left alone", async () => {
  await using w = await bareWorld();
  const { name } = await start(w);
  await w.stopServer(name);
  expect((await verb(w, "list")).record.state).toBe("stopped");
  expect(await verb(w, "exec", name, "--", "true")).toMatchObject({ status: 6, record: { reason: "session_stopped" } });
  await w.must(["herdr", "session", "delete", name]);
  await w.startServer({ session: name });
  const pid = await w.serverPid(name);

  for (const args of [
    ["exec", name, "--", "true"],
    ["stop", name, "--dry-run"],
    ["stop", name],
  ])
    expect(await verb(w, ...args)).toMatchObject({ status: 3, record: { reason: "session_replaced" } });
  expect(await traces(w)).toMatchObject({
    sessions: [
      ["default", false],
      [name, true],
    ],
    records: [],
    processes: [pid],
  });
});

test.concurrent("after a kill -9, list shows the orphan and stop removes it, with its command and its pane", async () => {
  await using w = await bareWorld({ server: true });
  const env = paneVariables(w, await w.shell());
  const before = [await traces(w), await arrangement(w)];
  const job = w.start(throwaway(w, "run", "--visible", "--", "sh", "-c", "echo begun; sleep 600"), { env });
  await until(() => job.stdout.includes("begun"));
  const { name, state, report } = (await verb(w, "list")).record;
  expect([state, (await w.panes()).map((pane) => pane.focused)]).toEqual(["running", [true, false]]);
  job.kill("SIGKILL");
  await job.done;

  expect((await verb(w, "list")).records).toMatchObject([
    { name, state: "orphan", hint: `herdr-throwaway stop ${name}` },
  ]);
  expect(await verb(w, "stop", name)).toMatchObject({ status: 0, record: { cleanup: { outer_pane: "closed" } } });
  expect(w.read(report)).toContain("no end was recorded");
  expect([await traces(w), await arrangement(w)]).toEqual(before);
});

test.concurrent.each(["SIGKILL", "SIGTERM"])(
  "%s while the server starts leaves nothing that stop cannot remove",
  async (signal) => {
    await using w = await bareWorld();
    const before = await traces(w);
    const slow = `#!/bin/sh\n[ "$3" = server ] && mkdir -p ~/.config/herdr/sessions/$2 && touch ~/starting && exec sleep 600\nexec ${w.herdr} "$@"\n`;
    const job = w.start(throwaway(w, "start", "--herdr", w.write("slow", slow, 0o755)));
    await until(() => existsSync(w.path("starting")));
    job.kill(signal);
    expect((await job.done).status, job.stdout + job.stderr).toBe(signal === "SIGKILL" ? 137 : 143);
    if (signal === "SIGKILL") await w.must(["herdr-throwaway", "stop", (await verb(w, "list")).record.name]);
    await until(async () => w.processes().length === 0);
    expect(await traces(w)).toEqual(before);
  },
);

test.concurrent("a server that will not stop is ended, though its evidence is gone, and its namesake is not", async () => {
  await using w = await bareWorld({ standIn: true, server: true });
  const before = await traces(w);
  const { name, socket, evidence } = await start(w);
  const pid = await w.serverPid(name);
  await w.faultsAt(socket).override("server.stop", { error: { code: "busy", message: "not now" } });
  rmSync(evidence, { recursive: true });
  w.write(evidence, "a file in the way");
  const { status, record, stderr } = await verb(w, "stop", name);
  expect([status, record.cleanup.problems]).toEqual([0, ["Could not stop the session: not now"]]);
  expect(record.cleanup.signalled).toContain(pid);
  expect(stderr).toContain("The evidence is incomplete");
  expect(await traces(w)).toEqual(before);
});

test.concurrent("a delete that did not happen is reported, and stop can be run again", async () => {
  await using w = await bareWorld();
  const before = await traces(w);
  const liar = w.write("liar", `#!/bin/sh\n[ "$2" = delete ] && exit 0\nexec ${w.herdr} "$@"\n`, 0o755);
  const { status, record } = await w.run(throwaway(w, "run", "--herdr", liar, "--", "true"));
  expect([status, record]).toMatchObject([
    1,
    { reason: "cleanup_failed", result: "left", cleanup: { session: "left" } },
  ]);
  rmSync(liar);
  expect((await w.sh(record.hint)).status).toBe(0);
  expect(await traces(w)).toEqual(before);
});

test.concurrent("a signal in the middle of the cleanup does not cut it short", async () => {
  await using w = await bareWorld();
  const before = await traces(w);
  const stall = '[ "$2" = delete ] && mkdir ~/deleting 2>/dev/null && exec sleep 600';
  const build = w.write("stalls", `#!/bin/sh\n${stall}\nexec ${w.herdr} "$@"\n`, 0o755);
  const job = w.start(throwaway(w, "run", "--herdr", build, "--", "true"));
  await until(() => existsSync(w.path("deleting")));
  job.kill("SIGINT");
  expect((await job.done).record.cleanup).toMatchObject({ complete: true, problems: [] });
  expect(await traces(w)).toEqual(before);
});

test.concurrent("an outer pane that has taken the id of ours is left alone", async () => {
  await using w = await bareWorld({ server: true });
  const env = paneVariables(w, await w.shell());
  const { name } = JSON.parse(await w.must(throwaway(w, "start", "--visible"), { env }));
  // A restart brings our pane's id back as a plain shell, which the user may be typing in.
  await w.restartServer();
  const before = await arrangement(w);
  expect(before.panes).toHaveLength(2);
  expect((await verb(w, "stop", name)).status).toBe(0);
  expect(await arrangement(w)).toEqual(before);
});

test.concurrent("ten runs at once from inside a session, failing and interrupted, leave it as it was", async () => {
  await using w = await bareWorld({ server: true });
  const panes = [await w.shell(), await w.shell(), await w.shell()];
  w.attach({ cols: 300, rows: 60 });
  await until(async () => (await w.panes())[0].scroll.viewport_rows === 59);
  const before = [await traces(w), await arrangement(w)];

  const endings = ["exit 0", "exit 0", "exit 0", "exit 1", "exit 7", "kill -9 $$", "INT", "INT", "TERM", "HUP"];
  const lines = endings.map((ending, n) => {
    const end = /^[A-Z]+$/.test(ending) ? `kill -${ending} $PPID; sleep 600` : ending;
    const script = `herdr workspace create >/dev/null || exit 99; touch up.${n}; until [ -e go ]; do sleep 0.2; done; ${end}`;
    const argv = throwaway(w, "run", ...(n % 3 === 0 ? ["--visible"] : []), "--", "sh", "-c", script);
    return `{ ${argv.map(quote).join(" ")} > record.${n}; echo $? > status.${n}; } &`;
  });
  w.write("ten.sh", `${lines.join("\n")}\nwait; echo all-ended\n`);
  await panes[0].submit("sh ten.sh");
  await until(() => endings.every((_, n) => existsSync(w.path(`up.${n}`))), "ten sessions", 180_000);
  expect((await verb(w, "list")).records.map(({ state }) => state)).toEqual(Array(10).fill("running"));
  expect(await w.panes()).toHaveLength(3 + 4);
  expect((await arrangement(w)).focused).toBe(panes[0].pane);
  w.write("go", "");
  await panes[0].waitFor(/all-ended\n\$/);

  expect(endings.map((_, n) => Number(w.read(`status.${n}`)))).toEqual([0, 0, 0, 1, 7, 137, 130, 130, 143, 129]);
  for (const n of endings.keys())
    expect(JSON.parse(w.read(`record.${n}`)).cleanup).toMatchObject({ complete: true, problems: [] });
  expect([await traces(w), await arrangement(w)]).toEqual(before);
});
