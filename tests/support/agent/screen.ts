// The terminal: raw input, the alternate screen, and rows painted only when they change.

export class Screen {
  private painted: string[] = [];
  private title = "";

  constructor(onInput: (text: string) => void, onResize: () => void) {
    const decoder = new TextDecoder();
    process.stdin.setRawMode(true);
    process.stdin.on("data", (bytes: Buffer) => onInput(decoder.decode(bytes, { stream: true })));
    process.stdout.on("error", () => {});
    process.stdout.on("resize", () => {
      this.painted = [];
      onResize();
    });
    process.stdout.write("\x1b[?1049h\x1b[?2004h\x1b[?25l\x1b[?7l");
  }

  get width(): number {
    return Math.max(12, process.stdout.columns);
  }

  get height(): number {
    return Math.max(4, process.stdout.rows);
  }

  paint(rows: string[], title: string): void {
    let output = title === this.title ? "" : `\x1b]0;${title}\x07`;
    const all = Array.from({ length: this.height }, (_, n) => rows[n] ?? "");
    all.forEach((row, n) => {
      if (row !== this.painted[n]) output += `\x1b[${n + 1};1H\x1b[2K${row}`;
    });
    this.painted = all;
    this.title = title;
    if (output) process.stdout.write(`\x1b[?2026h${output}\x1b[?2026l`);
  }

  leave(): void {
    process.stdout.write("\x1b]0;\x07\x1b[?7h\x1b[?25h\x1b[?2004l\x1b[?1049l");
  }
}
