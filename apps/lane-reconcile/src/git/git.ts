// Runs git so that the user's variables and settings cannot change what it answers.
import { Failure, failure } from "@drover/core/cli/failure";
import { run } from "@drover/core/proc/run";

export type Environment = Record<string, string | undefined>;

export interface GitOptions {
  cwd: string;
  stdin?: string;
  env?: Environment;
  timeout?: number;
}

/** Settings that could hide an edit, start a daemon or leave a file behind. */
const PINNED = [
  "core.fsmonitor=false",
  "core.untrackedCache=false",
  "core.ignoreStat=false",
  "core.splitIndex=false",
  "core.trustctime=true",
  "core.checkStat=default",
  "status.showUntrackedFiles=all",
  "diff.ignoreSubmodules=none",
].flatMap((setting) => ["-c", setting]);

/** These only say where git and its configuration are. */
const HARMLESS = ["GIT_EXEC_PATH", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"];

/** Containers often declare a repository safe through the environment. No other setting passes that way. */
function safeDirectories(env: Environment): Environment {
  const keys = Object.keys(env).filter((name) => name.startsWith("GIT_CONFIG_KEY_") && env[name] === "safe.directory");
  const settings = keys.flatMap((name, index) => [
    [`GIT_CONFIG_KEY_${index}`, "safe.directory"],
    [`GIT_CONFIG_VALUE_${index}`, env[name.replace("KEY", "VALUE")] ?? ""],
  ]);
  return { ...Object.fromEntries(settings), GIT_CONFIG_COUNT: String(keys.length) };
}

export function gitEnvironment(env: Environment): Environment {
  const kept = Object.entries(env).filter(([name]) => !name.startsWith("GIT_") || HARMLESS.includes(name));
  return {
    ...Object.fromEntries(kept),
    ...safeDirectories(env),
    // Without this, `status` takes the lock of an agent's index in order to refresh it.
    GIT_OPTIONAL_LOCKS: "0",
    GIT_NO_REPLACE_OBJECTS: "1",
    GIT_NO_LAZY_FETCH: "1",
    GIT_TERMINAL_PROMPT: "0",
    LC_ALL: "C",
  };
}

let setup: { program: string; env: Environment } | undefined;

/** What git prints. Throws `git_failed` with git's own words, or `git_timeout`. */
export async function git(args: string[], { cwd, stdin, env, timeout = 120_000 }: GitOptions): Promise<string> {
  setup ??= { program: Bun.which("git") ?? "git", env: gitEnvironment(process.env) };
  const ran = await run([setup.program, ...PINNED, ...args], { cwd, stdin, timeout, env: { ...setup.env, ...env } });
  if (ran.status === 0) return ran.stdout;
  const verb = args.find((word) => /^[a-z][a-z-]*$/.test(word));
  if (ran.timedOut) throw failure("git_timeout", `git ${verb} took too long in ${cwd}`);
  const cause = ran.overflowed ? "it printed too much" : ran.stderr.trim().split("\n")[0] || `exit ${ran.status}`;
  throw failure("git_failed", `git ${verb} failed in ${cwd}: ${cause}`);
}

export function lines(words: string[]): string {
  return words.map((word) => `${word}\n`).join("");
}

/** The fields of `-z` output. */
export function nulFields(output: string): string[] {
  return output.split("\0").slice(0, -1);
}

/** Asks git about all items at once. If that fails, halves the batch until only the items at fault are null. */
export async function batch<T, R>(items: T[], ask: (some: T[]) => Promise<R[]>): Promise<(R | null)[]> {
  if (items.length === 0) return [];
  try {
    return await ask(items);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (items.length === 1 || error.reason !== "git_failed") return items.map(() => null);
    const half = items.length >> 1;
    return [...(await batch(items.slice(0, half), ask)), ...(await batch(items.slice(half), ask))];
  }
}

const AT_ONCE = 8;

/** Like `map`, with a few under way at a time. */
export async function mapPooled<T, R>(items: T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  const queue = items.entries();
  const worker = async (): Promise<void> => {
    for (const [index, item] of queue) results[index] = await work(item);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
  return results;
}
