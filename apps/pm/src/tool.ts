// Runs one of Drover's binaries, and gives its records.
import { Exit, Failure, failure } from "@drover/core/cli/failure";
import type { Fields } from "@drover/core/cli/record";
import { toolPath } from "@drover/core/proc/self";
import { parseObject } from "@drover/core/store/files";

const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** `--name value` for each value that is set, and `--name` for each that is true. */
export function toFlags(values: Record<string, string | number | boolean | undefined>): string[] {
  return Object.entries(values).flatMap(([name, value]) => {
    if (value === undefined || value === false || value === "") return [];
    return value === true ? [`--${name}`] : [`--${name}`, String(value)];
  });
}

/** The binary bounds its own time. A signal to us goes to it, so that it can undo what it began. */
export async function records(command: string, args: string[], stdin?: string): Promise<Fields[]> {
  const [name = "", ...verb] = command.split(" ");
  const path = toolPath(name);
  if (!path) throw new Failure(Exit.usage, "program_not_found", `${name} is neither beside pm nor on PATH`);
  const child = Bun.spawn([path, ...verb, "--json", ...args], {
    stdin: stdin === undefined ? "ignore" : Buffer.from(stdin),
    stderr: "inherit",
  });
  const passOn = (signal: NodeJS.Signals): void => child.kill(signal);
  for (const signal of ENDING_SIGNALS) process.on(signal, passOn);
  const [stdout, status] = await Promise.all([child.stdout.text(), child.exited]);
  for (const signal of ENDING_SIGNALS) process.off(signal, passOn);
  const found = stdout
    .split("\n")
    .map(parseObject)
    .filter((one) => one !== null);
  if (found.length > 0 || status === 0) return found;
  throw failure("program_failed", `${name} ended with ${child.signalCode ?? `status ${status}`}, and gave no result`);
}

export async function record(command: string, args: string[], stdin?: string): Promise<Fields> {
  const [first] = await records(command, args, stdin);
  if (!first) throw failure("program_failed", `${command} gave no result`);
  return first;
}
