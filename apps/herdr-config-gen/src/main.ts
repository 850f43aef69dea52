// Writes a copy of the user's herdr config in which agent restore is off, and prints its path.
import { tmpdir } from "node:os";
import { DRY_RUN, defineCommand, main } from "@drover/core/cli/command";
import { errorMessage, failure } from "@drover/core/cli/failure";
import { log } from "@drover/core/cli/log";
import { maskSecrets } from "@drover/core/cli/secrets";
import { absolutePath } from "@drover/core/cli/text";
import { makeFolder } from "@drover/core/store/files";
import { type Checker, check } from "./check";
import { type Composed, compose } from "./compose";
import { checkWritable, place, safeNames } from "./place";
import { findSource, folderBeside, readSource } from "./source";

interface Job {
  source: string;
  checker: Checker | null;
  dryRun: boolean;
}

type Generated = Composed & { path: string };

const NO_SAFE_NAME = "each name is the source's, or that of a file not generated for it";

async function generateIn(folder: string, { source, checker, dryRun }: Job): Promise<Generated> {
  const names = safeNames(folder, source);
  if (names.length === 0) throw new Error(NO_SAFE_NAME);
  if (dryRun) checkWritable(folder);
  else makeFolder(folder);
  const composed = await compose(
    source,
    () => readSource(source),
    async (text) => checker && check(text, dryRun ? tmpdir() : folder, checker),
  );
  const path = dryRun ? names[0] : place(composed.text, names, source);
  if (!path) throw new Error(NO_SAFE_NAME);
  return { ...composed, path };
}

async function generate(folders: string[], job: Job): Promise<Generated> {
  const faults: string[] = [];
  for (const folder of folders) {
    try {
      const generated = await generateIn(folder, job);
      const moved = faults.map((fault) => `Cannot write in ${fault}. Relative sound paths now start from ${folder}`);
      return { ...generated, warnings: [...moved, ...generated.warnings] };
    } catch (error) {
      faults.push(`${folder} (${errorMessage(error)})`);
    }
  }
  const advice = folders.length > 1 ? "" : ". Give another folder with --fallback-dir";
  throw failure("no_safe_output", `Cannot write a config in ${faults.join(", or in ")}${advice}`);
}

export const command = defineCommand({
  name: "herdr-config-gen",
  summary: "Write a copy of your herdr config with agent restore off, and print its path",
  synopsis: ["herdr-config-gen [--source FILE] [--fallback-dir DIR] [--herdr PATH | --no-check] [--dry-run]"],
  notes: "A source that cannot be kept is a warning: the output then holds the one key alone.",
  examples: [
    [
      "Start a server that brings panes back as empty shells",
      "if config=$(herdr-config-gen); then export HERDR_CONFIG_PATH=$config; fi; herdr --session fleet server",
    ],
    ["When the config lies in a read-only folder", "herdr-config-gen --fallback-dir ~/.cache/herdr"],
  ],
  flags: {
    source: { type: "string", value: "FILE", description: "The config to copy, if not the one that herdr finds" },
    "fallback-dir": { type: "string", value: "DIR", description: "Where to write if not beside the source" },
    herdr: { type: "string", value: "PATH", description: "The herdr that checks it (else REAL_HERDR, else on PATH)" },
    "no-check": { type: "boolean", description: "Keep the merge without asking herdr" },
    timeout: { type: "duration", default: "10s", description: "How long each check may take" },
    ...DRY_RUN,
  },
  kind: "config",
  plain: true,
  render: (record) => (record.ok ? String(record.path) : undefined),
  async run({ flags, out }): Promise<void> {
    const source = findSource(flags.source, process.env);
    const program = flags.herdr ?? (process.env.REAL_HERDR || "herdr");
    const checker = flags["no-check"] ? null : { program, timeout: flags.timeout };
    const folders = [folderBeside(source), ...(flags["fallback-dir"] ? [absolutePath(flags["fallback-dir"])] : [])];

    const { path, merged, ...generated } = await generate(folders, { source, checker, dryRun: flags["dry-run"] });

    // herdr's findings can quote a value.
    const warnings = generated.warnings.map((warning) => maskSecrets(warning));
    for (const warning of warnings) log.warn(warning);
    out.emit({ ok: true, path, source, merged, warnings, dry_run: flags["dry-run"] || undefined });
  },
});

if (import.meta.main) await main(command);
