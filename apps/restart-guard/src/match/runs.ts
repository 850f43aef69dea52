// Follows a shell line without running it, to tell whether it runs the restart script or only mentions it.
import { basename } from "node:path";
import { type Assignment, type Command, forEachChild, parse, type Redirection, type SyntaxNode } from "unbash";
import { readOptions } from "./options";
import { type Step, stepsOf } from "./programs";
import { FILE_OF, partsText, type Scope, textOf, wordsOf } from "./words";

/** Stands for the text of the restart script, so that it can be followed through pipes and substitutions. */
const SCRIPT_TEXT = "\x02";
const MAX_DEPTH = 200;
const MAX_STEPS = 100_000;

function asksForHelp(args: string[]): boolean {
  const options = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  return options.includes("--help") || options.includes("-h");
}

/** Each method takes the text on stdin and gives the text on stdout, as far as the line tells them. */
class Walk implements Scope {
  runs = false;
  readonly variables = new Map<string, string[]>();
  private readonly functions = new Map<string, SyntaxNode>();
  private depth = 0;
  private steps = 0;

  constructor(private readonly scripts: string[]) {}

  substitute(script: SyntaxNode | undefined): string {
    return script ? this.visit(script, "") : "";
  }

  private bounded(work: () => string): string {
    if (this.runs || this.depth >= MAX_DEPTH || ++this.steps > MAX_STEPS) return "";
    this.depth++;
    const output = work();
    this.depth--;
    return output;
  }

  private visit(node: SyntaxNode, stdin: string): string {
    return this.bounded(() => {
      switch (node.type) {
        case "Command":
          return this.command(node, stdin);
        case "Pipeline":
          return node.commands.reduce((piped, command) => this.visit(command, piped), stdin);
        case "Redirected":
          return this.visit(node.command, this.redirected(node.redirects, stdin));
        case "Function":
          this.functions.set(node.name.value, node.body);
          return "";
        case "For":
          for (const value of node.wordlist?.flatMap((word) => wordsOf(word, this)) ?? [""]) {
            this.variables.set(node.name.value, [value]);
            this.visit(node.body, stdin);
          }
          return "";
        default: {
          let output = "";
          forEachChild(node, (child) => {
            output += this.visit(child, stdin);
          });
          return output;
        }
      }
    });
  }

  private assign({ name, value, append }: Assignment): string {
    const values = value.type === "Word" ? [textOf(value, this)] : value.elements.flatMap((one) => wordsOf(one, this));
    const all = append ? [...(this.variables.get(name) ?? []), ...values] : values;
    this.variables.set(name, value.type === "Word" ? [all.join("")] : all);
    return `${name}=`;
  }

  private redirected(redirects: readonly Redirection[], stdin: string): string {
    return redirects.reduce((input, redirect) => {
      if (redirect.type === "HereDoc") {
        return redirect.body.parts ? partsText(redirect.body.parts, this, true) : redirect.body.text;
      }
      const target = redirect.target ? textOf(redirect.target, this) : "";
      if (redirect.type === "HereString") return target;
      return redirect.operator === "<" ? this.contents(target, input) : input;
    }, stdin);
  }

  private command({ name, prefix, args, redirects }: Command, stdin: string): string {
    const words = name ? [name, ...args] : [];
    const argv = words.flatMap((word) => (word.type === "Word" ? wordsOf(word, this) : this.assign(word)));
    for (const word of prefix) if (word.type === "Assignment") this.assign(word);
    return this.execute(argv, this.redirected(redirects, stdin));
  }

  private isScript(path: string): boolean {
    return this.scripts.includes(basename(path));
  }

  private contents(file: string, stdin: string): string {
    if (file === "-" || file === "/dev/stdin") return stdin;
    if (file.startsWith(FILE_OF)) return file.slice(1);
    return this.isScript(file) ? SCRIPT_TEXT : "";
  }

  private execute(argv: string[], stdin: string): string {
    const [program = "", ...args] = argv;
    const body = this.functions.get(program);
    if (body) return this.withArguments(["", ...args], () => this.visit(body, stdin));
    if (this.isScript(program)) this.runs ||= !asksForHelp(args);
    const outputs = stepsOf(argv, stdin).map((step) => this.bounded(() => this.follow(step, stdin)));
    return outputs.join("") + this.printed(basename(program), args, stdin);
  }

  private follow(step: Step, stdin: string): string {
    if ("argv" in step) return this.execute(step.argv, stdin);
    const [code, args] =
      "code" in step ? [step.code, step.args] : [this.contents(step.file, stdin), ["", ...step.args]];
    if (code.trim() === SCRIPT_TEXT) this.runs ||= !asksForHelp(args ?? []);
    else if (step.shell) return this.withArguments(args, () => this.visit(parse(code), "code" in step ? stdin : ""));
    return "";
  }

  private withArguments(args: string[] | undefined, work: () => string): string {
    for (const [index, value] of args?.entries() ?? []) this.variables.set(String(index), [value]);
    if (args) this.variables.set("@", args.slice(1)).set("*", args.slice(1));
    return work();
  }

  /** The output of the few tools by which a line passes code or a path along. */
  private printed(program: string, args: string[], stdin: string): string {
    const operands = readOptions(args).rest;
    switch (program) {
      case "cat":
        return (operands.length > 0 ? operands : ["-"]).map((file) => this.contents(file, stdin)).join("");
      case "tee":
        return stdin;
      case "printf": {
        const [format = "", ...values] = operands;
        return format.replaceAll("\\n", "\n").replace(/%[sq]/g, () => values.shift() ?? "");
      }
      case "command":
        return args[0] === "-v" ? `${operands.join(" ")}\n` : "";
      case "find":
        return args.includes("-name") ? `./${args[args.indexOf("-name") + 1]}\n` : "";
      default:
        return ["echo", "ls", "which", "realpath", "readlink"].includes(program) ? `${operands.join(" ")}\n` : "";
    }
  }
}

/** Whether the line, on any of its branches, executes a file that has the name of one of these scripts. */
export function runsScript(line: string, scripts: string[]): boolean {
  const walk = new Walk(scripts.map((script) => basename(script)));
  walk.substitute(parse(line));
  return walk.runs;
}
