import { expect, test } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { Herdr, isSupported } from "./client";
import { findSocket } from "./socket";

const DIR = "/h/.config/herdr";

test.each([
  [{}, {}, `${DIR}/herdr.sock`],
  [{}, { XDG_CONFIG_HOME: "/x", HERDR_CONFIG_PATH: "/y/c.toml" }, "/x/herdr/herdr.sock"],
  [{}, { HERDR_SESSION: "a" }, `${DIR}/sessions/a/herdr.sock`],
  [{}, { HERDR_SESSION: "a", HERDR_SOCKET_PATH: "/s" }, "/s"],
  [{ "herdr-session": "b" }, { HERDR_SOCKET_PATH: "/s" }, `${DIR}/sessions/b/herdr.sock`],
  [{ "herdr-session": "default" }, { HERDR_SESSION: "a" }, `${DIR}/herdr.sock`],
  [{ socket: "/t" }, { HERDR_SOCKET_PATH: "/s" }, "/t"],
])("T1: %j with %j is %s", (flags, env, socket) => {
  expect(findSocket(flags, { HOME: "/h", ...env })).toBe(socket);
});

test.each(["..", "a/b", "x".repeat(65)])("%s is no session name", (name) => {
  expect(() => findSocket({ "herdr-session": name }, {})).toThrow("is no herdr session name");
});

test("0.8.2 and later are supported", () => {
  const versions = ["0.7.5", "0.8.0", "0.8.2", "0.8.10", "0.9.1-preview", "1.0.0", "dev"];
  expect(versions.filter(isSupported)).toEqual(["0.8.2", "0.8.10", "0.9.1-preview", "1.0.0"]);
});

/** A server that answers its nth request with `replies[n]`, and keeps silent where there is none. */
function serve(...replies) {
  const folder = mkdtempSync(`${tmpdir()}/s-`);
  const requests = [];
  const data = (socket, line) => {
    const reply = replies[requests.push(line.toString()) - 1];
    if (reply !== undefined) socket.end(reply);
  };
  const server = Bun.listen({ unix: `${folder}/s`, socket: { data } });
  const close = () => {
    server.stop(true);
    rmSync(folder, { recursive: true });
  };
  return { herdr: new Herdr(`${folder}/s`), requests, [Symbol.dispose]: close };
}

test("a read is asked again when the server dozes, and a write never is", async () => {
  using reading = serve(undefined, '{"id":"1","result":{"type":"pong"}}\n');
  expect(await reading.herdr.ask("ping")).toEqual({ type: "pong" });
  using writing = serve(undefined, '{"id":"1","result":{"type":"ok"}}\n');
  const fault = await writing.herdr.call("pane.close", {}, { timeout: 500 }).catch((error) => error);
  expect([fault.reason, fault.sent, writing.requests.length]).toEqual(["server_unresponsive", true, 1]);
});

test("a quick read outlasts three dozes, while a list, which is slow anyway, is asked only twice", async () => {
  const replies = [undefined, undefined, undefined, '{"id":"1","result":{"type":"pong"}}\n'];
  using quick = serve(...replies);
  expect(await quick.herdr.ask("ping")).toEqual({ type: "pong" });
  using slow = serve(...replies);
  const fault = await slow.herdr.ask("pane.list", {}, { timeout: 500 }).catch((error) => error);
  expect([fault.reason, slow.requests.length]).toEqual(["server_unresponsive", 2]);
});

test.each([
  ["<html>\n", "server_garbled"],
  ['{"id":"2","result":{}}\n', "server_garbled"],
  ['{"id":"1","resu', "server_down"],
  ['{"id":"1","error":{"code":"server_unavailable","message":"no"}}\n', "server_down"],
  ['{"id":"1","error":{"code":"pane_not_found","message":"no"}}\n', "pane_not_found"],
])("the reply %j is %s", async (reply, reason) => {
  using server = serve(reply);
  expect(await server.herdr.call("pane.close").catch((error) => error.reason)).toBe(reason);
});

test("with no server, nothing was sent", async () => {
  const fault = await new Herdr("/no/such.sock").call("ping").catch((error) => error);
  expect([fault.reason, fault.sent]).toEqual(["server_down", false]);
});
