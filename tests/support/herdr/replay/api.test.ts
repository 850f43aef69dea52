// Holds the socket API to the recordings. It runs on real herdr too, which shows that the replay is a fair one.
import { expect, setDefaultTimeout, test } from "bun:test";
import { rmSync } from "node:fs";
import { connect } from "node:net";
import { until } from "../../world";
import { comparable, eventually, recordedWorld, replay, trace } from "./replay";

setDefaultTimeout(180_000);

const open = (w, params = {}) => w.call("workspace.create", { cwd: w.path("repo"), ...params });
const split = (w, target_pane_id) => w.call("pane.split", { target_pane_id, direction: "right" });
const claude = (w, session, options = {}) => w.agent({ cwd: "repo", args: ["--session-id", session], ...options });

async function withRepo(options = {}) {
  const w = await recordedWorld(options);
  await w.repo();
  return w;
}

test.concurrent("panes", async () => {
  await using w = await withRepo();
  const ready = async (id) => (await w.pane(id).waitFor("$")) && w.pane(id);
  await replay(w, "panes", {
    // The stand-in lacks the old spellings of a pane id.
    skip: [9, 10],
    before: {
      14: async () => (await ready("w1:p1")).submit("sleep 30 &"),
      15: () => w.pane("w1:p1").submit("sleep 30 | cat"),
      17: async () => (await ready("w1:p2")).submit("exec sleep 30"),
      24: async () => (await ready("w3:p1")).submit("exit"),
    },
  });
});

test.concurrent("pane-move", async () => {
  await using w = await withRepo();
  await open(w);
  await split(w, "w1:p1");
  await replay(w, "pane-move", { renames: { "w1:p5": "w1:p2", w4: "w2" } });
});

test.concurrent("worktrees", async () => {
  await using w = await withRepo();
  const untracked = ".herdr/worktrees/repo/pm-parser/notes.txt";
  await replay(w, "worktrees", { before: { 15: () => w.write(untracked, ""), 16: () => rmSync(w.path(untracked)) } });
  expect(await w.git("repo", "branch", "--format=%(refname:short)")).toBe("main\npm-parser\npm/parser\npm/two");
});

test.concurrent("read", async () => {
  await using w = await withRepo();
  const pane = await w.shell({ cwd: "repo" });
  await pane.submit("stty size");
  const [, cols] = /^\d+ (\d+)$/m.exec(await pane.waitFor(/^\d+ \d+$/m));
  await pane.submit(`printf '\\e[H\\e[2J\\e[3J\\e[31mred\\e[0m \\e[2mdim\\e[0m\\n%s\\n' ${"x".repeat(130)}`);
  const wrapped = (width, eol) => "x".repeat(width) + eol + "x".repeat(130 - width);
  const rewrapped = ["\\n", "\\r\\n"].map((eol) => [wrapped(120, eol), wrapped(Number(cols), eol)]);
  await replay(w, "read", {
    renames: { wD: "w1", ...Object.fromEntries(rewrapped), [`"${"x".repeat(10)}\\n`]: `"${"x".repeat(130 - cols)}\\n` },
    before: { 13: () => pane.submit("seq 3000") },
  });
  for (const { source, lines, got, truncated } of trace(w, "read").filter((line) =>
    line.source?.startsWith("recent"),
  )) {
    const { read } = await w.call("pane.read", { pane_id: "w1:p1", source, lines });
    expect([read.text.trimEnd().split("\n").length, read.truncated]).toEqual([got, truncated]);
  }
});

test.concurrent("wait-output", async () => {
  await using w = await withRepo();
  const pane = await w.shell({ cwd: "repo" });
  // The recorded `sleep 0.5` is a race, so here it lasts until a line is typed.
  await pane.submit("sleep() { read -rs; }; PS1='$ '; printf '\\e[H\\e[2J\\e[3J'");
  await pane.waitFor(/^\$\n$/);
  await replay(w, "wait-output", {
    renames: { wD: "w1" },
    before: {
      2: () => pane.waitFor("ab12"),
      3: () => pane.keys("enter").then(() => pane.waitFor("ab12\n$")),
      6: () => pane.close(),
    },
  });
});

test.concurrent("input", async () => {
  await using w = await withRepo();
  const lines = trace(w, "input");
  const [plain, kitty] = lines.filter((line) => line.keys).map((line) => line.keys);
  for (const [name, modes, keys, pasted] of [
    ["plain", "", plain, "a\nb\r"],
    ["kitty", "\\e[?2004h\\e[>1u", kitty, "\x1b[200~a\nb\x1b[201~\r"],
  ]) {
    const pane = await w.shell();
    await pane.submit(`stty raw -echo; printf '${modes}%s' READY-NOW | tr -d -; exec cat > ${name}`);
    await pane.waitFor("READYNOW");
    let wanted = "";
    for (const [key, bytes] of Object.entries(keys)) {
      const reply = await w.request("pane.send_keys", { pane_id: pane.pane, keys: ["a", key] });
      expect(reply.error?.code, key).toBe(bytes === null ? "invalid_key" : undefined);
      if (bytes !== null) wanted += `a${bytes}`;
    }
    await pane.type("a\nb");
    await pane.submit("a\nb");
    await eventually(async () => w.read(name), `${wanted}a\nb${pasted}`, name);
  }
});

test.concurrent("agent-lifecycle", async () => {
  await using w = await withRepo();
  await open(w);
  const pane = await w.shell({ cwd: "repo" });
  await replay(w, "agent-lifecycle", {
    // A turn of 50 ms, and prompts to an agent in mid-turn.
    skip: [14, 15, 16],
    before: {
      9: () => pane.waitStatus("done"),
      17: () => pane.waitStatus("done").then(() => void Bun.sleep(1000).then(() => pane.submit("/exit"))),
      // The status reads `done` for a moment, then `unknown`.
      18: () => pane.waitStatus("unknown"),
    },
    renames: {
      '"agent_status":"done","scroll"':
        '"terminal_title":"✳ stand-in","terminal_title_stripped":"stand-in","agent_status":"unknown","scroll"',
    },
  });
});

test.concurrent("agent-start", async () => {
  await using w = await withRepo();
  await open(w);
  await w.shell({ cwd: "repo" });
  await w.shell({ cwd: "repo" });
  await replay(w, "agent-start", {
    renames: { w4: "w2", w5: "w3", w6: "w4" },
    // Both look within a window of time.
    skip: [2, 11],
    before: {
      13: async () => {
        w.write(".bashrc", "echo slow; sleep 60; :");
        await open(w);
        await until(async () =>
          (await w.call("pane.process_info", { pane_id: "w4:p1" })).process_info.foreground_processes.some(
            ({ name }) => name === "sleep",
          ),
        );
      },
    },
  });
});

test.concurrent("agent-exit", async () => {
  await using w = await withRepo();
  await open(w);
  const pane = await claude(w, "s-2");
  await pane.submit("work 60");
  await pane.waitStatus("working");
  const kill = async () => process.kill(await pane.pid(), "SIGKILL");
  // Requests 2 and 3 fall within the 0.3 s for which a dead agent stays listed.
  await replay(w, "agent-exit", { skip: [2, 3], before: { 2: kill } });
});

test.concurrent("report-agent", async () => {
  await using w = await withRepo();
  await open(w);
  const pane = await w.agent({ cwd: "repo" });
  await pane.submit("work 1");
  await pane.waitStatus("done");
  await open(w);
  await open(w);
  await w.agent({ cwd: "repo", backend: "pi" });
  await replay(w, "report-agent", {
    // Here pi has had the time to be called idle.
    renames: { wB: "w2", wD: "w3", wE: "w4", wF: "w5", '"pi","agent_status":"unknown"': '"pi","agent_status":"idle"' },
  });
});

test.concurrent("metadata and custom-status", async () => {
  await using w = await withRepo();
  await claude(w, "f-1");
  await open(w);
  // The last three need another config.
  await replay(w, "metadata", { skip: [14, 15, 16] });
  await replay(w, "custom-status");
});

test.concurrent.each([
  ["herdr", [1, 3]],
  ["terminal", [4]],
  ["off", [7]],
])("notification, with delivery %s", async (delivery, ids) => {
  await using w = await recordedWorld({ config: `[ui.toast]\ndelivery = "${delivery}"` });
  await replay(w, "notification", { skip: [1, 2, 3, 4, 5, 6, 7].filter((id) => !ids.includes(id)) });
});

test.concurrent.each([
  ["restore-off", false],
  ["restore-on", true],
])("%s", async (name, on) => {
  await using w = await withRepo({ config: `[session]\nresume_agents_on_restore = ${on}` });
  w.write("gone/file", "");
  const first = await w.shell({ cwd: "repo", label: "PM" });
  await w.call("agent.start", { name: "api", kind: "claude", pane_id: "w1:p1", args: ["--session-id", "s-a"] });
  await w.agent({ cwd: "gone", backend: "codex", args: ["--session-id", "s-b"] });
  await first.waitStatus("idle");
  await w.call("pane.report_metadata", { pane_id: "w1:p1", source: "drover", title: "T", tokens: { pm: "hi" } });
  await open(w);
  await w.call("workspace.close", { workspace_id: (await open(w)).workspace.workspace_id });
  const crash = async () => {
    await w.call("pane.rename", { pane_id: "w1:p1", label: "last change" });
    await w.saved("last change");
    await w.killServer();
    const saved = w.path(w.socket, "../session.json");
    w.write(saved, w.read(saved).replace("last change", "PM"));
    rmSync(w.path("gone"), { recursive: true });
    await w.startServer();
  };
  const launch = (id, line) => () => w.pane(id).submit(line);
  await replay(w, name, {
    // With restore on, 2 to 7 look within the first seconds, and 9 and 13 show a race with the shell's prompt.
    skip: on ? [2, 3, 4, 5, 6, 7, 9, 13] : [],
    before: { 2: crash, 15: launch("w1:p1", "claude --session-id new"), 16: launch("w2:p1", "codex") },
  });
});

function converse(socket, bytes, halfClose = false) {
  const heard = { text: "", closed: false };
  const connection = connect({ path: socket, allowHalfOpen: true });
  connection.on("data", (chunk) => (heard.text += chunk));
  for (const event of ["end", "error"]) connection.on(event, () => (heard.closed = true));
  connection[halfClose ? "end" : "write"](bytes);
  return Object.assign(heard, { [Symbol.dispose]: () => connection.destroy() });
}

test.concurrent("framing", async () => {
  await using w = await withRepo();
  await open(w);
  await open(w);
  const bytesOf = (sent) => {
    const size = /padded with (\d+)/.exec(sent)?.[1];
    if (size) return `{"id":"1","method":"ping","params":{"x":"${"x".repeat(Number(size))}"}}\n`;
    return sent === "<0xff newline>" ? Buffer.from([0xff, 10]) : sent;
  };
  const gist = (text) => [/"id":"(.*?)"/, /"(?:type|code)":"(\w+)"/].map((field) => field.exec(text)?.[1]);
  const check = async ({ sent, received, half_close }) => {
    using heard = converse(w.socket, bytesOf(sent), half_close);
    await until(() => heard.closed, `the server to hang up after ${sent}`);
    expect(gist(heard.text), sent).toEqual(gist(received));
  };
  // Whether herdr reads a whole megabyte within its 5 s depends on the machine's load.
  await Promise.all(
    trace(w, "framing")
      .filter(({ sent }) => !sent.includes("1048000"))
      .map(check),
  );
});

test.concurrent("events", async () => {
  await using w = await withRepo();
  await open(w);
  for (let count = 0; count < 3; count++)
    await w.call("pane.close", { pane_id: (await split(w, "w1:p1")).pane.pane_id });
  const pane = await w.shell({ cwd: "repo" });
  await open(w);
  const lines = trace(w, "events");
  const subscribe = (id) =>
    converse(w.socket, `${JSON.stringify(lines.find((line) => line.request?.id === id).request)}\n`);
  using all = subscribe("a");
  using own = subscribe("b");
  await until(() => all.text && own.text);
  for (const { request, response } of lines.filter((line) => line.response?.error))
    expect((await w.request(request.method, request.params)).error.code).toBe(response.error.code);

  const told = (status) => until(() => own.text.includes(`"agent_status":"${status}"`), status);
  await pane.submit("claude");
  await told("idle");
  await pane.submit("work 1");
  await told("done");
  await pane.submit("/exit");
  await told("unknown");
  await pane.submit("exit");
  await until(() => all.text.includes("pane_exited"));
  await w.call("workspace.close", { workspace_id: "w3" });

  const events = (heard) =>
    heard.text
      .trim()
      .split("\n")
      .slice(1)
      .map((line) => comparable(JSON.parse(line)));
  const recorded = (id) => lines.filter((line) => line.stream === id).map((line) => comparable(line.line));
  // Only events of one type keep their order.
  const byType = (list) => Object.groupBy(list, ({ event }) => event);
  await eventually(async () => byType(events(all)), byType(recorded("a")), "the server-wide stream");
  expect(events(own).slice(0, 3)).toEqual(
    recorded("b")
      .filter(({ data }) => data.agent_status)
      .slice(0, 3),
  );
});

test.concurrent("detection", async () => {
  await using w = await withRepo();
  w.write("d/claude.js", "setTimeout(() => {}, 60000)");
  w.write("d/claude", "#!/bin/sh\nsleep 60\n", 0o755);
  await w.sh(
    "for name in claude codex; do ln -s $(command -v sleep) ~/$name; done; cp d/claude other; cp d/claude.js d/x.js",
  );
  const cases = trace(w, "detection").filter(({ command }) => /~|exec -a/.test(command));
  const panes = [];
  for (const { command } of cases) {
    panes.push(await w.shell());
    await panes.at(-1).submit(command);
  }
  const look = () => Promise.all(panes.map((pane) => pane.info().then((info) => [info.agent, info.agent_status])));
  await eventually(
    look,
    cases.map((line) => [line.agent, line.agent_status]),
    "the agents recognised",
  );
});

test.concurrent("alt-screen-read", async () => {
  await using w = await withRepo();
  const pane = await w.shell();
  await pane.submit(
    `stty raw -echo; printf '\\e[?1049h\\e[?1000h\\e[?1006h\\e]0;✳ x\\a'; (exec -a claude cat > heard)`,
  );
  await pane.waitStatus("idle");
  const [scrolling, ...passive] = trace(w, "alt-screen-read").flatMap((line) => line.request ?? []);
  for (const { method, params } of passive) await w.request(method, params);
  await pane.type("|");
  await w.call(scrolling.method, scrolling.params);
  expect(await until(() => w.read("heard").length > 1 && w.read("heard"))).toStartWith("|\x1b[<65;");
});
