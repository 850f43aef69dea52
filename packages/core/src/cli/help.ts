import { type ArgsDef, renderUsage } from "citty";
import type { Command } from "./command";
import type { Flag, Flags } from "./flags";
import { indent, paint, table } from "./terminal";

function toCitty(flag: Flag): ArgsDef[string] {
  const description = flag.type === "list" ? `${flag.description} (repeatable)` : flag.description;
  if (flag.type === "boolean") return { type: "boolean", description };
  const fallback = { duration: "DURATION", integer: "N" }[flag.type as string] ?? "TEXT";
  const valueHint = flag.value ?? flag.options?.join("|") ?? fallback;
  return { type: "string", description, valueHint, default: flag.default };
}

async function flagLines(flags: Flags): Promise<string> {
  const args = Object.fromEntries(Object.entries(flags).map(([name, flag]) => [name, toCitty(flag)]));
  const usage = await renderUsage({ meta: { name: "drover", description: "" }, args });
  // Only its table of flags is kept, and without colour, which citty would put into a pipe too.
  const [, lines = ""] = usage.replace(/\x1b\[\d+m/g, "").split("\nOPTIONS\n\n");
  return lines.replace(/ +$/gm, "").trimEnd();
}

export async function helpText(command: Command, name: string, flags: Flags): Promise<string> {
  const section = (title: string, body: string): string => body && `${paint("bold", title)}\n${body}`;
  const verbs = Object.entries(command.verbs ?? {}).map(([verb, { summary }]) => [verb, summary]);
  const synopsis = command.synopsis ?? [`${name} ${command.run ? "[FLAGS]" : "VERB [FLAGS]"}`];
  return [
    command.summary,
    section("Usage", indent(synopsis.join("\n"))),
    section("Verbs", indent(table(verbs))),
    section("Flags", await flagLines(flags)),
    command.notes,
    section("Examples", indent(command.examples.map(([caption, line]) => `${caption}:\n${indent(line)}`).join("\n"))),
  ]
    .filter(Boolean)
    .join("\n\n");
}
