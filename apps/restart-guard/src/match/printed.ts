// The output of the few tools by which a line passes code or a path along.
import { anyOf, readOptions } from "./options";
import { foundBy } from "./programs";

/** `read` gives the text of a file, or with `-` that of stdin. */
export function printed(program: string, args: string[], read: (file: string) => string): string {
  const options = readOptions(args, { short: program === "head" || program === "tail" ? "nc" : "" });
  const operands = options.rest;
  switch (program) {
    case "cat":
    case "head":
    case "tail":
    case "sort":
      return (operands.length > 0 ? operands : ["-"]).map(read).join("");
    case "tee":
      return read("-");
    case "printf": {
      const [format = "", ...values] = operands;
      return format.replaceAll("\\n", "\n").replace(/%[sq]/g, () => values.shift() ?? "");
    }
    case "echo":
      return `${options.given.has("-e") ? operands.join(" ").replaceAll("\\n", "\n") : operands.join(" ")}\n`;
    case "command":
      return args[0] === "-v" ? `${operands.join(" ")}\n` : "";
    case "find":
      return `${foundBy(args) ?? ""}\n`;
    case "fd":
      return `${operands[0] ?? ""}\n`;
    case "grep":
      // As a filter on a list of files, it gives the one that it names.
      return operands.length === 1 && anyOf(options, "-v -c -q") === undefined ? `${operands[0]}\n` : "";
    default:
      return ["ls", "which", "realpath", "readlink"].includes(program) ? `${operands.join(" ")}\n` : "";
  }
}
