// Batched questions about commits. They are put to a scratch repository that borrows the objects and has no settings,
// so no merge driver, rename limit, graft or replacement of the user's applies, and trial merges leave nothing behind.
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { failure } from "@drover/core/cli/failure";
import { sha256 } from "@drover/core/store/files";
import { batch, git, lines, nulFields } from "./git";
import { type Commit, Graph } from "./graph";
import { type Repository, refuseOldGit } from "./repository";

/** Each changed path, with the mode and blob that it has afterwards. */
export type Diff = Map<string, string>;

export interface Merge {
  tree: string;
  clean: boolean;
  conflicts: string[];
}

export interface Patch {
  /** Equal for two commits that make the same change among the same lines. */
  id: string;
  /** The added and removed lines, each with its sign. */
  changed: Set<string>;
}

/** A commit, and the one to compare or merge it with. */
export type Pair = [commit: string, other: string];

export function parseDiffs(output: string): Diff[] {
  const diffs: Diff[] = [];
  const fields = nulFields(output).values();
  for (const field of fields) {
    const [, mode, , blob] = field.split(" ");
    if (field.startsWith(":")) diffs.at(-1)?.set(fields.next().value ?? "", `${mode} ${blob}`);
    else diffs.push(new Map());
  }
  return diffs;
}

export function parseMerges(output: string): Merge[] {
  return output
    .split("\0\0")
    .slice(0, -1)
    .map((answer) => {
      const [status, tree = "", ...conflicts] = answer.split("\0");
      return { tree, clean: status === "1", conflicts };
    });
}

export function parsePatches(output: string): Patch[] {
  return output
    .split(/^[0-9a-f]{40,64}\n/m)
    .slice(1)
    .map((patch) => {
      // A binary file's blob ids are all that shows of its content.
      const content = patch.replace(/^index .*\n(?!Binary)|^@@.*\n/gm, "");
      const changed = content.split("\n").filter((line) => /^(?!\+\+\+ |--- )[+-]|^index /.test(line));
      return { id: sha256(content), changed: new Set(changed) };
    });
}

export class History {
  private made = false;

  constructor(
    private readonly repository: Repository,
    private readonly folder: string,
  ) {}

  private make(): void {
    const { common, refs } = this.repository;
    for (const part of ["refs", "objects/info"]) mkdirSync(join(this.folder, part), { recursive: true });
    const isSha256 = refs.values().next().value?.commit.length === 64;
    const format = isSha256 ? "repositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n" : "";
    const settings = "attributesFile = /dev/null\ncompression = 0\nfsync = none\n";
    writeFileSync(join(this.folder, "config"), `[core]\n${settings}${format}`);
    writeFileSync(join(this.folder, "HEAD"), "ref: refs/heads/none\n");
    const quoted = join(common, "objects").replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n");
    writeFileSync(join(this.folder, "objects/info/alternates"), `"${quoted}"\n`);
    if (existsSync(join(common, "shallow"))) copyFileSync(join(common, "shallow"), join(this.folder, "shallow"));
    this.made = true;
  }

  private ask(args: string[], input?: string[]): Promise<string> {
    if (!this.made) this.make();
    const { root } = this.repository;
    const env = {
      GIT_DIR: this.folder,
      // For the project's own .gitattributes.
      GIT_WORK_TREE: root,
      GIT_CONFIG_GLOBAL: "/dev/null",
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_ATTR_NOSYSTEM: "1",
      GIT_FLUSH: "0",
    };
    return git(args, { cwd: root, env, stdin: input && lines(input) });
  }

  /** One answer a pair, or null where git cannot give it, as when a partial clone lacks a blob. */
  private askEach<R>(args: string[], pairs: Pair[], parse: (output: string) => R[]): Promise<(R | null)[]> {
    return batch(pairs, async (some) => {
      const questions = some.map((pair) => pair.join(" "));
      const answers = parse(await this.ask([...args, "--stdin"], questions));
      if (answers.length === some.length) return answers;
      throw failure("git_failed", `git ${args[0]} gave ${answers.length} answers to ${some.length} questions`);
    });
  }

  async graph(commits: string[]): Promise<Graph> {
    const tips = [...new Set(commits)];
    if (tips.length <= 1) return new Graph([], tips[0] ?? null);
    // This fails where histories are unrelated, and then all of each is read.
    const floor = (await this.ask(["merge-base", "--octopus", ...tips]).catch(() => "")).trim() || null;
    const args = ["rev-list", "--topo-order", "--no-commit-header", "--format=%H%x00%T%x00%P%x00%ae %at %s", "--stdin"];
    const listed = await this.ask(args, floor ? [...tips, `^${floor}`] : tips);
    const toCommit = (line: string): Commit => {
      const [id = "", tree = "", parents = "", stamp = ""] = line.split("\0");
      return { id, tree, parents: parents.split(" ").filter(Boolean), stamp };
    };
    return new Graph(listed.split("\n").filter(Boolean).map(toCommit), floor);
  }

  diffs(pairs: Pair[]): Promise<(Diff | null)[]> {
    return this.askEach(["diff-tree", "-r", "-z", "--always", "--no-renames"], pairs, parseDiffs);
  }

  patches(pairs: Pair[]): Promise<(Patch | null)[]> {
    return this.askEach(["diff-tree", "-p", "--full-index", "--always", "--no-renames"], pairs, parsePatches);
  }

  /** What merging the second commit into the first would give. */
  async merges(pairs: Pair[]): Promise<(Merge | null)[]> {
    const args = ["merge-tree", "--name-only", "--no-messages", "--allow-unrelated-histories"];
    const merges = await this.askEach(args, pairs, parseMerges);
    if (merges.includes(null)) await refuseOldGit();
    return merges;
  }
}
