import { expect, test } from "bun:test";
import { MAX_RECORD, parseRecords } from "./input";
import { decodeText } from "./text";

const RECORDS = [{ term: "t1", note: 'é } " \\ 🐑', process: { pid: 1 } }, { term: "t2" }];
const LINES = `${RECORDS.map((record) => JSON.stringify(record)).join("\n")}\n`;

const SAVED = {
  "UTF-8": (text) => Buffer.from(text),
  CRLF: (text) => Buffer.from(text.replaceAll("\n", "\r\n")),
  "a byte-order mark": (text) => Buffer.from(`\ufeff${text}`),
  "UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "UTF-16 with no mark": (text) => Buffer.from(text, "utf16le"),
  "big-endian UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
};

function read(bytes, size = bytes.length) {
  async function* chunks() {
    for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
  }
  return Array.fromAsync(parseRecords(chunks()));
}

test.each(Object.keys(SAVED))("records and text saved with %s read the same", async (form) => {
  const bytes = SAVED[form](LINES);
  expect(await read(bytes)).toEqual(RECORDS);
  expect(await read(bytes, 1)).toEqual(RECORDS);
  expect(decodeText(bytes, "it")).toBe(LINES);
});

test.each([
  ["blank lines", `\n\n${LINES.replace("\n", "\n \n")}\n`],
  ["no last newline", LINES.trimEnd()],
  ["pretty-printed", RECORDS.map((record) => JSON.stringify(record, null, 2)).join("\n")],
  ["an array", JSON.stringify(RECORDS, null, 2)],
  ["two files with marks, joined", LINES.replace(/^(?=.)/gm, "\ufeff")],
])("%s", async (_, text) => {
  expect(await read(Buffer.from(text), 7)).toEqual(RECORDS);
});

test.each([
  ['{"a":1}\nterm_1\n', "Line 2 of stdin is not a JSON record"],
  ['\n{"a":', "The record at line 2 of stdin is cut short"],
  ["{a:1}", "is not JSON"],
  [`{"a":"${"x".repeat(MAX_RECORD)}`, "over the limit of 4 MiB"],
])("bad input %# names its cause", async (text, message) => {
  await expect(read(Buffer.from(text), 65_536)).rejects.toThrow(message);
});

test("Latin-1 and binary files are refused, not misread", () => {
  expect(() => decodeText(Buffer.from("café au lait", "latin1"), "m.md")).toThrow("m.md is not UTF-8 or UTF-16");
  expect(() => decodeText(Buffer.from("PK\x03\x04\0\0"), "m.md")).toThrow("m.md is not UTF-8 or UTF-16");
});
