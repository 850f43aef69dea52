// One request line and one reply line over a unix socket.
import { accessSync, constants } from "node:fs";
import { formatDuration } from "../cli/duration";
import { Exit, errorCode, errorMessage, Failure } from "../cli/failure";
import { MIB } from "../cli/text";

const MAX_REPLY = 32 * MIB;

/** The server could not be reached, or gave no usable reply. */
export class ServerFault extends Failure {
  constructor(
    reason: "server_down" | "socket_denied" | "server_unresponsive" | "server_garbled",
    message: string,
    /** Whether the request went out, and so may have taken effect. */
    readonly sent: boolean,
  ) {
    super(Exit.failed, reason, message);
  }
}

function isDenied(error: unknown): boolean {
  return errorCode(error) === "EACCES" || errorCode(error) === "EPERM";
}

function connectFault(path: string, error: unknown): ServerFault {
  let cause = error;
  try {
    accessSync(path, constants.W_OK);
  } catch (accessError) {
    if (!isDenied(error) && errorCode(accessError) !== "EROFS") cause = accessError;
  }
  if (isDenied(cause)) {
    const message = `Access to the herdr socket ${path} is denied, by a sandbox or by its permissions. The server may well be running`;
    return new ServerFault("socket_denied", message, false);
  }
  const code = errorCode(cause) ?? errorMessage(cause);
  if (code === "EAGAIN") return new ServerFault("server_unresponsive", `herdr at ${path} takes no connections`, false);
  return new ServerFault("server_down", `No herdr server is running at ${path} (${code})`, false);
}

/** Sends `line` on a new connection, and gives the line that comes back. Aborting `signal` drops the connection. */
export function exchange(path: string, line: Buffer, timeout: number, signal?: AbortSignal): Promise<string> {
  const { promise, resolve, reject } = Promise.withResolvers<string>();
  const chunks: Buffer[] = [];
  let written = 0;
  let received = 0;
  let settled = false;
  let connection: Bun.Socket | undefined;

  const settle = (outcome: string | ServerFault): void => {
    if (settled) return;
    settled = true;
    clearTimeout(timer);
    signal?.removeEventListener("abort", dropped);
    connection?.end();
    if (typeof outcome === "string") resolve(outcome);
    else reject(outcome);
  };
  const fault = (reason: "server_unresponsive" | "server_garbled" | "server_down", what: string): void => {
    if (!settled) settle(new ServerFault(reason, `herdr at ${path} ${what}`, written === line.length));
  };
  const dropped = (): void => fault("server_down", "closed the connection without an answer");
  const send = (socket: Bun.Socket): void => {
    connection = socket;
    if (settled) socket.end();
    else if (written < line.length) written += Math.max(0, socket.write(line.subarray(written)));
  };
  const receive = (_: Bun.Socket, chunk: Buffer): void => {
    const end = chunk.indexOf(10);
    chunks.push(Buffer.from(end < 0 ? chunk : chunk.subarray(0, end)));
    received += chunk.length;
    if (end >= 0) settle(Buffer.concat(chunks).toString());
    else if (received > MAX_REPLY) fault("server_garbled", "sent a reply without end");
  };

  const timer = setTimeout(() => fault("server_unresponsive", `gave no answer in ${formatDuration(timeout)}`), timeout);
  signal?.addEventListener("abort", dropped);
  // The line is written in `open`: a server that does not find it at its first read sleeps for 100 ms.
  Bun.connect({ unix: path, socket: { open: send, drain: send, data: receive, close: dropped, error: dropped } }).catch(
    (error: unknown) => settle(connectFault(path, error)),
  );
  return promise;
}

/** A server that is slow rather than dozing must not be buried in repeats, so only this many are under way at once. */
const MAX_REPEATS = 8;
let repeats = 0;

/**
 * The same for a request that changes nothing. If the server has dozed off on one connection, a new one is most likely
 * answered at once. `again` holds the milliseconds of silence after which to open one.
 */
export function exchangeRead(
  path: string,
  line: Buffer,
  timeout: number,
  signal: AbortSignal | undefined,
  again: number[],
): Promise<string> {
  const { promise, resolve, reject } = Promise.withResolvers<string>();
  const over = new AbortController();
  const repeat = async (): Promise<void> => {
    if (repeats >= MAX_REPEATS) return;
    repeats++;
    await exchange(path, line, timeout, over.signal).then(resolve, () => {});
    repeats--;
  };
  const timers = again.map((delay) => setTimeout(repeat, delay));
  exchange(path, line, timeout, signal).then(resolve, reject);
  return promise.finally(() => {
    timers.forEach(clearTimeout);
    over.abort();
  });
}
