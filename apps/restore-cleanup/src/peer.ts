// Which process listens on a unix socket. Nothing in herdr's replies tells one server from another; the kernel does.
import { dlopen } from "bun:ffi";
import { Exit, errorMessage, Failure } from "@drover/core/cli/failure";

/** SOL_LOCAL and LOCAL_PEERPID on macOS; SOL_SOCKET and SO_PEERCRED on Linux. Both answers begin with the pid. */
const PEER =
  process.platform === "darwin"
    ? { library: "/usr/lib/libSystem.B.dylib", level: 0, option: 2, bytes: 4 }
    : { library: "libc.so.6", level: 1, option: 17, bytes: 12 };

const CONNECT_TIMEOUT = 5000;

function peerOf(fd: number): number {
  const libc = dlopen(PEER.library, { getsockopt: { args: ["i32", "i32", "i32", "ptr", "ptr"], returns: "i32" } });
  const answer = new Int32Array(3);
  const status = libc.symbols.getsockopt(fd, PEER.level, PEER.option, answer, new Uint32Array([PEER.bytes]));
  libc.close();
  // The pid is 0 for a listener in another pid namespace.
  if (status !== 0 || !answer[0]) throw new Error("the system does not tell");
  return answer[0];
}

/** The pid of the socket's listener. Null if it cannot be reached. Throws if it can, but is not told. */
export function listenerOf(path: string): Promise<number | null> {
  const { promise, resolve, reject } = Promise.withResolvers<number | null>();
  const open = (socket: Bun.Socket): void => {
    try {
      resolve(peerOf((socket as Bun.Socket & { fd: number }).fd));
    } catch (error) {
      const message = `Cannot tell which process listens on ${path} (${errorMessage(error)})`;
      reject(new Failure(Exit.unknown, "server_unreadable", message));
    }
    socket.end();
  };
  const timer = setTimeout(() => resolve(null), CONNECT_TIMEOUT);
  Bun.connect({ unix: path, socket: { open, data: () => {} } }).catch(() => resolve(null));
  return promise.finally(() => clearTimeout(timer));
}
