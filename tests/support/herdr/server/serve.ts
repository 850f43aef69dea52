// `herdr server`: the socket, one request a connection.
import { appendFileSync, chmodSync, mkdirSync, rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { type Target, VERSION } from "../paths";
import { isListening, type Json } from "../wire";
import { dispatch } from "./dispatch";
import { restore, save, saveOnChange } from "./persist";
import { Session } from "./session";

const MAX_LINE = 1024 * 1024;
const LINE_MS = 5000;
const MAX_SOCKET_PATH = process.platform === "linux" ? 107 : 103;

function decode(bytes: Buffer): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes).trim();
  } catch {
    return "";
  }
}

function accept(session: Session, socket: Socket): void {
  const hangUp = new AbortController();
  const slow = setTimeout(() => socket.destroy(), LINE_MS);
  const stream = (line: Json): unknown => socket.write(`${JSON.stringify(line)}\n`);
  let received: Buffer | undefined = Buffer.alloc(0);

  const answer = async (line: string): Promise<void> => {
    const reply = line ? await dispatch(line, { session, signal: hangUp.signal, stream }) : undefined;
    if (reply === undefined || hangUp.signal.aborted) socket.destroy();
    else socket.end(typeof reply === "string" ? reply : `${JSON.stringify(reply)}\n`);
  };
  socket.on("data", (chunk: Buffer) => {
    if (!received) return;
    received = Buffer.concat([received, chunk]);
    const end = received.indexOf(10);
    if ((end < 0 ? received.length : end) > MAX_LINE) socket.destroy();
    else if (end >= 0) {
      clearTimeout(slow);
      void answer(decode(received.subarray(0, end)));
      received = undefined;
    }
  });
  // An answer that is ready at once still goes to a client that has half-closed. A wait is cancelled.
  socket.on("end", () => setTimeout(() => socket.destroySoon(), 1));
  socket.on("error", () => socket.destroy());
  socket.on("close", () => {
    clearTimeout(slow);
    hangUp.abort();
  });
}

export async function serve(where: Target): Promise<number> {
  mkdirSync(where.dir, { recursive: true });
  if (Buffer.byteLength(where.socket.replace(/\.sock$/, "-client.sock")) > MAX_SOCKET_PATH) {
    const cause = "local socket name length exceeds capacity of sun_path of sockaddr_un";
    console.error(`Error: Custom { kind: InvalidInput, error: "${cause}" }`);
    return 1;
  }
  if (await isListening(where.socket)) {
    console.error(`error: herdr server is already running\napi socket: ${where.socket}`);
    return 1;
  }
  const stopped = new Promise((resolve) => {
    for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, resolve);
  });
  const session = new Session(where);
  rmSync(where.socket, { force: true });
  const server = createServer({ allowHalfOpen: true }, (socket) => accept(session, socket));
  await new Promise<void>((resolve) => server.listen(where.socket, resolve));
  chmodSync(where.socket, 0o600);
  restore(session);
  saveOnChange(session);
  appendFileSync(join(where.dir, "herdr-server.log"), `${new Date().toISOString()} stand-in ${VERSION} started\n`);
  console.error(
    `herdr server running; you can use any herdr CLI command in another terminal.\napi socket: ${where.socket}`,
  );

  await stopped;
  save(session);
  for (const pane of session.panes) pane.kill();
  rmSync(where.socket, { force: true });
  return 0;
}
