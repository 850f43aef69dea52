// The text in a composer, with its cursor and its paste tokens.
import { inverse, type Row, wrapRows } from "./text";

export class Editor {
  text = "";
  cursor = 0;
  /** The pasted text behind each token. */
  readonly pastes = new Map<string, string>();

  set(text: string): void {
    this.text = text;
    this.cursor = text.length;
  }

  insert(text: string): void {
    this.replace(this.cursor, this.cursor, text);
  }

  /** The draft, with each token replaced by what `dress` makes of its paste. */
  expanded(dress: (paste: string) => string = (paste) => paste): string {
    let text = this.text;
    for (const [token, paste] of this.pastes) text = text.replace(token, () => dress(paste));
    return text;
  }

  /** Applies an editing key. The kill keys work on one line, or on one row of `rowWidth` where that is given. */
  press(key: string, rowWidth = Infinity): void {
    const before = this.text.slice(0, this.cursor);
    const after = this.text.slice(this.cursor);
    const rows = wrapRows(this.text, rowWidth);
    const row = rows.findLast(({ start }) => start <= this.cursor) as Row;
    const lineStart = row.start;
    const lineEnd = row.start + row.text.length;
    const token = [...this.pastes.keys()].find((name) => before.endsWith(name));
    const previous = this.cursor - (token ?? [...before].at(-1) ?? "").length;
    const next = this.cursor + ([...after][0] ?? "").length;

    if (key === "left") this.cursor = previous;
    else if (key === "right") this.cursor = next;
    else if (key === "home" || key === "ctrl+a") this.cursor = lineStart;
    else if (key === "end" || key === "ctrl+e") this.cursor = lineEnd;
    else if (key === "up" && lineStart > 0) this.cursor = lineStart - 1;
    else if (key === "down" && lineEnd < this.text.length) this.cursor = lineEnd + 1;
    else if (key === "newline" || key === "alt+enter") this.insert("\n");
    else if (key === "backspace") this.replace(previous, this.cursor);
    else if (key === "delete" || key === "ctrl+d") this.replace(this.cursor, next);
    else if (key === "ctrl+u") this.replace(lineStart === this.cursor ? previous : lineStart, this.cursor);
    else if (key === "ctrl+k") this.replace(this.cursor, lineEnd === this.cursor ? next : lineEnd);
    else if (key === "ctrl+w") this.replace(before.replace(/\S*\s*$/, "").length, this.cursor);
  }

  /** The rows as drawn. With `cursor`, the cell under it is inverse. Only `most` rows show, around the cursor. */
  rows(width: number, { cursor, most }: { cursor: boolean; most: number }): string[] {
    const rows = wrapRows(this.text, Math.max(1, width));
    const at = rows.findLastIndex((row) => row.start <= this.cursor);
    const drawn = rows.map(({ text, start }, n) => {
      if (!cursor || n !== at) return text;
      const [under = " ", ...others] = text.slice(this.cursor - start);
      return text.slice(0, this.cursor - start) + inverse(under) + others.join("");
    });
    const first = Math.max(0, at + 1 - most);
    return drawn.slice(first, first + most);
  }

  private replace(from: number, to: number, text = ""): void {
    this.text = this.text.slice(0, from) + text + this.text.slice(to);
    this.cursor = from + text.length;
  }
}
