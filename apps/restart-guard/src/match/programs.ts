// What programs run in turn. One that is not listed here runs nothing: it only reads its arguments.
import { basename } from "node:path";
import { anyOf, type Grammar, readOptions } from "./options";

export type Step =
  /** Another command. */
  | { argv: string[] }
  /** Source code, with its `$0`, `$1`… */
  | { code: string; shell: boolean; args?: string[] }
  /** A file of source code, or `-` for stdin. */
  | { file: string; shell: boolean; args: string[] };

type Program = (args: string[], stdin: string) => Step[];

interface Wrapping extends Grammar {
  /** How many operands come before the command. */
  skip?: number;
  /** Options with which it runs nothing. */
  inert?: string;
  /** It joins the words and gives them to a shell. */
  joins?: boolean;
}

const ASSIGNMENT = /^[A-Za-z_]\w*=/;
const shellCode = (words: string[]): Step[] => [{ code: words.join(" "), shell: true }];

function wrapper({ skip = 0, inert = "", joins, ...grammar }: Wrapping = {}): Program {
  return (args) => {
    const options = readOptions(args, grammar);
    if (anyOf(options, `--help --version ${inert}`) !== undefined) return [];
    const argv = options.rest.slice(skip);
    while (argv[0] === "--" || argv[0] === "-" || ASSIGNMENT.test(argv[0] ?? "")) argv.shift();
    return joins ? shellCode(argv) : [{ argv }];
  };
}

/** A tool that runs a command only after one of some verbs, as in `uv run`. */
function afterVerb(verbs: string, grammar: Grammar, program: Program = wrapper(grammar)): Program {
  return (args, stdin) => {
    const [verb = "", ...others] = readOptions(args, grammar).rest;
    return verbs.split(" ").includes(verb) ? program(others, stdin) : [];
  };
}

/** A tool that takes shell code after `-c`, wherever that stands. */
function withCode(otherwise: Program): Program {
  return (args, stdin) => {
    const at = args.slice(0, 5).findIndex((word) => /^(-[a-z]*c|--command)$/.test(word));
    const plain = otherwise(args, stdin);
    return at < 0 ? plain : [...shellCode(args.slice(at + 1, at + 2)), ...plain];
  };
}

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

const find: Program = (args) => {
  const found = args.includes("-name") ? `./${args[args.indexOf("-name") + 1]}` : (args[0] ?? "");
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
const CONTAINER: Grammar = { short: "euw", long: "env env-file user workdir" };
const CONDA = afterVerb("run", { short: "np", long: "name prefix cwd" });
const SOURCE: Program = ([file = "", ...args]) => [{ file, shell: true, args }];

const PROGRAMS: Record<string, Program> = {
  ".": SOURCE,
  at: () => [{ file: "-", shell: true, args: [] }],
  builtin: wrapper(),
  bun: interpreter({ short: "er" }, "-e"),
  caffeinate: wrapper({ short: "tw" }),
  chrt: wrapper({ skip: 1, inert: "-p" }),
  command: wrapper({ inert: "-v -V" }),
  conda: CONDA,
  coverage: afterVerb("run", { long: "source rcfile" }),
  deno: interpreter({ short: "c" }, ""),
  direnv: afterVerb("exec", {}, wrapper({ skip: 1 })),
  doas: wrapper({ short: "uC" }),
  docker: afterVerb("exec", CONTAINER, wrapper({ ...CONTAINER, skip: 1 })),
  env,
  eval: shellCode,
  exec: wrapper({ short: "a" }),
  find,
  flock: withCode(wrapper({ short: "wE", long: "timeout wait", skip: 1 })),
  gtimeout: wrapper({ short: "ks", long: "kill-after signal", skip: 1 }),
  hatch: afterVerb("run", { short: "e" }),
  ionice: wrapper({ short: "cn", inert: "-p" }),
  mamba: CONDA,
  micromamba: CONDA,
  nice: wrapper({ short: "n", long: "adjustment" }),
  node: interpreter({ short: "epr", long: "require import" }, "-c --check -e -p"),
  nohup: wrapper(),
  npx: wrapper({ short: "p" }),
  pdm: afterVerb("run", { short: "p" }),
  perl: interpreter({ short: "eEIM" }, "-c -e -E"),
  pipenv: afterVerb("run", {}),
  pipx: afterVerb("run", { long: "spec python" }),
  pixi: afterVerb("run", { short: "e" }),
  poetry: afterVerb("run", { short: "CP", long: "directory project" }),
  pyenv: afterVerb("exec", {}),
  ruby: interpreter({ short: "eIr" }, "-c -e"),
  runuser: withCode(wrapper({ short: "ugG" })),
  screen: wrapper({ short: "Sct" }),
  setsid: wrapper(),
  source: SOURCE,
  ssh: wrapper({ short: "bcDEeFIiJLlmOopRSWw", skip: 1, joins: true }),
  stdbuf: wrapper({ short: "ioe" }),
  strace: wrapper({ short: "eops" }),
  su: withCode(() => []),
  sudo: wrapper({ short: "CDghpRrTtUu", long: "user group chdir", inert: "-e --edit -l --list" }),
  "systemd-run": wrapper({ short: "upEM", long: "unit property setenv description on-active working-directory" }),
  taskset: wrapper({ skip: 1, inert: "-p" }),
  time: wrapper({ short: "fo" }),
  timeout: wrapper({ short: "ks", long: "kill-after signal", skip: 1 }),
  tmux: afterVerb("new new-session new-window split-window", { short: "LS" }, wrapper({ short: "censt", joins: true })),
  trap: (args) => shellCode(readOptions(args).rest.slice(0, 1)),
  tsx: interpreter({}, "-e"),
  uv: afterVerb("run", UV),
  uvx: wrapper(UV),
  watch: wrapper({ short: "n", long: "interval", joins: true }),
  xargs,
};

/** What this command line goes on to run. An unknown variable stands as `$NAME`, so `$PYTHON` is still a python. */
export function stepsOf([program = "", ...args]: string[], stdin: string): Step[] {
  const name = basename(program);
  if (/^((python|pypy)[\d.]*[a-z]?|\$(\w*PYTHON\w*|PY))$/i.test(name)) return python(args, stdin);
  if (/^((ba|da|z|k|a)?sh|\$SHELL|\$BASH)$/.test(name)) return shell(args, stdin);
  return Object.hasOwn(PROGRAMS, name) ? (PROGRAMS[name]?.(args, stdin) ?? []) : [];
}
