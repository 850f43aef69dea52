// Finds where each header, key and value lies in a TOML text. The text must have parsed already: nothing is validated.
import { parse } from "smol-toml";

export interface Definition {
  /** `header` is `[a]` or `[[a]]`. `inline` is a pair within `{ }`. */
  form: "header" | "pair" | "inline";
  /** The whole key, from the root. */
  path: string[];
  /** How many parts of `path` come from the table that holds it. */
  depth: number;
  /** The span of its value, or of the header. */
  start: number;
  end: number;
}

const SPACE = /(?:\s|#[^\n]*)*/y;
const BLANKS = /[ \t]*/y;
const BARE_KEY = /[^\s.=\]]+/y;
const SCALAR = /[^,\]}#\r\n]*[^\s,\]}#]/y;

class Scanner {
  readonly found: Definition[] = [];
  private at = 0;

  constructor(private readonly text: string) {}

  document(): void {
    let table: string[] = [];
    for (this.take(SPACE); this.at < this.text.length; this.take(SPACE)) {
      if (this.text[this.at] === "[") table = this.header();
      else this.pair("pair", table);
    }
  }

  private take(pattern: RegExp): string {
    pattern.lastIndex = this.at;
    const taken = pattern.exec(this.text)?.[0];
    if (taken === undefined) throw new Error(`cannot follow the TOML at offset ${this.at}`);
    this.at += taken.length;
    return taken;
  }

  private skip(mark: string): boolean {
    const there = this.text.startsWith(mark, this.at);
    if (there) this.at += mark.length;
    return there;
  }

  private header(): string[] {
    const start = this.at;
    this.take(/\[\[?/y);
    const path = this.key();
    this.take(/\]\]?/y);
    this.found.push({ form: "header", path, depth: 0, start, end: this.at });
    return path;
  }

  private key(): string[] {
    const parts: string[] = [];
    do {
      this.take(BLANKS);
      const quoted = this.string();
      parts.push(quoted === null ? this.take(BARE_KEY) : String(parse(`key = ${quoted}`).key));
      this.take(BLANKS);
    } while (this.skip("."));
    return parts;
  }

  /** The string that starts here, quotes included. Null if none does. */
  private string(): string | null {
    const start = this.at;
    const quote = this.text[start];
    if (quote !== '"' && quote !== "'") return null;
    const fence = this.text.startsWith(quote.repeat(3), start) ? quote.repeat(3) : quote;
    this.at += fence.length;
    while (this.at < this.text.length && !this.skip(fence)) {
      this.at += quote === '"' && this.text[this.at] === "\\" ? 2 : 1;
    }
    // A multi-line string may end with one or two quotes of its own.
    while (fence.length === 3 && this.text[this.at] === quote) this.at++;
    return this.text.slice(start, this.at);
  }

  /** `table` is null within an array, whose members no key can reach. */
  private pair(form: "pair" | "inline", table: string[] | null): void {
    const key = this.key();
    this.take(/=[ \t]*/y);
    const start = this.at;
    const path = table && [...table, ...key];
    this.value(path);
    if (path) this.found.push({ form, path, depth: path.length - key.length, start, end: this.at });
  }

  private value(path: string[] | null): void {
    if (this.skip("[")) this.members("]", () => this.value(null));
    else if (this.skip("{")) this.members("}", () => this.pair("inline", path));
    else if (this.string() === null) this.take(SCALAR);
  }

  private members(close: string, member: () => void): void {
    for (this.take(SPACE); !this.skip(close); this.take(SPACE)) {
      if (!this.skip(",")) member();
    }
  }
}

export function scan(text: string): Definition[] {
  const scanner = new Scanner(text);
  scanner.document();
  return scanner.found;
}
