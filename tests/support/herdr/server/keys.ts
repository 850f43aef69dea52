// The bytes that a key's name sends.
import { HerdrError } from "../wire";

const ALIASES: Record<string, string> = { return: "enter", escape: "esc", bs: "backspace" };
const CHARACTERS: Record<string, string> = {
  enter: "\r",
  esc: "\x1b",
  tab: "\t",
  backspace: "\x7f",
  space: " ",
  plus: "+",
};
const ARROWS: Record<string, string> = { up: "A", down: "B", right: "C", left: "D" };
const FUNCTION_KEYS = ["OP", "OQ", "OR", "OS", "[15~", "[17~", "[18~", "[19~", "[20~", "[21~", "[23~", "[24~"];
const KITTY_FUNCTION_KEYS = ["[P", "[Q", "[13~", "[S"];
const [SHIFT, ALT, CTRL] = [1, 2, 4];
const MODIFIERS: Record<string, number> = { shift: SHIFT, alt: ALT, ctrl: CTRL };

function encodeCharacter(character: string, modifiers: number, kitty: boolean): string {
  const code = character.codePointAt(0) as number;
  const printable = code >= 32 && code !== 127;
  if (modifiers === SHIFT && printable) return character.toUpperCase();
  if (kitty && modifiers) return `\x1b[${code};${modifiers + 1}u`;
  if (kitty && character === "\x1b") return "\x1b[27u";
  if (modifiers === SHIFT && character === "\t") return "\x1b[Z";
  if (modifiers & ~ALT && !printable) return `\x1b[27;${modifiers + 1};${code}~`;
  return (modifiers & ALT ? "\x1b" : "") + (modifiers & CTRL ? String.fromCharCode(code & 31) : character);
}

export function encodeKey(key: string, kitty: boolean): string {
  const parts = key === "+" ? [key] : (/^c-c$/i.test(key) ? "ctrl+c" : key).split("+");
  const last = parts.pop() as string;
  const name = ALIASES[last.toLowerCase()] ?? last.toLowerCase();
  const modifiers = parts.reduce((sum, part) => sum + (MODIFIERS[part.toLowerCase()] ?? Number.NaN), 0);
  if (!Number.isNaN(modifiers)) {
    if (ARROWS[name]) return `\x1b[${modifiers ? `1;${modifiers + 1}` : ""}${ARROWS[name]}`;
    const index = /^f\d+$/.test(name) ? Number(name.slice(1)) - 1 : -1;
    if (FUNCTION_KEYS[index]) return `\x1b${(kitty && KITTY_FUNCTION_KEYS[index]) || FUNCTION_KEYS[index]}`;
    const character = CHARACTERS[name] ?? ([...last].length === 1 ? (modifiers ? name : last) : undefined);
    if (character) return encodeCharacter(character, modifiers, kitty);
  }
  throw new HerdrError("invalid_key", `unsupported key ${key}`);
}
