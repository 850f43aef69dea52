// The completions, by pressing Tab in the real shells.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { specs, stage } from "../../scripts/dev/stage";
import { until, world } from "../support/world";

const share = mkdtempSync(join(tmpdir(), "drover share-"));
beforeAll(() => stage(share));
afterAll(() => rmSync(share, { recursive: true }));

/** What is typed before Tab, and the line after it. */
const CASES = [
  ["pm-dispatch --clear-s", "pm-dispatch --clear-stray"],
  ["pm-dispatch --file mis", "pm-dispatch --file mission.md"],
  ["pm-dispatch --file=mis", "pm-dispatch --file=mission.md"],
  ["agent-spawn --backend cod", "agent-spawn --backend codex"],
  ["lane-reconcile --repo my", "lane-reconcile --repo my\\ project/"],
  ["pm-inspect dia", "pm-inspect diagnose"],
  ["pm-inspect tail --ch", "pm-inspect tail --chars"],
  ["pm-status --sti", "pm-status --sticky"],
  ["pm-status pause --sti", "pm-status pause --sti"],
  ["pm await --timeout", "pm await --timeout-ms"],
  ["herdr-pm-init --mand", "herdr-pm-init --mandate"],
  ["create_session.sh api --back", "create_session.sh api --backend"],
  ["drover uni", "drover uninstall"],
];

async function inFolder() {
  const w = await world({ server: false, agents: async () => {}, env: { SHARE: share } });
  w.write("work/mission.md", "");
  w.write("work/my notes", "");
  mkdirSync(w.path("work/my project"));
  return w;
}

// Ctrl-T prints the line as the shell holds it, and clears it.
const RC = {
  bash: `for file in "$SHARE"/bash-completion/completions/*; do . "$file"; done
bind -x '"\\C-t": echo "<$READLINE_LINE>"; READLINE_LINE='; PS1='ready '`,
  zsh: `fpath=("$SHARE/zsh/site-functions" $fpath); autoload -Uz compinit; compinit -u -D
show() { zle -I; print -r -- "<$BUFFER>"; BUFFER= }; zle -N show; bindkey -e; bindkey '^T' show; PS1='ready '`,
};

test.concurrent.each(["bash", "zsh"].filter((shell) => Bun.which(shell)))("Tab in %s", async (shell) => {
  await using w = await inFolder();
  w.write(`.${shell}rc`, RC[shell]);
  const terminal = w.terminal([shell, "-i"], { cwd: "work" });
  await until(() => terminal.screen().includes("ready"), "the prompt");
  const lines = () => [...terminal.output.matchAll(/<(.*?)[ =]?>\r/g)].map(([, line]) => line);
  for (const [index, [typed]] of CASES.entries()) {
    terminal.type(`${typed}\t\x14`);
    await until(() => lines().length > index, `the line after ${typed}`);
  }
  expect(lines()).toEqual(CASES.map(([, line]) => line));
});

describe.skipIf(!Bun.which("fish"))("fish", () => {
  const offered = async (w, lines) => {
    const script = `set -p fish_complete_path $SHARE/fish/vendor_completions.d
      for line in $argv; echo (complete -C $line | string split -f1 \\t); end`;
    const ran = await w.run(["fish", "--no-config", "-c", script, ...lines], { cwd: "work" });
    expect(ran.stderr).toBe("");
    return ran.stdout.split("\n").slice(0, -1);
  };

  test.concurrent("offers the same words", async () => {
    await using w = await inFolder();
    w.write("bin/drover", "", 0o755);
    const typed = CASES.map(([line]) => line);
    const wanted = CASES.map(([before, after]) =>
      before === after
        ? ""
        : after
            .split(/(?<!\\) /)
            .at(-1)
            .replace("\\", ""),
    );
    expect(await offered(w, typed)).toEqual(wanted);
  });

  test.concurrent("offers every flag of every command and verb", async () => {
    await using w = await inFolder();
    w.write("bin/drover", "", 0o755);
    const all = (await specs()).flatMap((spec) => [
      spec,
      ...spec.verbs.map((verb) => ({ ...verb, name: `${spec.name} ${verb.name}` })),
    ]);
    const typed = all.map(({ name }) => `${name} --`);
    const found = (await offered(w, typed)).map((line) => line.split(" ").sort());
    expect(found).toEqual(all.map(({ options }) => options.map(({ name }) => `--${name}`).sort()));
  });
});
