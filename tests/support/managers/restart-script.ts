// Scripts with which an agent ends the server that it runs in.
import { quote, type World } from "../world";

/** Writes one, and gives its path. It counts its runs in `restarts`, and does not return before its caller is dead. */
export function writeRestartScript(w: World, name = "safe-restart.py"): string {
  w.write("restarts", "");
  const script = `#!/bin/sh
echo run >>${quote(w.path("restarts"))}
kill -9 "$(restore-cleanup server --print pid)"
exec sleep 60
`;
  return w.write(name, script, 0o755);
}

export function restartCount(w: World): number {
  return w.read("restarts").split("\n").length - 1;
}
