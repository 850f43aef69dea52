// What programs run in turn. One that is not listed here runs nothing: it only reads its arguments.
import { basename } from "node:path";
import { anyOf, type Grammar, readOptions } from "./options";
import {
  after,
  afterVerb,
  either,
  type Program,
  SHELL_ON_STDIN,
  type Step,
  shellCode,
  withCode,
  wrapper,
} from "./wrappers";

const shell: Program = (args) => {
  const words = args.map((word) => word.replace(/^\+(?=[a-zA-Z]+$)/, "-"));
  const { given, rest } = readOptions(words, { short: "oO", long: "rcfile init-file" });
  if (["-n", "--help", "--version"].some((option) => given.has(option))) return [];
  if (given.has("-c")) return [{ code: rest[0] ?? "", shell: true, args: rest.slice(1) }];
  const [file = "-", ...others] = given.has("-s") ? ["-", ...rest] : rest;
  return [{ file, shell: true, args: others }];
};

const MODULES_THAT_RUN = ["pdb", "cProfile", "profile", "trace"];

const python: Program = (args) => {
  const options = readOptions(args, { short: "cmWX", long: "check-hash-based-pycs", last: "cm" });
  const { given, rest } = options;
  const [code, module] = [given.get("-c"), given.get("-m")];
  if (anyOf(options, "-h -V --help --version") !== undefined) return [];
  if (code !== undefined) return [{ code, shell: false }];
  if (module === undefined) return [{ file: rest[0] ?? "-", shell: false, args: rest.slice(1) }];
  if (MODULES_THAT_RUN.includes(module)) return wrapper({ short: "cos" })(rest, "");
  return [{ file: `${module.replaceAll(".", "/")}.py`, shell: false, args: rest }, { argv: [module, ...rest] }];
};

function interpreter(grammar: Grammar, inert: string): Program {
  return (args) => {
    const options = readOptions(args[0] === "run" ? args.slice(1) : args, grammar);
    if (anyOf(options, `--help --version ${inert}`) !== undefined) return [];
    return [{ file: options.rest[0] ?? "-", shell: false, args: options.rest.slice(1) }];
  };
}

const ENV: Grammar = { short: "uCSP", long: "unset chdir split-string" };

const env: Program = (args, stdin) => {
  const options = readOptions(args, ENV);
  const split = anyOf(options, "-S --split-string");
  return split === undefined ? wrapper(ENV)(args, stdin) : shellCode([split, ...options.rest]);
};

const xargs: Program = (args, stdin) => {
  const { given, rest } = readOptions(args, { short: "adEILnPs" });
  const items = stdin.split(/\s+/).filter(Boolean);
  const slot = given.get("-I");
  if (!slot) return rest.length > 0 ? [{ argv: [...rest, ...items] }] : [];
  return (items.length > 0 ? items : [slot]).map((item) => ({ argv: rest.map((word) => word.split(slot).join(item)) }));
};

/** The file that a `find` asks for by name. */
export function foundBy(args: string[]): string | undefined {
  const at = args.findIndex((word, index) => /^-i?name$/.test(word) && !["!", "-not"].includes(args[index - 1] ?? ""));
  return at < 0 ? undefined : `./${args[at + 1]}`;
}

const find: Program = (args) => {
  const found = foundBy(args) ?? args[0] ?? "";
  return args.flatMap((word, at) => {
    if (word !== "-exec" && word !== "-execdir") return [];
    const end = args.findIndex((one, index) => index > at && (one === ";" || one === "+"));
    return { argv: args.slice(at + 1, end).map((one) => one.split("{}").join(found)) };
  });
};

const UV: Grammar = {
  short: "pwPCif",
  long: `with with-editable with-requirements project directory python package extra group only-group no-group env-file
    index index-url default-index extra-index-url config-file cache-dir color from`,
};

const uvRun: Program = (args, stdin) => {
  const options = readOptions(args, UV);
  return anyOf(options, "-m --module") === undefined
    ? wrapper(UV)(args, stdin)
    : python(["-m", ...options.rest], stdin);
};

/** Text that is typed runs only once Enter follows it. */
const sendKeys: Program = (args) => {
  const keys = readOptions(args, { short: "tN" }).rest;
  const typed = keys.map((key) => (/^(enter|c-m)$/i.test(key) ? "\n" : key)).join("");
  return shellCode([typed.slice(0, typed.lastIndexOf("\n") + 1)]);
};

const TMUX: Grammar = { short: "LSf" };
const CONTAINER: Grammar = { short: "euw", long: "env env-file user workdir index" };
const IN_CONTAINER = wrapper({ ...CONTAINER, skip: 1 });
const COMPOSE = afterVerb("exec", { short: "fp", long: "file project-name profile env-file" }, IN_CONTAINER);
const DOCKER = either(afterVerb("exec", CONTAINER, IN_CONTAINER), afterVerb("compose", {}, COMPOSE));
const FLOCK: Grammar = { short: "wE", long: "timeout wait" };
const SU: Grammar = { short: "sgG", long: "shell group" };
const WITH_SECRETS = afterVerb("run", { short: "f" }, after("--", wrapper()));
const CONDA = afterVerb("run", { short: "np", long: "name prefix cwd" });
const SOURCE: Program = ([file = "", ...args]) => [{ file, shell: true, args }];

const PROGRAMS: Record<string, Program> = {
  ".": SOURCE,
  arch: wrapper(),
  at: () => SHELL_ON_STDIN,
  builtin: wrapper(),
  bun: interpreter({ short: "er" }, "-e"),
  caffeinate: wrapper({ short: "tw" }),
  chronic: wrapper(),
  chroot: wrapper({ skip: 1 }),
  chrt: wrapper({ skip: 1, inert: "-p" }),
  command: wrapper({ inert: "-v -V" }),
  conda: CONDA,
  coverage: afterVerb("run", { long: "source rcfile" }),
  deno: interpreter({ short: "c" }, ""),
  direnv: afterVerb("exec", {}, wrapper({ skip: 1 })),
  doas: wrapper({ short: "uC" }),
  docker: DOCKER,
  "docker-compose": COMPOSE,
  doppler: WITH_SECRETS,
  dotenv: WITH_SECRETS,
  env,
  eval: shellCode,
  exec: wrapper({ short: "a" }),
  find,
  flock: withCode(FLOCK, 1, wrapper({ ...FLOCK, skip: 1 })),
  gtimeout: wrapper({ short: "ks", long: "kill-after signal", skip: 1 }),
  hatch: afterVerb("run", { short: "e" }),
  herdr: afterVerb("pane", { long: "session" }, afterVerb("run", {}, wrapper({ skip: 1, joins: true }))),
  ionice: wrapper({ short: "cn", inert: "-p" }),
  kubectl: afterVerb("exec", { short: "n", long: "namespace context" }, after("--")),
  launchctl: afterVerb("asuser", {}, wrapper({ skip: 1 })),
  mamba: CONDA,
  micromamba: CONDA,
  mise: afterVerb("exec x", {}, after("--")),
  nice: wrapper({ short: "n", long: "adjustment" }),
  nix: afterVerb("develop shell", {}, after("-c --command")),
  "nix-shell": withCode({}, 20, () => []),
  node: interpreter({ short: "epr", long: "require import" }, "-c --check -e -p"),
  nohup: wrapper(),
  npx: wrapper({ short: "p" }),
  op: WITH_SECRETS,
  pdm: afterVerb("run", { short: "p" }),
  perl: interpreter({ short: "eEIM" }, "-c -e -E"),
  pipenv: afterVerb("run", {}),
  pipx: afterVerb("run", { long: "spec python" }),
  pixi: afterVerb("run", { short: "e" }),
  podman: DOCKER,
  poetry: afterVerb("run", { short: "CP", long: "directory project" }),
  pyenv: afterVerb("exec", {}),
  ruby: interpreter({ short: "eIr" }, "-c -e"),
  runuser: withCode(SU, 1, wrapper({ short: "ugG" })),
  rye: afterVerb("run", {}),
  screen: wrapper({ short: "Sct" }),
  script: withCode({}, 1, wrapper({ skip: 1 })),
  setsid: wrapper(),
  source: SOURCE,
  ssh: wrapper({ short: "bcDEeFIiJLlmOopRSWw", skip: 1, joins: true, opensShell: true }),
  stdbuf: wrapper({ short: "ioe" }),
  strace: wrapper({ short: "eops" }),
  su: withCode(SU, 2, () => SHELL_ON_STDIN),
  sudo: wrapper({ short: "CDghpRrTtUu", long: "user group chdir", inert: "-e --edit -l --list", opensShell: "-i -s" }),
  "systemd-run": wrapper({ short: "upEM", long: "unit property setenv description on-active working-directory" }),
  taskset: wrapper({ skip: 1, inert: "-p" }),
  time: wrapper({ short: "fo" }),
  timeout: wrapper({ short: "ks", long: "kill-after signal", skip: 1 }),
  tmux: either(
    afterVerb("new new-session new-window split-window run run-shell", TMUX, wrapper({ short: "censt", joins: true })),
    afterVerb("send send-keys", TMUX, sendKeys),
  ),
  trap: (args) => shellCode(readOptions(args).rest.slice(0, 1)),
  tsx: interpreter({}, "-e"),
  unbuffer: wrapper(),
  uv: afterVerb("run", UV, uvRun),
  uvx: wrapper(UV),
  watch: wrapper({ short: "n", long: "interval", joins: true }),
  xargs,
};

/** What this command line goes on to run. An unknown variable stands as `$NAME`, so `$PYTHON` is still a python. */
export function stepsOf([program = "", ...args]: string[], stdin: string): Step[] {
  const name = basename(program);
  if (/^((i?python|pypy)[\d.]*[a-z]?|\$(\w*PYTHON\w*|PY))$/i.test(name)) return python(args, stdin);
  if (/^((ba|da|fi|z|k|a)?sh|\$SHELL|\$BASH)$/.test(name)) return shell(args, stdin);
  return Object.hasOwn(PROGRAMS, name) ? (PROGRAMS[name]?.(args, stdin) ?? []) : [];
}
