// The stand-in for the `herdr` program: its command line.
import { runApiVerb } from "./cli/api";
import { attach } from "./cli/client";
import { integration } from "./cli/integration";
import { session, status, stop } from "./cli/session";
import { usageError } from "./cli/usage";
import { nameProblem, target, VERSION } from "./paths";

const HELP = `herdr ${VERSION} (a stand-in, for tests)
usage: herdr [--session NAME] [server [stop] | status | config check | session | integration | api snapshot
                               | workspace | tab | pane | agent | notification] ...`;

async function checkConfig(extra: string[]): Promise<number> {
  if (extra.length > 0) return usageError("usage: herdr config check");
  const { findings } = (await import("./config")).loadConfig();
  console.log([findings.length > 0 ? "config: issues found" : "config: ok", ...findings].join("\n"));
  return findings.length > 0 ? 1 : 0;
}

function takeSessionFlag(args: string[]): string | undefined {
  const at = args.findIndex((arg) => arg === "--" || arg === "--session" || arg.startsWith("--session="));
  if (at < 0 || args[at] === "--") return undefined;
  return args[at] === "--session" ? (args.splice(at, 2)[1] ?? "") : args.splice(at, 1)[0]?.slice("--session=".length);
}

async function main(args: string[]): Promise<number> {
  const flag = takeSessionFlag(args);
  const name = flag ?? (process.env.HERDR_SOCKET_PATH === undefined ? process.env.HERDR_SESSION : undefined);
  const problem = name === undefined ? undefined : nameProblem(name);
  if (problem) return usageError(problem);
  const where = target(flag);
  const [noun, verb, ...rest] = args;

  if (noun === undefined) return attach(where);
  if (["--version", "-V", "--help", "-h"].includes(noun)) {
    console.log(/^--?h/.test(noun) ? HELP : `herdr ${VERSION}`);
    return 0;
  }
  if (noun === "server" && verb === undefined) return (await import("./server/serve")).serve(where);
  if (noun === "server" && verb === "stop") return stop(where);
  if (noun === "config" && verb === "check") return checkConfig(rest);
  if (noun === "session") return session(verb, rest);
  if (noun === "status") return status(where, args.slice(1));
  if (noun === "integration") return integration(verb, rest[0]);
  return runApiVerb(where, `${noun} ${verb}`, rest);
}

process.exit(await main(process.argv.slice(2)));
