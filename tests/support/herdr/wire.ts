// One request on herdr's socket, and the error that both ends of it use.
import { connect } from "node:net";

export type Json = Record<string, any>;

export class HerdrError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** Requests with this id are the test's own: the stand-in neither logs them nor applies faults to them. */
export const HARNESS_ID = "harness";

/** Sends one line and returns the reply as it came, whether a result or an error. */
export function exchange(socket: string, request: Json, timeoutMs = 60_000): Promise<Json> {
  const line = `${JSON.stringify(request)}\n`;
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let unsent = Buffer.from(line);
    const timer = setTimeout(() => fail(new Error(`No answer to ${request.method} in ${timeoutMs} ms`)), timeoutMs);
    const fail = (error: Error): void => {
      clearTimeout(timer);
      reject(error);
    };
    const send = (connection: Bun.Socket): void => {
      unsent = unsent.subarray(Math.max(0, connection.write(unsent)));
    };
    Bun.connect({
      unix: socket,
      socket: {
        open: send,
        drain: send,
        data(connection, chunk) {
          chunks.push(Buffer.from(chunk));
          if (chunk.includes(10)) connection.end();
        },
        close() {
          const text = Buffer.concat(chunks).toString().split("\n")[0] ?? "";
          try {
            resolve(JSON.parse(text));
            clearTimeout(timer);
          } catch {
            fail(new Error(`${request.method} was answered with ${JSON.stringify(text)}`));
          }
        },
      },
    }).catch(fail);
  });
}

export async function call(socket: string, method: string, params: Json = {}): Promise<Json> {
  const reply = await exchange(socket, { id: HARNESS_ID, method, params });
  if (reply.error) throw new HerdrError(reply.error.code, `${method}: ${reply.error.message}`);
  return reply.result;
}

export function isListening(socket: string): Promise<boolean> {
  return new Promise((resolve) => {
    const probe = connect(socket, () => {
      probe.destroy();
      resolve(true);
    });
    probe.on("error", () => resolve(false));
  });
}
