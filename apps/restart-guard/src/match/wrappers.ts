// The few ways in which one program runs another.
import { anyOf, type Grammar, readOptions } from "./options";

export type Step =
  /** Another command. */
  | { argv: string[] }
  /** Source code, with its `$0`, `$1`… */
  | { code: string; shell: boolean; args?: string[] }
  /** A file of source code, or `-` for stdin. */
  | { file: string; shell: boolean; args: string[] };

export type Program = (args: string[], stdin: string) => Step[];

interface Wrapping extends Grammar {
  /** How many operands come before the command. */
  skip?: number;
  /** Options with which it runs nothing. */
  inert?: string;
  /** It joins the words and gives them to a shell. */
  joins?: boolean;
  /** Given no command, it starts a shell: always, or with these options. */
  opensShell?: true | string;
}

const ASSIGNMENT = /^[A-Za-z_]\w*=/;
export const SHELL_ON_STDIN: Step[] = [{ file: "-", shell: true, args: [] }];
export const shellCode = (words: string[]): Step[] => [{ code: words.join(" "), shell: true }];

export function wrapper({ skip = 0, inert = "", joins, opensShell = "", ...grammar }: Wrapping = {}): Program {
  return (args) => {
    const options = readOptions(args, grammar);
    if (anyOf(options, `--help --version ${inert}`) !== undefined) return [];
    const argv = options.rest.slice(skip);
    while (argv[0] === "--" || argv[0] === "-" || ASSIGNMENT.test(argv[0] ?? "")) argv.shift();
    if (argv.length > 0) return joins ? shellCode(argv) : [{ argv }];
    return opensShell === true || anyOf(options, opensShell) !== undefined ? SHELL_ON_STDIN : [];
  };
}

/** A tool that runs a command only after one of some verbs, as in `uv run`. */
export function afterVerb(verbs: string, grammar: Grammar, program: Program = wrapper(grammar)): Program {
  return (args, stdin) => {
    const [verb = "", ...others] = readOptions(args, grammar).rest;
    return verbs.split(" ").includes(verb) ? program(others, stdin) : [];
  };
}

/** A tool with several ways to run a command. */
export function either(...programs: Program[]): Program {
  return (args, stdin) => programs.flatMap((program) => program(args, stdin));
}

/** A tool whose command follows one of some words, whatever stands before it. */
export function after(words: string, otherwise: Program = () => []): Program {
  return (args, stdin) => {
    const at = args.findIndex((word) => words.split(" ").includes(word));
    return at < 0 ? otherwise(args, stdin) : [{ argv: args.slice(at + 1) }];
  };
}

/** A tool that takes shell code after `-c`. Past its `operands`, a `-c` belongs to the command that it runs. */
export function withCode(grammar: Grammar, operands: number, otherwise: Program): Program {
  return (args, stdin) => {
    const { short = "", long = "" } = grammar;
    let rest = args;
    for (let read = 0; read <= operands; read++) {
      const options = readOptions(rest, { short: `${short}c`, long: `${long} command run` });
      const code = anyOf(options, "-c --command --run");
      if (code !== undefined) return shellCode([code]);
      rest = options.rest.slice(1);
    }
    return otherwise(args, stdin);
  };
}
