// Writes all that an install holds besides the programs: completions, skills, the plugin and the list of tools.
// Usage: stage.ts FOLDER
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { COMMON_FLAGS } from "@drover/core/cli/command";
import type { App } from "../install/shared";
import { ROOT } from "./compile";
import { completionFiles } from "./completions/shells";
import { fromCommand, fromHelp, type Spec } from "./completions/spec";
import { binaries, entryOf, shippedScripts, withNeeds } from "./tools";

export const INSTALLER: string = join(ROOT, "scripts/install/drover");

async function binarySpec(name: string): Promise<Spec> {
  const { command } = (await import(entryOf(name))) as App;
  // pm has the older script's command line, which has no --json or --print.
  return fromCommand(command, name === "pm" ? { help: COMMON_FLAGS.help } : COMMON_FLAGS);
}

function scriptSpec(name: string, path: string): Spec {
  const ran = Bun.spawnSync(["bash", path, "--help"], { timeout: 60_000 });
  if (!ran.success) throw new Error(`${name} --help failed: ${ran.stderr}`);
  return fromHelp(name, ran.stdout.toString());
}

export async function specs(): Promise<Spec[]> {
  const commands = shippedScripts().filter((name) => name !== "lib.sh");
  const all = [
    ...(await Promise.all(binaries().map(binarySpec))),
    ...commands.map((name) => scriptSpec(name, join(ROOT, "scripts", name))),
    scriptSpec("drover", INSTALLER),
  ];
  // create_session.sh hands its flags on to agent-spawn.
  const handedOn = all.find(({ name }) => name === "agent-spawn")?.options ?? [];
  return all.map((spec) => (spec.name === "create_session.sh" ? { ...spec, options: handedOn } : spec));
}

/** For the installer: a line for each tool, with its name, its kind, and all that is installed for it. */
function toolList(): string {
  const line = (kind: string) => (name: string) => `${name}\t${kind}\t${withNeeds(name).reverse().join(" ")}\n`;
  return [...binaries().map(line("binary")), ...[...shippedScripts(), "drover"].map(line("script"))].join("");
}

export async function stage(folder: string): Promise<void> {
  const completions = (await specs()).flatMap((spec) => Object.entries(completionFiles(spec)));
  for (const [path, text] of [["tools", toolList()] as const, ...completions]) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  for (const copied of ["skills", "plugin"]) cpSync(join(ROOT, copied), join(folder, copied), { recursive: true });
}

if (import.meta.main) {
  const [folder] = process.argv.slice(2);
  if (!folder) throw new Error("Usage: stage.ts FOLDER");
  await stage(folder);
}
