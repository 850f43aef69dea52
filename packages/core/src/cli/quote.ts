/** One word for a POSIX shell, which reads it back as exactly this text. */
export function shellQuote(word: string): string {
  return /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** A command that is ready to run, as hints give it. */
export function commandLine(...words: string[]): string {
  return words.map(shellQuote).join(" ");
}
