// Agents wrap text themselves, so the terminal cannot rejoin it. These rules undo the wrapping.

/** Agents keep a gutter and a margin, so a row counts as full this far short of the pane's width. */
const MARGIN = 4;

/** Whether `next` may continue `row`: its first word would not have fitted there. */
export function wrapsInto(row: string, next: string, width: number): boolean {
  const word = next.trimStart().split(" ", 1)[0] ?? "";
  if (row.trim() === "" || word === "") return false;
  return Bun.stringWidth(row) + 1 + Bun.stringWidth(word) > width - MARGIN;
}

/** Groups drawn rows into the lines that they were wrapped from. */
export function unwrap(rows: string[], width: number): string[][] {
  const lines: string[][] = [];
  for (const row of rows) {
    const line = lines.at(-1);
    const startsItem = /^\s*([-*•]|\d+\.) /.test(row);
    if (line && !startsItem && wrapsInto(line.at(-1) ?? "", row, width)) line.push(row.trimStart());
    else lines.push([row]);
  }
  return lines;
}

/** One line's rows as text. A word wider than the pane was cut, as is one at its hyphen, and is joined with no space. */
export function joinRows(rows: string[], width: number): string {
  return rows.reduce((line, row, index) => {
    const before = rows[index - 1] ?? "";
    const word = `${before.split(" ").at(-1)}${row.split(" ", 1)[0]}`;
    const wasCut = Bun.stringWidth(before) >= width - MARGIN && Bun.stringWidth(word) > width - 2;
    return `${line}${wasCut || /\w-$/.test(before) ? "" : " "}${row}`;
  });
}

export function unwrappedText(rows: string[], width: number): string {
  return unwrap(rows, width)
    .map((line) => joinRows(line, width))
    .join("\n");
}
