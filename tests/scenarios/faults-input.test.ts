// Input past each limit, and input as people and their editors save it.
import { expect, test } from "bun:test";
import { prompts } from "../support/agent/log";
import { world } from "../support/world";

const [KIB, MIB] = [1024, 1024 * 1024];
const words = (size: number) => `${"a word ".repeat(size / 7 + 1).slice(0, size - 1)}.`;

test.concurrent("input at a limit is taken, and one byte more is refused with the limit named", async () => {
  await using w = await world();
  await w.repo();
  await w.must(["agent-spawn", "--name", "api", "--cwd", "repo"]);
  const { record: assigned } = await w.run(["pm-assign", "write", "--name", "api"]);
  const sheet = w.read(assigned.path);
  const padded = (head: string, tail: string) => (size: number) =>
    head + words(size - head.length - tail.length) + tail;
  const cases: [line: string, limit: number, make: (size: number) => string, file?: string][] = [
    ["pm-dispatch --name api --dry-run --text - <input", 128 * KIB, words],
    ["pm-dispatch --name api --dry-run --file input", MIB, words],
    ["pm-inspect resolve - <input", 4 * MIB, padded('{"name":"api","mine":"', '"}')],
    ["herdr-config-gen --no-check --source input", 4 * MIB, padded("# ", "\n")],
    ['pm-assign write --name api --dry-run --mandate "$(cat input)"', 16 * KIB, words],
    ["pm-assign read --slug repo", MIB, padded(sheet, "\n"), assigned.path],
    ["agent-spawn --name web --dry-run -- --settings input", 4 * MIB, padded('{"mine":"', '"}')],
  ];
  for (const [line, limit, make, file = "input"] of cases) {
    const named = `limit of ${limit < MIB ? `${limit / KIB} KiB` : `${limit / MIB} MiB`}`;
    for (const over of [0, 1]) {
      w.write(file, make(limit + over));
      const { stdout, stderr, status } = await w.sh(line);
      expect({ line, refused: (stdout + stderr).includes(named) }).toEqual({ line, refused: over === 1 });
      // A config that cannot be read gives a warning, and a server config without the user's settings.
      expect({ line, status }).toEqual({ line, status: over && !line.includes("config-gen") ? 2 : 0 });
    }
  }
  expect(prompts(w.home)).toEqual([]);
});

test.concurrent.each([
  ["yes | pm-dispatch --term t --text -", 2, "128 KiB"],
  [`(printf '{"a":"'; yes) | pm-await -`, 2, "4 MiB"],
  [`(printf '{"a":"'; yes) | retire-run -`, 2, "4 MiB"],
  [`yes '{"ok":false,"exit":2}' | pm-await - | tail -1`, 2, '"too_large","message":"Stdin holds over 10000 records'],
  ["yes | restart-guard hook api", 1, "32 MiB"],
  ["pm-dispatch --term t --file /dev/zero", 1, "not a regular file"],
  ["pm-await --term t --timeout 600h", 2, "24d at most"],
])("endless input is refused: %s", async (line, status, message) => {
  await using w = await world({ server: false });
  const result = await w.sh(`${line}; codes=("\${PIPESTATUS[@]}"); exit \${codes[1]:-\${codes[0]}}`);
  expect(result.stdout + result.stderr).toContain(message);
  expect(result.status).toBe(status);
});

const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, "utf16le");
const UTF_8 = {
  CRLF: (text: string) => text.replaceAll("\n", "\r\n"),
  "a byte-order mark": (text: string) => `\ufeff${text}`,
  "blank lines": (text: string) => `\n\n${text}\n \n`,
  "no last newline": (text: string) => text.trimEnd(),
};
const UTF_16 = {
  "UTF-16": (text: string) => utf16(text.replaceAll("\n", "\r\n")),
  "UTF-16, big-endian": (text: string) => utf16(text).swap16(),
  "UTF-16 with no mark": (text: string) => Buffer.from(text, "utf16le"),
};

test.concurrent("records, text, assignments and settings mean the same however they are saved", async () => {
  await using w = await world();
  await w.repo();
  const { record: api } = await w.run(["agent-spawn", "--name", "api", "--cwd", "repo"]);
  const { record: assigned } = await w.run(["pm-assign", "write", "--name", "api", "--language", "Français"]);
  const sheet = w.read(assigned.path);
  for (const [form, save] of Object.entries({ ...UTF_8, ...UTF_16 })) {
    w.write("records", save(`${JSON.stringify({ ...api, mine: "é" }, null, 2)}\n{"name":"api","mine":"日本"}\n`));
    w.write("text", save("naïve\n\n  two\n"));
    w.write("settings", save('{\n  "model": "é"\n}\n'));
    w.write(assigned.path, save(sheet));
    const { stdout } = await w.sh(`pm-inspect resolve - --print mine <records | LC_ALL=C sort
      pm-dispatch --name api --text - --dry-run --print would_send <text
      pm-assign read --slug repo --print language
      agent-spawn --name web --dry-run --print result -- --settings settings`);
    expect({ form, stdout }).toEqual({ form, stdout: "é\n日本\nnaïve\n\n  two\nFrançais\nwould_start\n" });
  }
  w.write("settings", '{"model": "x",}');
  const { record } = await w.sh("agent-spawn --name web --dry-run -- --settings settings");
  expect(record.message).toMatch(/settings is not a JSON object \(.*Property name/);
});

test.concurrent("a mission or a config in any UTF-8 is taken, and in UTF-16 the cause is named", async () => {
  await using w = await world();
  const { term } = await w.agent({ backend: "codex" });
  const mission = async (content: string | Buffer) =>
    (await w.sh(`pm-dispatch --term ${term} --file ${w.write("m.md", content)} --wait 30s | pm-await -`)).record;
  const config = (content: string | Buffer) =>
    w.run(["herdr-config-gen", "--no-check", "--source", w.write("c.toml", content)]);
  for (const save of Object.values(UTF_16)) {
    const refused = { reason: "bad_encoding", message: expect.stringContaining("is UTF-16") };
    expect(await mission(save("# Café\n"))).toMatchObject(refused);
    expect((await config(save("[ui]\nconfirm_close = false\n"))).stderr).toContain("UTF-16");
  }
  expect(prompts(w.home)).toEqual([]);
  for (const save of Object.values(UTF_8)) {
    expect((await mission(save("# Café\n[[say Voilà]]\n"))).answer).toStartWith("Voilà");
    const generated = w.read((await config(save("[ui]\nconfirm_close = false\n"))).stdout.trim());
    expect(Bun.TOML.parse(generated)).toEqual({
      ui: { confirm_close: false },
      session: { resume_agents_on_restore: false },
    });
  }
});
