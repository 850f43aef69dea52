// Warnings and progress, on stderr. The core of consola with our own reporter is 20 MiB smaller than the whole.
import { type ConsolaInstance, createConsola, type LogObject } from "consola/core";
import { harmless, paint, STDERR, write } from "./terminal";

let consola: ConsolaInstance | undefined;

function report(entry: LogObject): void {
  const prefix = entry.type === "warn" ? `${paint("yellow", "warning:", STDERR)} ` : "";
  try {
    write(STDERR, `${prefix}${harmless(entry.args.join(" "))}\n`);
  } catch {
    // With stderr gone there is nowhere left to complain, and the work must not fail for it.
  }
}

/** Made at first use, since most runs log nothing. */
function logger(): ConsolaInstance {
  consola ??= createConsola({ level: 3, throttle: 0, reporters: [{ log: report }] });
  return consola;
}

export const log = {
  warn: (message: string): void => logger().warn(message),
  info: (message: string): void => logger().info(message),
};
