import { expect, test } from "bun:test";
import { appendFileSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { randomHex, readStored, writeAtomic, writeNew, writeStored } from "./files";
import { Ledger } from "./ledger";
import { withLock } from "./lock";
import { ownPath } from "./paths";

const fresh = () => ownPath(randomHex(4), "file");
const ledgerAt = (path, maxBytes = 10_000) =>
  new Ledger(path, { lock: "ledger", isEntry: () => true, maxBytes, keep: (entries) => entries.slice(-3) });

test("a stored record has a version, and is private", () => {
  const path = fresh();
  writeStored(path, { a: 1 });
  expect(readStored(path, () => true)).toEqual({ v: 1, a: 1 });
  expect([path, dirname(path)].map((one) => statSync(one).mode & 0o777)).toEqual([0o600, 0o700]);
  expect(writeNew(path, "other")).toBe(false);
  expect(readdirSync(dirname(path))).toEqual(["file"]);
});

test.each(["", '{"v":1,"a"', "[]", '{"v":1}'])("the damaged record %j is set aside and named", (text) => {
  const path = fresh();
  writeAtomic(path, text);
  expect(() => readStored(path, (record) => "a" in record)).toThrow(/is kept as .*file\.damaged-/);
  const [aside, ...others] = readdirSync(dirname(path));
  expect([readFileSync(`${dirname(path)}/${aside}`, "utf8"), others]).toEqual([text, []]);
});

test("a later release's record stays where it is", () => {
  const path = fresh();
  writeAtomic(path, '{"v":2}');
  expect(() => readStored(path, () => true)).toThrow("from a later Drover");
  expect(readFileSync(path, "utf8")).toBe('{"v":2}');
});

test("a lock excludes another process, and dies with its holder", async () => {
  const hold = `import { withLock } from "${import.meta.dir}/lock";
    await withLock("held", async () => { console.log("holding"); await Bun.stdin.text(); });`;
  const holder = Bun.spawn([process.execPath, "-e", hold], { stdin: "pipe", env: process.env });
  await holder.stdout.getReader().read();
  await expect(withLock("held", () => "got", 50)).rejects.toMatchObject({ reason: "lock_busy" });
  holder.kill("SIGKILL");
  expect(await withLock("held", () => "got")).toBe("got");
});

test("takers in one process take turns", async () => {
  const order = [];
  const take = (name) =>
    withLock("turns", async () => {
      order.push(name);
      await new Promise(setImmediate);
      order.push(name);
    });
  await Promise.all([take("a"), take("b")]);
  expect(order).toEqual(["a", "a", "b", "b"]);
});

test("a lock file with rubbish in it is replaced", async () => {
  writeAtomic(ownPath("locks", "rubbish.lock"), "rubbish ".repeat(200));
  expect(await withLock("rubbish", () => "got")).toBe("got");
});

test("a ledger merges lines by key, and drops a line that was cut short", async () => {
  const path = fresh();
  const [writer, reader] = [ledgerAt(path), ledgerAt(path)];
  await writer.append({ key: "a", state: "typing", n: 1 });
  appendFileSync(path, '{"v":1,"key":"b","sta');
  expect(reader.entries()).toEqual([{ v: 1, key: "a", state: "typing", n: 1 }]);
  await writer.append({ key: "a", state: "sent" });
  expect(reader.entries()).toEqual([{ v: 1, key: "a", state: "sent", n: 1 }]);
});

test.each(["rubbish\n", "rubbish with no end"])(
  "a ledger with %j fails one write, and loses nothing",
  async (damage) => {
    const path = fresh();
    await ledgerAt(path).append({ key: "a" });
    const damaged = readFileSync(path, "utf8") + damage;
    writeFileSync(path, damaged);
    const error = await ledgerAt(path)
      .append({ key: "b" })
      .catch((error) => error);
    expect(readFileSync(error.evidence.set_aside, "utf8")).toBe(damaged);
    await ledgerAt(path).append({ key: "c" });
    expect(
      ledgerAt(path)
        .entries()
        .map(({ key }) => key),
    ).toEqual(["a", "c"]);
  },
);

test("a ledger stays bounded, and a reader follows it through each rewrite", async () => {
  const path = fresh();
  const [writer, reader] = [ledgerAt(path, 200), ledgerAt(path, 200)];
  for (let n = 0; n < 60; n++) {
    await writer.append({ key: `k${n}` });
    expect(reader.entries().at(-1).key).toBe(`k${n}`);
    expect(statSync(path).size).toBeLessThan(230);
  }
});
