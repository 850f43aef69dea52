// Valid TOML 1.0 from a seed, full of things that look like the session table and are not.
const KEY = "resume_agents_on_restore";

const SCALARS = [
  ...["true", "false", "1.0", "-0.0", "nan", "+inf", "6.02e23", "0xDEAD_beef", "9223372036854775807", "1_000"],
  ...["1979-05-27 07:32:00.123456Z", "07:32:00", '""', "''", '"a # b"', '"\\"[session]\\\\"', "'C:\\'", '"日本語 }]"'],
  `"""\n[session]\n${KEY} = true\n"""`,
  `'''\nsession.${KEY} = true\\'''`,
  '""""a\\\n  ""b"""""',
  "''''' # '''''",
];
const COMMENTS = ["# [session]", `# ${KEY} = true`, "# it's \"open", '# """', "#", "#\t{ [ é"];
const FORMS = ["absent", "header", "dotted", "inline", "subtable"];

class Generator {
  private keys = 0;

  constructor(private state: number) {}

  /** Mulberry32. */
  below(bound: number): number {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 15), this.state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) % bound;
  }

  pick(choices: string[]): string {
    return choices[this.below(choices.length)] as string;
  }

  some(make: () => string): string[] {
    return Array.from({ length: this.below(4) }, make);
  }

  /** The list with the extras put in at random places. */
  among(list: string[], extras: string[]): string[] {
    return extras.reduce((all, extra) => all.toSpliced(this.below(all.length + 1), 0, extra), list);
  }

  gap(): string {
    return this.pick(["", " ", " ", "\t "]);
  }

  spelt(word: string): string {
    return this.pick([
      word,
      word,
      `"${word}"`,
      `'${word}'`,
      `"\\u00${word.charCodeAt(0).toString(16)}${word.slice(1)}"`,
    ]);
  }

  dotted(...parts: string[]): string {
    return parts.join(`${this.gap()}.${this.gap()}`);
  }

  freshKey(): string {
    const fresh = `k${this.keys++}`;
    const decoys = [this.dotted(fresh, "session"), this.dotted(fresh, "session", KEY), `"session.${fresh} = ]"`];
    return this.pick([this.spelt(fresh), `session${fresh}`, ...decoys]);
  }

  value(depth: number): string {
    const kind = depth > 2 ? 0 : this.below(6);
    if (kind === 4) return this.inline(this.some(() => this.pair(this.freshKey(), this.value(depth + 1))));
    if (kind !== 5) return this.pick(SCALARS);
    const member = (): string => `${this.pick(["", this.end(), '\n["session"],'])}${this.value(depth + 1)},`;
    return `[${this.some(member).join(this.gap())}${this.pick(["", this.end()])}]`;
  }

  inline(pairs: string[]): string {
    return `{${this.gap()}${pairs.join(`${this.gap()},${this.gap()}`)}${this.gap()}}`;
  }

  pair(key: string, value: string): string {
    return `${this.gap()}${key}${this.gap()}=${this.gap()}${value}`;
  }

  pairs(): string[] {
    return this.some(() => this.pair(this.freshKey(), this.value(0)));
  }

  end(): string {
    return this.pick(["\n", "\n", "\n\n", `${this.gap()}${this.pick(COMMENTS)}\n`, `\n${this.pick(COMMENTS)}\n`]);
  }

  lines(lines: string[]): string {
    return lines.map((line) => line + this.end()).join("");
  }

  table(name: string, pairs: string[], brackets = 1): string {
    return this.lines([`${"[".repeat(brackets)}${this.gap()}${name}${this.gap()}${"]".repeat(brackets)}`, ...pairs]);
  }

  document(form: string): string {
    const session = (): string => this.spelt("session");
    const ours = this.below(3) === 0 ? [] : [this.pair(this.spelt(KEY), this.pick(["true", "false"]))];
    const members = this.among(this.pairs(), ours);
    const atRoot: Record<string, string[]> = {
      dotted: members.map((member) => this.dotted(session(), member)),
      inline: [this.pair(session(), this.inline(members))],
    };
    const subtable = this.table(this.dotted(session(), "sub"), [`${KEY} = true`]);
    const asTables: Record<string, string[]> = {
      header: [this.table(session(), members), this.pick(["", subtable])],
      subtable: [subtable],
    };
    const others = this.some(() => this.table(this.freshKey(), [...this.pairs(), `${KEY} = true`], 1 + this.below(2)));
    let text =
      this.lines(this.among(this.pairs(), atRoot[form] ?? [])) + this.among(others, asTables[form] ?? []).join("");
    if (this.below(4) === 0) text = text.replace(/\n+$/, "");
    if (this.below(4) === 0) text = text.replaceAll("\n", "\r\n");
    return this.pick(["", "", "", "\ufeff"]) + text;
  }
}

export function generateToml(seed: number): { text: string; form: string } {
  const generator = new Generator(seed);
  const form = generator.pick(FORMS);
  return { text: generator.document(form), form };
}
