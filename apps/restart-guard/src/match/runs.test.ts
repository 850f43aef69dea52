import { expect, test } from "bun:test";
import cases from "../../../../tests/fixtures/restart-commands.json";
import more from "../../../../tests/fixtures/restart-commands-more.json";
import { runsScript } from "./runs";

// No line here is ever run. The fixtures' lines are model-written and model-labelled.
test.each([...cases, ...more])("$runs: $command", ({ command, runs }) => {
  expect(runsScript(command, ["safe-restart.py"])).toBe(runs);
});

test("the same rules hold for a script of another name", () => {
  for (const { command, runs } of cases) {
    const renamed = command.replaceAll("safe-restart", "bounce");
    expect([renamed, runsScript(renamed, ["/opt/bounce.py"])]).toEqual([renamed, runs]);
    expect(runsScript(command, ["bounce.py"])).toBe(false);
  }
});

test.each([
  'python3 -uB "$(dirname "$0")/r.py"',
  "$(which python3) r.py",
  '"${PYTHON:-python3}" r.py',
  '"$PYTHON" r.py',
  'python3 "$(command -v r.py)"',
  "python3 `realpath r.py`",
  "python3 r.p'y'",
  "python3 < r.py",
  'python3 -c "$(cat r.py)"',
  "python3 <(cat r.py)",
  "python3 -m cProfile -o out r.py",
  "python3 -m scripts.r",
  'CMD="python3 r.py --now"; $CMD',
  'cmd=(python3 r.py); "${cmd[@]}"',
  "export S=r.py; bash -c 'python3 $S'",
  'go() { python3 "$1"; }; go r.py',
  "for f in a.py r.py; do python3 $f; done",
  "case $x in a) ./r.py ;; esac",
  "while ! ./r.py; do :; done",
  "[[ -n $(./r.py) ]]",
  "echo $((1 + $(./r.py)))",
  "bash -euo pipefail -c './r.py'",
  "sh -c 'exec \"$@\"' sh python3 r.py",
  "bash <<< './r.py'",
  "printf '%s\\n' './r.py' | sh",
  "eval 'python3 r.py'",
  "trap './r.py' EXIT",
  "find . -name r.py -exec python3 {} \\;",
  "echo r.py | xargs python3",
  "ls r.py | xargs -I{} python3 {}",
  "flock -w 5 /tmp/l ./r.py",
  "flock /tmp/l -c './r.py'",
  "su - gateway -c 'python3 r.py'",
  "systemd-run --user --unit x --on-active=5 ./r.py",
  "tmux new -d -s x 'sleep 1; ./r.py'",
  "echo ./r.py | at now",
  "time ./r.py",
  "env -S 'python3 -u' r.py",
  "./r.py -- --help",
  "./r.py --help; ./r.py",
  "tee go.sh <<< ./r.py; sh go.sh",
  "printf '#!/usr/bin/env bash\\n./r.py' >go; ./go",
  "chroot /srv ./r.py",
  "bash -x r.sh",
  ". ./r.sh",
  "./r.py; echo 'never closed",
])("runs: %s", (line) => expect(runsScript(line, ["r.py", "r.sh"])).toBe(true));

test.each([
  "",
  "go() { ./r.py; }",
  "printf '#!/usr/bin/env python3\\n\"./r.py\"' >go; ./go",
  "bash -n r.sh",
  "node --check r.py",
  "sudo -e r.py",
  "$EDITOR r.py",
  "uv run r.py -h",
  "uv add r.py",
  "S=r.py; S=other.py; python3 $S",
  "cat r.py | python3 lint.py",
  "cat r.py | python3 -m json.tool",
  "echo ./r.py | python3",
  "echo r.py | xargs wc -l",
  "echo r.py | xargs",
  "diff <(cat r.py) old",
  "alias r='./r.py'",
  "r.py/run",
  "constructor r.py",
  "f() { f; f; }; f",
  "x='eval $x'; eval $x",
  `a=aaaa; ${"a=$a$a; ".repeat(60)}`,
  `echo aaaa >f; ${"cat f f >f; ".repeat(60)}`,
  "(".repeat(5000),
])("only mentions: %#", (line) => expect(runsScript(line, ["r.py", "r.sh"])).toBe(false));
