import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import { ConfigFault, differsInKeyAlone, turnRestoreOff } from "./merge";
import { generateToml } from "./random-toml.test-support";
import { stamp, stampedSource } from "./stamp";

const KEY = "resume_agents_on_restore";
const spell = (text: string) => text.replaceAll("KEY", KEY);
const settings = (text: string): any => parse(text, { integersAsBigInt: true });

/** What one edit took out and put in. All else is the same, byte for byte. */
function difference(before: string, after: string) {
  let head = 0;
  while (head < before.length && before[head] === after[head]) head++;
  let tail = 0;
  while (tail < before.length - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { removed: before.slice(head, before.length - tail), added: after.slice(head, after.length - tail) };
}

function expectNoLoss(source: string) {
  const { text } = turnRestoreOff(source);
  const [before, after] = [settings(source), settings(stamp(text, "/config.toml"))];
  expect(after.session[KEY]).toBe(false);
  const { removed, added } = difference(source, text);
  // `true` and `false` share their last letter.
  expect(removed).toBe(before.session?.[KEY] === true ? "tru" : "");
  expect(added.length).toBeLessThan(55);
  if (source.includes("\r\n") && !/(?<!\r)\n/.test(source)) expect(text).not.toMatch(/(?<!\r)\n/);
  delete before.session?.[KEY];
  delete after.session[KEY];
  if (!before.session) expect(Object.keys(after.session)).toEqual([]);
  if (!before.session) delete after.session;
  expect(after).toStrictEqual(before);
}

test.each([
  ["nothing", "", "[session]\nKEY = false\n"],
  ["no table", "a = 1.0\n", "a = 1.0\n\n[session]\nKEY = false\n"],
  ["no final newline", "a = 1 # one", "a = 1 # one\n\n[session]\nKEY = false\n"],
  ["true", "[session]\nKEY   =\ttrue # why\n", "[session]\nKEY   =\tfalse # why\n"],
  ["false already", "[session]\nKEY = false\n", "[session]\nKEY = false\n"],
  ["a wrong type", '[session]\nKEY = "a # b" # c\n', "[session]\nKEY = false # c\n"],
  ["a date with a space", "[session]\nKEY = 1979-05-27 07:32:00 # c\n", "[session]\nKEY = false # c\n"],
  ["the key in a comment", "[session] # s\n# KEY = true\n", "[session] # s\nKEY = false\n# KEY = true\n"],
  ["a header at the very end", "[session]", "[session]\nKEY = false\n"],
  ["quoted keys", `[ "session" ]\n'KEY' = true\n`, `[ "session" ]\n'KEY' = false\n`],
  ["an escaped key", '"\\u0073ession".KEY=true', '"\\u0073ession".KEY=false'],
  ["dotted", "session . KEY = true\n", "session . KEY = false\n"],
  ["dotted, another key", "session.a = [\n1] # c\n[ui]\n", "session.a = [\n1] # c\nsession.KEY = false\n[ui]\n"],
  ["inline", "session = { a = 1, KEY = true }\n", "session = { a = 1, KEY = false }\n"],
  ["inline, another key", "session = { a.b = '}' }\n", "session = { KEY = false, a.b = '}' }\n"],
  ["inline, empty", "session = {}\n", "session = { KEY = false }\n"],
  ["a subtable only", "[session.a]\nKEY = true\n", "[session.a]\nKEY = true\n\n[session]\nKEY = false\n"],
  ["a subtable first", "[session.a]\n[session]\n", "[session.a]\n[session]\nKEY = false\n"],
  ["another table's session", "[a]\nsession.KEY = true\n", "[a]\nsession.KEY = true\n\n[session]\nKEY = false\n"],
  ["one quoted key with a dot", '"session.KEY" = true\n', '"session.KEY" = true\n\n[session]\nKEY = false\n'],
  [
    "a header in a string",
    'a = """\n[session]\nKEY = true\\"""""\n',
    'a = """\n[session]\nKEY = true\\"""""\n\n[session]\nKEY = false\n',
  ],
  ["a header in an array", 'a = [\n["session"]\n]\n', 'a = [\n["session"]\n]\n\n[session]\nKEY = false\n'],
  ["CRLF", "[session]\r\na = nan\r\n", "[session]\r\nKEY = false\r\na = nan\r\n"],
  ["a byte-order mark", "\ufeff[session]\nKEY = true", "\ufeff[session]\nKEY = false"],
  [
    "numbers that a rewrite would change",
    "a = [1.0, -0.0, 9_223_372_036_854_775_807, 0xff]\n[session]\n",
    "a = [1.0, -0.0, 9_223_372_036_854_775_807, 0xff]\n[session]\nKEY = false\n",
  ],
])("%s", (_, source, wanted) => {
  expect(turnRestoreOff(spell(source)).text).toBe(spell(wanted));
});

test.each([
  ["a = 1\nb = \n", 2, "not valid TOML"],
  ["a = 1\n\na = 2\n", 3, "not valid TOML"],
  ["a = 1\nsession = 3\n", 2, "session is not a table"],
  ["session = 1979-05-27\n", 1, "session is not a table"],
  ["\n\n[[session]]\n", 3, "session is not a table"],
  ["[session]\nKEY.a = 1\n", 2, "is a table"],
  ["[session.KEY]\n", 1, "is a table"],
])("%j cannot be kept", (source, line, cause) => {
  const attempt = () => turnRestoreOff(spell(source));
  expect(attempt).toThrow(ConfigFault);
  expect(attempt).toThrow(expect.objectContaining({ line, message: expect.stringContaining(cause) }));
});

test.each([
  ["a = 1", "a = 1\nsession.KEY = false", true],
  ["a = nan", "a = nan\nsession.KEY = false", true],
  ["a = 1", "a = 1", false],
  ["a = 1", "a = 1\nsession.KEY = true", false],
  ["a = 1", "session.KEY = false", false],
  ["a = 1.0", "a = 1\nsession.KEY = false", false],
  ["a = 9007199254740993", "a = 9007199254740992\nsession.KEY = false", false],
  ["session.a = 1", "session.KEY = false", false],
])("the proof of %j against %j is %p", (before, after, holds) => {
  expect(differsInKeyAlone(settings(before), settings(spell(after)))).toBe(holds);
});

test("lines of the output lead back to the source's", () => {
  const { sourceLine } = turnRestoreOff("a = 1\n[session]\nb = 2\nc = 3\n");
  expect([1, 2, 4, 5].map(sourceLine)).toEqual([1, 2, 3, 4]);
});

test.each(["/a b/config.toml", '/a"\\\n\x7f#é/config.toml'])("the stamp of %j is a comment that leads back", (path) => {
  const text = stamp("\ufeffa = 1\n", path);
  expect({ ...settings(text) }).toEqual({ a: 1n });
  expect(stampedSource(text)).toBe(path);
  expect(stampedSource(`a = '''\n${text}'''`)).toBeNull();
});

test("3,000 seeded documents lose nothing", () => {
  const forms = new Set<string>();
  for (let seed = 1; seed <= 3000; seed++) {
    const { text, form } = generateToml(seed);
    forms.add(form);
    try {
      expectNoLoss(text);
    } catch (error) {
      throw new Error(`Seed ${seed}:\n${text}`, { cause: error });
    }
  }
  expect([...forms].sort()).toEqual(["absent", "dotted", "header", "inline", "subtable"]);
}, 60_000);

// Other people's files, which lie beside the checkout and are never copied into it.
for (const corpus of ["configs", "toml-test"]) {
  const folder = join(import.meta.dir, "../../../../shared/cases", corpus);
  const files = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".toml")) : [];
  describe(`the corpus ${corpus}`, () => {
    if (files.length === 0) {
      console.error(`Skipping the corpus ${corpus}: there is none at ${folder}`);
      test.skip("keeps all settings and comments", () => {});
    }
    for (const file of files) test(file, () => expectNoLoss(readFileSync(join(folder, file), "utf8")));
  });
}
