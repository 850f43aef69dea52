// What the tests ask of either service manager, and the gate through which the product reaches it.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { quote, until, type World } from "../world";

export interface TestManager extends AsyncDisposable {
  kind: "systemd" | "launchd";
  /** How retire-run names this job. */
  flags(job: string): string[];
  fileOf(job: string): string;
  /** Starts the job by hand, as somebody else would. */
  start(job: string): Promise<void>;
  /** The pid of its current run, or 0. */
  pid(job: string): Promise<number>;
  /** Whether it is down, with no restart to come. */
  isDown(job: string): Promise<boolean>;
  gate: Gate;
}

/** Stands on PATH under the tool's name. It logs each call, and can hold or fail one. The tests themselves go round it. */
export class Gate {
  constructor(
    private readonly w: World,
    name: string,
    program: string[],
  ) {
    w.write("gate/calls", "");
    const script = `#!/bin/bash
gate=${quote(w.path("gate"))}
for verb in "$@"; do case $verb in -*) ;; *) break ;; esac; done
echo "$verb" >>"$gate/calls"
count=0
while read -r; do count=$((count + 1)); done <"$gate/calls"
call=$gate/hold-$count
hold() { if [ -e "$1" ]; then : >"$1.reached"; while [ -e "$1" ]; do sleep 0.05; done; fi; }
hold "$call-before"
hold "$gate/hold-$verb-before"
if [ -e "$gate/fail-$verb" ]; then echo "Failed to $verb" >&2; exit 1; fi
${program.map(quote).join(" ")} "$@"
status=$?
hold "$call-after"
exit $status
`;
    w.write(join(w.bin, name), script, 0o755);
  }

  /** The verbs that the product has used. */
  verbs(): string[] {
    return this.w.read("gate/calls").split("\n").filter(Boolean);
  }

  /** Holds the nth call from now, or each call of a verb. */
  hold(call: number | string, when: "before" | "after" = "before") {
    const file = this.w.write(`gate/hold-${typeof call === "number" ? this.verbs().length + call : call}-${when}`, "");
    return {
      reached: () => until(() => existsSync(`${file}.reached`), `call ${call} to the manager`),
      release: () => rmSync(file),
    };
  }

  fail(verb: string): void {
    this.w.write(`gate/fail-${verb}`, "");
  }
}
