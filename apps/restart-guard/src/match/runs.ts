// Follows a shell line without running it, to tell whether it runs the restart script or only mentions it.
import { basename, normalize } from "node:path";
import { type Assignment, type Command, forEachChild, parse, type Redirection, type SyntaxNode } from "unbash";
import { readOptions } from "./options";
import { printed } from "./printed";
import { stepsOf } from "./programs";
import { FILE_OF, MAX_TEXT, partsText, type Scope, textOf, wordsOf } from "./words";
import type { Step } from "./wrappers";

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
  variables = new Map<string, string[]>();
  /** What the line has written, by the name that it gave the file. */
  private readonly files = new Map<string, string>();
  private readonly functions = new Map<string, SyntaxNode>();
  private depth = 0;
  private steps = 0;

  constructor(private readonly scripts: string[]) {}

  substitute(script: SyntaxNode | undefined): string {
    return script ? this.apart(() => this.visit(script, "")) : "";
  }

  /** Forgets the variables that the work sets, as a subshell does. */
  private apart(work: () => string): string {
    const outer = this.variables;
    this.variables = new Map(outer);
    const output = work();
    this.variables = outer;
    return output;
  }

  /** A branch may not be taken, so a variable that named the script before it may still do so. */
  private branch(node: SyntaxNode, stdin: string): string {
    const naming = [...this.variables].filter(([, words]) => words.some((word) => this.isScript(word)));
    const output = this.visit(node, stdin);
    for (const [name, words] of naming) this.variables.set(name, words);
    return output;
  }

  private children(node: SyntaxNode, follow: (child: SyntaxNode) => string): string {
    let output = "";
    forEachChild(node, (child) => {
      output += follow(child);
    });
    return output;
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
          return this.written(node.redirects, this.visit(node.command, this.redirected(node.redirects, stdin)));
        case "Subshell":
          return this.apart(() => this.visit(node.body, stdin));
        case "If":
        case "Case":
          return this.children(node, (child) => this.branch(child, stdin));
        case "Function":
          this.functions.set(node.name.value, node.body);
          return "";
        case "For":
          for (const value of node.wordlist?.flatMap((word) => wordsOf(word, this)) ?? [""]) {
            this.variables.set(node.name.value, [value]);
            this.visit(node.body, stdin);
          }
          return "";
        default:
          return this.children(node, (child) => this.visit(child, stdin));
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
    const assignments = prefix.filter((word) => word.type === "Assignment");
    const run = (): string => {
      for (const word of assignments) this.assign(word);
      return this.execute(argv, this.redirected(redirects, stdin), true);
    };
    return this.written(redirects, name && assignments.length > 0 ? this.apart(run) : run());
  }

  /** Gives what is left on stdout. */
  private written(redirects: readonly Redirection[], output: string): string {
    for (const redirect of redirects) {
      if (redirect.type !== "Redirect" || !redirect.target) continue;
      if (redirect.descriptor || !/^&?>[>|]?$/.test(redirect.operator)) continue;
      const file = normalize(textOf(redirect.target, this));
      const earlier = redirect.operator.endsWith(">>") ? this.contents(file, "") : "";
      if (file !== "/dev/null") this.files.set(file, (earlier + output).slice(0, MAX_TEXT));
      return "";
    }
    return output;
  }

  private isScript(path: string): boolean {
    return this.scripts.includes(basename(path));
  }

  private contents(file: string, stdin: string): string {
    if (file === "-" || file === "/dev/stdin") return stdin;
    if (file.startsWith(FILE_OF)) return file.slice(1);
    return this.isScript(file) ? SCRIPT_TEXT : (this.files.get(normalize(file)) ?? "");
  }

  /** The builtins that set variables, and `tee`. */
  private setBy(program: string, args: string[], stdin: string): void {
    const { rest } = readOptions(args, { short: program === "read" ? "dnptu" : "o" });
    if (program === "tee") for (const file of rest) this.files.set(normalize(file), stdin);
    if (program === "unset") for (const name of rest) this.variables.delete(name);
    if (program === "read") this.variables.set(rest[0] ?? "REPLY", [stdin.split("\n", 1)[0] ?? ""]);
    if (program === "set" && rest.length > 0) this.withArguments(["", ...rest], () => "");
  }

  /** `byShell`: a wrapper, `command` among them, does not see the shell's functions. */
  private execute(argv: string[], stdin: string, byShell = false): string {
    const [program = "", ...args] = argv;
    const body = byShell && this.functions.get(program);
    if (body) return this.withArguments(["", ...args], () => this.visit(body, stdin));
    if (this.isScript(program)) this.runs ||= !asksForHelp(args);
    this.setBy(program, args, stdin);
    const text = program.includes("/") ? this.files.get(normalize(program)) : undefined;
    const shebang = /^#!(.*)/
      .exec(text ?? "")?.[1]
      ?.trim()
      .split(/\s+/) ?? ["sh"];
    const steps = stepsOf(text === undefined ? argv : [...shebang, ...argv], stdin);
    const outputs = steps.map((step) => this.bounded(() => this.follow(step, stdin)));
    const output = outputs.join("") + printed(basename(program), args, (file) => this.contents(file, stdin));
    return output.slice(0, MAX_TEXT);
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
}

/** Whether the line, on any of its branches, executes a file that has the name of one of these scripts. */
export function runsScript(line: string, scripts: string[]): boolean {
  const walk = new Walk(scripts.map((script) => basename(script)));
  walk.substitute(parse(line));
  return walk.runs;
}
