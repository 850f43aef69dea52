// Turns a styled screen dump into rows. Only style tells a placeholder from a draft, or an echo from a reply.

export interface Style {
  bold: boolean;
  dim: boolean;
  italic: boolean;
  inverse: boolean;
  /** The foreground colour's SGR parameters, or null for the terminal's own. */
  colour: string | null;
  /** Whether a background colour is set. */
  shaded: boolean;
}

export interface Span extends Style {
  text: string;
}

export interface Row {
  /** Without trailing spaces. */
  text: string;
  /** Everything drawn, trailing spaces included. */
  spans: Span[];
}

const PLAIN: Style = { bold: false, dim: false, italic: false, inverse: false, colour: null, shaded: false };
const ESCAPE = /\x1b(?:\[([\d;:?]*)([ -/]*[@-~])|\][^\x07\x1b]*(?:\x07|\x1b\\)?)?/g;

const SWITCHES: Record<number, Partial<Style>> = {
  0: PLAIN,
  1: { bold: true },
  2: { dim: true },
  3: { italic: true },
  7: { inverse: true },
  22: { bold: false, dim: false },
  23: { italic: false },
  27: { inverse: false },
  39: { colour: null },
  49: { shaded: false },
};

function restyle(before: Style, parameters: string): Style {
  if (parameters === "0") return PLAIN;
  const style = { ...before };
  const parts = parameters.split(";");
  for (let at = 0; at < parts.length; at++) {
    let value = parts[at] ?? "";
    const code = Number.parseInt(value || "0", 10);
    if ((code === 38 || code === 48 || code === 58) && !value.includes(":")) {
      const count = parts[at + 1] === "2" ? 4 : 2;
      value = parts.slice(at, at + count + 1).join(";");
      at += count;
    }
    if ((code >= 30 && code <= 38) || (code >= 90 && code <= 97)) style.colour = value;
    else if ((code >= 40 && code <= 48) || (code >= 100 && code <= 107)) style.shaded = true;
    else Object.assign(style, SWITCHES[code]);
  }
  return style;
}

export function parseRows(ansi: string): Row[] {
  let style = PLAIN;
  return ansi.split(/\r?\n/).map((line) => {
    const spans: Span[] = [];
    let from = 0;
    for (const match of line.matchAll(ESCAPE)) {
      if (match.index > from) spans.push({ ...style, text: line.slice(from, match.index) });
      if (match[2] === "m") style = restyle(style, match[1] ?? "");
      from = match.index + match[0].length;
    }
    if (from < line.length) spans.push({ ...style, text: line.slice(from) });
    return { text: textOf(spans).trimEnd(), spans };
  });
}

export function textOf(spans: Span[]): string {
  return spans.map((span) => span.text).join("");
}

/** A row's spans without its first `columns` characters. */
export function spansFrom(row: Row, columns: number): Span[] {
  const spans: Span[] = [];
  let skip = columns;
  for (const span of row.spans) {
    if (span.text.length > skip) spans.push({ ...span, text: span.text.slice(skip) });
    skip = Math.max(0, skip - span.text.length);
  }
  return spans;
}

/** The first span that shows a character. */
export function firstInk(row: Row): Span | undefined {
  return row.spans.find((span) => span.text.trim() !== "");
}

export function isShaded(row: Row): boolean {
  return row.spans[0]?.shaded === true;
}

export function indentOf(text: string): number {
  return text.length - text.trimStart().length;
}

/** The rows' words on one line, so that a phrase is found however it was wrapped. */
export function flatten(rows: (Row | string)[]): string {
  const texts = rows.map((row) => (typeof row === "string" ? row : row.text));
  return texts.join(" ").replace(/\s+/g, " ").trim();
}
