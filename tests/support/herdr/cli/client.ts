// The attaching client. It gives the server its terminal's size and draws nothing but one line.
import { connect } from "node:net";
import type { Target } from "../paths";
import { HARNESS_ID, isListening } from "../wire";

const DETACH = "\x02q";

async function startServer({ name, socket }: Target): Promise<void> {
  const argv = [process.execPath, "--session", name ?? "default", "server"];
  Bun.spawn(argv, { stdio: ["ignore", "ignore", "ignore"], detached: true }).unref();
  const deadline = Date.now() + 30_000;
  while (!(await isListening(socket)) && Date.now() < deadline) await Bun.sleep(10);
}

export async function attach(where: Target): Promise<number> {
  const { config } = (await import("../config")).loadConfig();
  if (process.env.HERDR_ENV === "1" && !config.experimental?.allow_nested) {
    console.error("error: nested herdr is disabled by default.\nsee configuration if you want to enable it.");
    return 1;
  }
  if (!(await isListening(where.socket))) await startServer(where);
  if (!process.stdin.isTTY) {
    console.error("error: the client needs a terminal");
    return 1;
  }
  return new Promise((resolve) => {
    const params = { cols: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
    const connection = connect(where.socket);
    connection.write(`${JSON.stringify({ id: HARNESS_ID, method: "standin.attach", params })}\n`);
    connection.once("data", () => console.log(`herdr stand-in: attached to ${where.name ?? "default"}`));
    connection.on("error", () => resolve(1)).on("close", () => resolve(0));
    let typed = "";
    process.stdin.setRawMode(true).on("data", (chunk) => {
      typed = typed.slice(-1) + chunk;
      if (typed.includes(DETACH)) resolve(0);
    });
    process.stdin.on("end", () => resolve(0));
  });
}
