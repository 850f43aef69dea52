// Compiles the stand-in, so that it starts quickly and its process is named `herdr`.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { compile, PORTABLE, ROOT } from "../../../scripts/dev/compile";

const PROGRAM = join(ROOT, "dist/stand-in/herdr");
const STAMP = join(ROOT, "dist/stand-in/stamp");

let built: Promise<string> | undefined;

async function build(): Promise<string> {
  const sources = [...new Bun.Glob("**/*.ts").scanSync({ cwd: import.meta.dir, absolute: true })].sort();
  const texts = sources.filter((file) => !file.endsWith(".test.ts")).map((file) => readFileSync(file, "utf8"));
  const wanted = Bun.hash([Bun.version, ...PORTABLE, ...texts].join("\n")).toString(16);
  if (existsSync(PROGRAM) && existsSync(STAMP) && readFileSync(STAMP, "utf8") === wanted) return PROGRAM;
  await compile(join(import.meta.dir, "main.ts"), PROGRAM, PORTABLE);
  writeFileSync(STAMP, wanted);
  return PROGRAM;
}

/** The path of the stand-in `herdr` program. */
export function standInHerdr(): Promise<string> {
  built ??= build();
  return built;
}
