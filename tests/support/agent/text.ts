// Styles, and text fitted to a width.

export type Style = (text: string) => string;

export const sgr =
  (codes: string): Style =>
  (text) =>
    text ? `\x1b[${codes}m${text}\x1b[0m` : "";
export const plain: Style = (text) => text;
export const bold = sgr("1");
export const dim = sgr("2");
export const inverse = sgr("7");

export const widthOf = (text: string): number => Bun.stringWidth(text);
export const pad = (text: string, width: number): string => text + " ".repeat(Math.max(0, width - widthOf(text)));

export function cut(text: string, width: number, mark = "…"): string {
  if (widthOf(text) <= width) return text;
  let kept = "";
  for (const char of text) {
    if (widthOf(kept + char + mark) > width) break;
    kept += char;
  }
  return kept + mark;
}

/** A row, and where it starts in the text that was wrapped. */
export type Row = { text: string; start: number };

/** Breaks at spaces, and inside a word only when it is wider than a row. The space at a break is not drawn. */
export function wrapRows(text: string, width: number): Row[] {
  const rows: Row[] = [];
  let row: Row = { text: "", start: 0 };
  let used = 0;
  const breakAt = (start: number) => {
    rows.push(row);
    row = { text: "", start };
    used = 0;
  };
  for (const { 0: piece, index } of text.matchAll(/\n| |[^ \n]+/g)) {
    if (piece === "\n" || (piece === " " && used >= width)) {
      breakAt(index + 1);
      continue;
    }
    if (used > 0 && used + widthOf(piece) > width) breakAt(index);
    let at = index;
    for (const char of piece) {
      const cells = widthOf(char);
      if (used > 0 && used + cells > width) breakAt(at);
      row.text += char;
      used += cells;
      at += char.length;
    }
  }
  return [...rows, row];
}

export const wrap = (text: string, width: number): string[] =>
  wrapRows(text.replaceAll("\t", "    "), Math.max(1, width)).map((row) => row.text);

/** Wraps under a prefix: `first` leads the first row, and as many spaces lead the others. */
export function hang(first: string, text: string, width: number, style: Style = plain): string[] {
  const indent = widthOf(first);
  return wrap(text, width - indent).map((row, n) => (n === 0 ? first : " ".repeat(indent)) + style(row));
}

/** The agents draw Markdown: the marks of bold and code become styles, and fences vanish. */
export function markdown(first: string, text: string, width: number): string[] {
  const marked: string[] = [];
  const bare = text.replace(/^```.*\n?/gm, "").replace(/\*\*(.+?)\*\*|`(.+?)`/g, (_, strong, code) => {
    marked.push(strong ?? code);
    return strong ?? code;
  });
  const style: Style = (row) => marked.reduce((styled, words) => styled.replace(words, bold), row);
  return hang(first, bare.trimEnd(), width, style);
}

/** Puts `bottom` on the last rows, under as much of the end of `top` as fits. */
export function stack(top: string[], bottom: string[], height: number): string[] {
  const room = height - bottom.length;
  if (room <= 0) return bottom.slice(-height);
  const shown = top.slice(-room);
  return [...shown, ...Array(room - shown.length).fill(""), ...bottom];
}
