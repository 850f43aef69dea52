// Turns the bytes of a terminal into keys, typed text and bracketed pastes.

export type Input = { key: string } | { typed: string } | { pasted: string };

const PASTE_START = "\x1b[200~";
const PASTE_END = "\x1b[201~";
const KEYS: Record<string, string> = {
  "\r": "enter",
  "\n": "newline",
  "\x1b\r": "alt+enter",
  "\t": "tab",
  "\x7f": "backspace",
  "\b": "backspace",
  "\x1b": "esc",
  "\x1b[A": "up",
  "\x1b[B": "down",
  "\x1b[C": "right",
  "\x1b[D": "left",
  "\x1b[H": "home",
  "\x1b[F": "end",
  "\x1b[3~": "delete",
};

export class KeyReader {
  private pending = "";

  /** A paste, or the sequence that starts one, may be cut across reads: its head waits here for the rest. */
  read(chunk: string): Input[] {
    const inputs: Input[] = [];
    let text = this.pending + chunk;
    while (text && !/^\x1b\[[\d;]*$/.test(text)) {
      if (text.startsWith(PASTE_START)) {
        const end = text.indexOf(PASTE_END);
        if (end < 0) break;
        inputs.push({ pasted: text.slice(PASTE_START.length, end).replace(/\r\n?/g, "\n") });
        text = text.slice(end + PASTE_END.length);
        continue;
      }
      const [piece, typed] = /^(?:([^\x00-\x1f\x7f]+)|\x1b\[[0-?]*[@-~]|\x1b\r|[\s\S])/.exec(text) as RegExpExecArray;
      const control = piece.length === 1 ? `ctrl+${String.fromCharCode(piece.charCodeAt(0) + 96)}` : "unknown";
      inputs.push(typed ? { typed } : { key: KEYS[piece] ?? control });
      text = text.slice(piece.length);
    }
    this.pending = text;
    return inputs;
  }
}
