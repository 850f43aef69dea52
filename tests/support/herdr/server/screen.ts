// A terminal emulator, read the way herdr reads one.
import { type IBufferCell, type IBufferLine, Terminal } from "@xterm/headless";

export interface Size {
  cols: number;
  rows: number;
}

export interface ReadOptions {
  source: string;
  format?: string;
  lines?: number;
}

function colour(base: number, rgb: boolean, palette: boolean, value: number): string | false {
  if (rgb) return `${base};2;${value >> 16};${(value >> 8) & 255};${value & 255}`;
  return palette && `${base};5;${value}`;
}

function styleOf(cell: IBufferCell): string {
  if (cell.isAttributeDefault()) return "";
  const codes = [
    cell.isBold() && "1",
    cell.isDim() && "2",
    cell.isItalic() && "3",
    cell.isUnderline() && "4",
    cell.isBlink() && "5",
    cell.isInverse() && "7",
    cell.isInvisible() && "8",
    cell.isStrikethrough() && "9",
    colour(38, cell.isFgRGB(), cell.isFgPalette(), cell.getFgColor()),
    colour(48, cell.isBgRGB(), cell.isBgPalette(), cell.getBgColor()),
  ];
  return codes.map((code) => (code ? `\x1b[${code}m` : "")).join("");
}

function styled(line: IBufferLine, cell: IBufferCell): string {
  let end = line.length;
  while (end > 0 && line.getCell(end - 1, cell)?.getChars() === "" && cell.isBgDefault()) end--;
  let text = "";
  let current = "";
  for (let x = 0; x < end; x++) {
    if (line.getCell(x, cell)?.getWidth() === 0) continue;
    const style = styleOf(cell);
    if (style !== current) text += `\x1b[0m${style}`;
    current = style;
    text += cell.getChars() || " ";
  }
  return current ? `${text}\x1b[0m` : text;
}

export class Screen {
  readonly terminal: Terminal;
  title = "";
  private readonly keyboardFlags: number[] = [];

  constructor(size: Size, answer: (bytes: string) => void) {
    this.terminal = new Terminal({ ...size, scrollback: 5000, allowProposedApi: true, logLevel: "off" });
    this.terminal.onData(answer);
    this.terminal.onTitleChange((title) => {
      this.title = title;
    });
    const { parser } = this.terminal;
    const keyboard = (prefix: string, act: (value: number) => unknown): unknown =>
      parser.registerCsiHandler({ prefix, final: "u" }, ([value]) => {
        act(Number(value));
        return true;
      });
    keyboard(">", (flags) => this.keyboardFlags.push(flags));
    keyboard("<", (count) => this.keyboardFlags.splice(-(count || 1)));
    keyboard("=", (flags) => this.keyboardFlags.splice(-1, 1, flags));
    keyboard("?", () => answer(`\x1b[?${this.keyboardFlags.at(-1) ?? 0}u`));
  }

  get kittyKeys(): boolean {
    return Boolean(this.keyboardFlags.at(-1));
  }

  get bracketedPaste(): boolean {
    return this.terminal.modes.bracketedPasteMode;
  }

  get scrollsByMouse(): boolean {
    return this.terminal.buffer.active.type === "alternate" && this.terminal.modes.mouseTrackingMode !== "none";
  }

  /** The public `write` parses on a timer, and a read must see all that has arrived. */
  write(bytes: Uint8Array | string): void {
    (this.terminal as any)._core.writeSync(bytes);
  }

  read({ source, format, lines }: ReadOptions): { text: string; truncated: boolean } {
    const buffer = this.terminal.buffer.active;
    const recent = source.startsWith("recent");
    const unwrap = source === "recent_unwrapped";
    const ansi = format === "ansi" && source !== "detection";
    const first = recent ? Math.max(0, buffer.length - Math.min(lines ?? 80, 1000)) : buffer.baseY;
    const cell = buffer.getNullCell();
    let rows: string[] = [];
    for (let y = first; y < buffer.length; y++) {
      const line = buffer.getLine(y) as IBufferLine;
      const text = ansi ? styled(line, cell) : line.translateToString(true);
      rows.push(unwrap && line.isWrapped ? (rows.pop() ?? "") + text : text);
    }
    if (!ansi) rows = rows.map((row) => row.trimEnd());
    while (rows.at(-1) === "") rows.pop();
    const cut = !recent && lines !== undefined && rows.length > lines;
    if (cut) rows = rows.slice(rows.length - lines);
    const ending = ansi || unwrap || rows.length === 0 ? "" : "\n";
    return { text: rows.join(ansi ? "\r\n" : "\n") + ending, truncated: cut || (recent && first > 0) };
  }
}
