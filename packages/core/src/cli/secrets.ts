// Recognises credentials by their shape, to refuse them in input and to mask them in output.
import { isFields } from "./record";

export const MASK = "[secret]";

export interface Secret {
  /** What it looks like, such as "a GitHub token". Never the secret itself. */
  kind: string;
  line: number;
}

interface Span {
  kind: string;
  start: number;
  end: number;
}

const SECRET_NAME =
  "(?:password|passwd|passphrase|secret|token|api[_-]?key|(?:access|private|secret|auth|signing)[_-]?key|credentials?)";

/** A reference, a path, code or a stand-in for a secret is none. A real one mixes letters with digits. */
function looksReal(value: string): boolean {
  if (/^[$<{%~/.*]|^\w+\(|^TASK_|^\w+:\/\/|\$\{|example|placeholder|changeme|your[_-]|x{5}|\.\.\./i.test(value))
    return false;
  if (/^[A-Za-z_]\w*(\.[A-Za-z_]\w*)+$/.test(value)) return false;
  return /[a-z]/i.test(value) && /\d/.test(value);
}

/** Where a pattern has a group, the group is the secret. Built at first use, to keep start-up short. */
function patterns(): [kind: string, pattern: RegExp, accept?: (value: string) => boolean][] {
  return [
    ["a private key", /-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[\s\S]*?(?:-----END [A-Z ]*-----|$)/dg],
    ["an API key", /(?<![\w-])sk-(?:ant-|proj-)[\w-]{16,}/dg],
    ["an API key", /(?<![\w-])sk-[\w-]{20,}/dg, (value) => /[A-Za-z0-9]{16}/.test(value) && /\d/.test(value)],
    ["a GitHub token", /\b(?:gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{22,})/dg],
    ["a GitLab token", /\bglpat-[\w-]{20,}/dg],
    ["an AWS access key", /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/dg],
    ["a Slack token", /\b(?:xox[abeoprs]|xapp)-[\w-]{10,}|hooks\.slack\.com\/services\/[\w/]{20,}/dg],
    ["a Google credential", /\b(?:AIza[\w-]{35}|ya29\.[\w-]{20,})/dg],
    ["a Stripe key", /\b(?:[rs]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}/dg],
    ["a registry token", /\b(?:npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40,}|hf_[A-Za-z0-9]{30,})/dg],
    ["a JSON web token", /(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}/dg],
    ["a password in a URL", /:\/\/[^\s:/@]{0,200}:([^\s/@]{3,200})@/dg, (v) => !/^[$<{*[]|^pass(word)?$/i.test(v)],
    ["an authorization header", /\bBearer\s+([\w.~+/=-]{16,})/dgi, looksReal],
    ["an authorization header", /\bAuthorization["']?:\s*["']?(?:Basic|token)\s+([\w+/=-]{12,})/dgi],
    [
      "a password or token",
      new RegExp(`${SECRET_NAME}\\\\?["']?[ \\t]*[:=][ \\t]*\\\\?["']?([^\\s"',;\\\\\`]{8,})`, "dgi"),
      looksReal,
    ],
  ];
}

let compiled: ReturnType<typeof patterns> | undefined;

function spansIn(text: string): Span[] {
  compiled ??= patterns();
  const spans: Span[] = [];
  for (const [kind, pattern, accept] of compiled) {
    for (const match of text.matchAll(pattern)) {
      const [start = 0, end = 0] = match.indices?.[1] ?? match.indices?.[0] ?? [];
      if (!accept || accept(text.slice(start, end))) spans.push({ kind, start, end });
    }
  }
  return spans;
}

/** Secrets that a screen broke over rows: rows that fill the width are joined to the next, and searched again. */
function wrappedSpans(text: string): Span[] {
  const rows = text.split("\n");
  const width = rows.reduce((widest, row) => Math.max(widest, row.length), 0);
  const cuts: { at: number; length: number }[] = [];
  let joined = "";
  let joining = false;
  rows.forEach((row, index) => {
    const body = joining ? row.trimStart() : row;
    if (joining) cuts.push({ at: joined.length, length: 1 + row.length - body.length });
    joining = row.length >= width - 4 && /\S$/.test(row) && /^\s*(?!TASK_)[\w+/=.-]/.test(rows[index + 1] ?? "");
    joined += joining ? body : `${body}\n`;
  });
  if (cuts.length === 0) return [];
  const original = (at: number): number => cuts.reduce((sum, cut) => sum + (cut.at <= at ? cut.length : 0), at);
  return spansIn(joined.slice(0, -1)).map(({ kind, start, end }) => ({
    kind,
    start: original(start),
    end: original(end - 1) + 1,
  }));
}

export function findSecret(text: string): Secret | null {
  const [first] = spansIn(text).sort((a, b) => a.start - b.start);
  return first ? { kind: first.kind, line: text.slice(0, first.start).split("\n").length } : null;
}

export function maskSecrets(text: string): string {
  if (text.length < 10) return text;
  const spans = [...spansIn(text), ...(text.includes("\n") ? wrappedSpans(text) : [])];
  let masked = "";
  let done = 0;
  for (const { start, end } of spans.sort((a, b) => a.start - b.start)) {
    if (start >= done) masked += text.slice(done, start) + MASK;
    done = Math.max(done, end);
  }
  return masked + text.slice(done);
}

/** Whether a variable's name says that its value is a secret, whatever the value's shape. */
export function isSecretName(name: string): boolean {
  return new RegExp(`(?:^|[_-])(?:${SECRET_NAME}|key|pass|pat|auth|cookie)$|password$`, "i").test(name);
}

/** Masks every string in a JSON value. */
export function maskFields<T>(value: T): T {
  if (typeof value === "string") return maskSecrets(value) as T;
  if (Array.isArray(value)) return value.map(maskFields) as T;
  if (!isFields(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, maskFields(inner)])) as T;
}
