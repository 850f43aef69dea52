// The manual is true: its examples run, its links lead somewhere, and it names every flag.
import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "../../scripts/dev/compile";
import { binaries, entryOf } from "../../scripts/dev/tools";
import { world } from "../support/world";

const MANUAL = readdirSync(join(ROOT, "docs")).map((page) => `docs/${page}`);
const PAGES = ["README.md", ...MANUAL];
const read = (page) => readFileSync(join(ROOT, page), "utf8");

/** Those in `sh` fences. What needs a checkout, a person or a Mac stands in other fences. */
function examples(page) {
  return [...read(page).matchAll(/^```sh\n([\s\S]*?)^```/gm)].map(([, code]) => code);
}

function anchors(page) {
  const slug = (title) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  return [...read(page).matchAll(/^#+ (.*)$/gm)].map(([, title]) => slug(title));
}

test.concurrent.each(PAGES.filter((page) => examples(page).length > 0))("the examples of %s run", async (page) => {
  await using w = await world();
  const { path: cwd } = await w.repo();
  await w.must(["agent-spawn", "--name", "api"], { cwd });
  for (const code of examples(page)) {
    const { status, stdout, stderr } = await w.run(["bash", "-euo", "pipefail", "-c", code], { cwd });
    expect(status, `${code}\n${stdout}${stderr}`).toBe(0);
  }
});

test.each(PAGES)("the links of %s lead somewhere", (page) => {
  const links = [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)];
  const broken = links.filter(([, file, anchor]) => {
    const target = file ? join(dirname(page), file) : page;
    return !existsSync(join(ROOT, target)) || (anchor && !anchors(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test("the README links to every page", () => {
  expect(MANUAL.filter((page) => !read("README.md").includes(`](${page}`))).toEqual([]);
});

test.each(binaries())("the page of %s names each of its verbs and flags", async (binary) => {
  const { command } = await import(entryOf(binary));
  const words = (one) => [
    ...Object.keys(one.flags).map((flag) => `--${flag}`),
    ...Object.entries(one.verbs ?? {}).flatMap(([verb, inner]) => [verb, ...words(inner)]),
  ];
  const text = read(`docs/${binary}.md`) + read("docs/command-line.md");
  expect(words(command).filter((word) => !new RegExp(`${word}(?![\\w-])`).test(text))).toEqual([]);
});
