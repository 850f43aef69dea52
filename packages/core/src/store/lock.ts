// A lock that dies with its holder. Bun has no flock, so it is an exclusive transaction on an empty SQLite file.
import { Database } from "bun:sqlite";
import { accessSync, closeSync, constants, existsSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { formatDuration } from "../cli/duration";
import { errorCode, errorMessage, failure, refusal } from "../cli/failure";
import { log } from "../cli/log";
import { pollUntil } from "../proc/wait";
import { makeFolder, setAside } from "./files";
import { ownPath } from "./paths";

function tryLock(path: string): Database | null {
  // Closing the file by any other route would drop a lock that this process holds, so it is opened only to make it.
  if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
  // SQLite would open a read-only file quietly, and its transaction would then exclude nobody.
  accessSync(path, constants.W_OK);
  let database: Database | undefined;
  try {
    database = new Database(path);
    database.run("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    return database;
  } catch (error) {
    database?.close();
    if (errorCode(error) === "SQLITE_BUSY") return null;
    if (errorCode(error) !== "SQLITE_NOTADB")
      throw failure("lock_failed", `Cannot lock ${path} (${errorMessage(error)})`);
    log.warn(setAside(path).message);
    return null;
  }
}

/** Runs `work` while holding the lock of that name. It is not re-entrant: a second taker in this process waits too. */
export async function withLock<T>(name: string, work: () => T | Promise<T>, timeout = 30_000): Promise<T> {
  const path = ownPath("locks", `${encodeURIComponent(name)}.lock`);
  makeFolder(dirname(path));
  const database = await pollUntil(() => tryLock(path), { timeout, interval: 2, maxInterval: 25 });
  if (!database) throw refusal("lock_busy", `Another process has held ${path} for over ${formatDuration(timeout)}`);
  try {
    return await work();
  } finally {
    database.close();
  }
}
