// Transcripts are other programs' files: any field may be missing, or of another type.

export type Fields = Record<string, unknown>;

export function fields(value: unknown): Fields {
  return typeof value === "object" && value !== null ? (value as Fields) : {};
}

export function string(value: unknown): string | null {
  return typeof value === "string" ? value : null;
}

export function sum(...values: unknown[]): number {
  return values.reduce<number>((total, value) => total + (typeof value === "number" ? value : 0), 0);
}

/** A message's content as blocks. A bare string is one block of text. */
export function blocks(content: unknown): Fields[] {
  if (typeof content === "string") return [{ type: "text", text: content }];
  return Array.isArray(content) ? content.map(fields) : [];
}

export function texts(content: unknown): string[] {
  return blocks(content).flatMap((block) => (typeof block.text === "string" ? [block.text] : []));
}
