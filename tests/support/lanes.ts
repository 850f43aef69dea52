// Lanes made by plain git, from a short shell script.
import { join } from "node:path";
import type { Json } from "./herdr/wire";
import type { Result, RunOptions, World } from "./world";

const VERBS = `set -e
lane() { git worktree add -q -b "pm/$1" "$LANES/$1" \${2:+"$2"}; }
at() { (cd "$LANES/$1"; shift; "$@"); }
put() { mkdir -p "$(dirname "$1")"; printf '%s\\n' "$2" >"$1"; git add -- "$1"; git commit -qm "Put $2 in $1"; }
numbers() { put "$1" "$(seq 1 40)"; }
line() { sed "$2s/.*/$3/" "$1" >"$1.new"; mv "$1.new" "$1"; git commit -qam "Set $1:$2 to $3"; }
merge() { git merge -q --no-ff --no-edit "pm/$1" >/dev/null; }
squash() { git merge -q --squash "pm/$1" >/dev/null; git commit -qm "Land $1"; }
landed() { lane "$1"; at "$1" put "$1.txt" "$1"; squash "$1"; }
`;

export interface Lanes {
  path: string;
  /** The folder of the lane `pm/NAME`. */
  folder(name: string, ...parts: string[]): string;
  /**
   * Runs a script in the main checkout. It has the verbs `lane NAME [BASE]`, `at NAME COMMAND…`, `put FILE TEXT`,
   * `numbers FILE`, `line FILE N TEXT`, `merge NAME`, `squash NAME` and `landed NAME`.
   */
  sh(script: string): Promise<string>;
  /** Runs lane-reconcile. `by` holds the records by branch, less `pm/`. */
  reconcile(args?: string[], options?: RunOptions): Promise<Result & { by: Record<string, Json> }>;
}

export async function lanesIn(w: World, name = "mon dépôt"): Promise<Lanes> {
  const { path } = await w.repo(name);
  const env = { LANES: `${path} – voies` };
  return {
    path,
    folder: (...parts) => join(env.LANES, ...parts),
    sh: (script) => w.must(["bash", "-c", VERBS + script], { cwd: path, env, timeoutMs: 120_000 }),
    async reconcile(args = [], options = {}) {
      const result = await w.run(["lane-reconcile", ...args], { cwd: path, ...options });
      const named = result.records.map((record) => [record.branch?.replace(/^pm\//, "") ?? record.path, record]);
      return { ...result, by: Object.fromEntries(named) };
    },
  };
}
