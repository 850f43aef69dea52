import { expect, test } from "bun:test";
import { attachLine, parseSize } from "./client";
import { commandEnv, parseVariables, serverEnv, settings } from "./environment";
import { ending } from "./evidence";
import { Masker, maskVariables } from "./mask";
import { sessionName } from "./registry";
import { fenced } from "./report";

const inPane = {
  HOME: "/home/user",
  PATH: "/bin",
  HERDR_ENV: "1",
  HERDR_SOCKET_PATH: "/outer/herdr.sock",
  HERDR_CLIENT_SOCKET_PATH: "/outer/herdr-client.sock",
  HERDR_SESSION: "outer",
  HERDR_WORKSPACE_ID: "outer",
  HERDR_TAB_ID: "outer:t1",
  HERDR_PANE_ID: "outer:p1",
  HERDR_BIN_PATH: "/outer/herdr",
};
const session = {
  name: "repro-a-1",
  id: "0123456789ab",
  herdr: "/my builds/herdr",
  env: settings({}, false, "/s", inPane),
};

test("T1: neither the server nor a command inherits anything of the outer pane", () => {
  expect(JSON.stringify(serverEnv(session, inPane))).not.toMatch(/outer|HERDR_ENV/);
  const env = commandEnv({ ...session, socket: "/inner.sock" }, inPane);
  expect(JSON.stringify(env)).not.toMatch(/outer|HERDR_ENV/);
  expect(env).toMatchObject({ HERDR_SESSION: "repro-a-1", HERDR_SOCKET_PATH: "/inner.sock" });
});

test("a later shell's config variables do not move the session", () => {
  const env = serverEnv(session, { ...inPane, HOME: "/other", XDG_CONFIG_HOME: "/other", HERDR_CONFIG_PATH: "/other" });
  expect(JSON.stringify(env)).not.toContain("/other");
});

test("the line typed into the outer pane drops its variables and keeps paths as text", () => {
  const line = attachLine({ ...session, env: { ...session.env, HOME: "/home/it's $HOME" } });
  expect(line).toContain("-u HERDR_SOCKET_PATH");
  expect(line).toEndWith(`'HOME=/home/it'\\''s $HOME' '/my builds/herdr' --session repro-a-1`);
});

test.each([
  ["Resize bug", "repro-resize-bug-260102T030405006"],
  ["../../etc", "repro-etc-260102T030405006"],
  ["a very long topic of many words", "repro-a-very-long-topic-of-260102T030405006"],
])("the topic %j gives %s", (topic, name) => {
  expect(sessionName(topic, Date.parse("2026-01-02T03:04:05.006Z"))).toBe(name);
});

test.each([
  ["A", false, "NAME=VALUE"],
  ["=1", false, "NAME=VALUE"],
  ["HERDR_SOCKET_PATH=/x", false, "cannot set"],
  ["HERDR_CONFIG_PATH=/x", true, "together"],
])("--env %s is refused", (pair, clean, message) => {
  expect(() => parseVariables([pair], clean)).toThrow(message);
});

test("--env keeps its value whole", () => {
  expect(parseVariables(["A=b=c\nd", "E="], false)).toEqual({ A: "b=c\nd", E: "" });
});

test.each(["80", "80x", "0x0", "19x24", "80x501", "80x24x1"])("--size %s is refused", (size) => {
  expect(() => parseSize(size)).toThrow("COLUMNSxROWS");
});

test("a secret is masked by its name, its value or its shape", () => {
  const masker = new Masker({ DB_PASSWORD: 'correct "horse"', SHORT_TOKEN: "1", PLAIN: "visible" });
  const shaped = `ghp_${"a1".repeat(15)}`;
  expect(masker.data({ argv: ['-p correct "horse"', shaped, "visible 1"] })).toEqual({
    argv: ["-p [secret]", "[secret]", "visible 1"],
  });
  expect(masker.text('a corr\n  ect\n"horse" b')).toBe("a [secret] b");
  expect(maskVariables({ SHORT_TOKEN: "1", PLAIN: "visible" })).toEqual({ SHORT_TOKEN: "[secret]", PLAIN: "visible" });
});

test("a cut output loses the line that the cut fell in", () => {
  expect(ending(Buffer.from("lf-of-a-secret\nwhole\n"), true)).toBe("[earlier output is left out]\nwhole\n");
});

test("output cannot close the report's fence", () => {
  expect(fenced("```\n# heading")).toBe("````text\n```\n# heading\n````");
});
