// The one executable of a compact install. It runs the binary whose name it was called by.
import { readlinkSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { type Command, main } from "@drover/core/cli/command";
import { Exit } from "@drover/core/cli/failure";
import { log } from "@drover/core/cli/log";

export interface App {
  command: Command;
  start?(): Promise<never>;
}

const MAX_LINKS = 40;

/** The name that we were called by, then that of each link on the way, so that a user's own link to a binary works. */
function* calledNames(): Generator<string> {
  yield basename(process.argv0);
  let path = Bun.which(process.argv0);
  for (let links = 0; path && links < MAX_LINKS; links++) {
    try {
      path = resolve(dirname(path), readlinkSync(path));
    } catch {
      break;
    }
    yield basename(path);
  }
  yield basename(process.execPath);
}

export async function runByName(apps: Map<string, () => Promise<App>>): Promise<never> {
  for (const name of calledNames()) {
    const app = await apps.get(name)?.();
    if (app) return app.start ? app.start() : main(app.command);
  }
  log.info(`This executable goes by its name. Call it as one of: ${[...apps.keys()].join(", ")}`);
  process.exit(Exit.usage);
}
