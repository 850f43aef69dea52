// A quick look into an index file, which spares nearly every lane a second git process.

const ASSUME_UNCHANGED = 0x8000;
/** Set where a second word of flags follows, as for skip-worktree. */
const EXTENDED = 0x4000;
const STAT_BYTES = 40;
const MODE_OFFSET = 24;
const SUBMODULE = 0o160000;

/** False only if it is certain that no entry is a submodule, or is marked assume-unchanged or skip-worktree. */
export function mayHideEdits(index: Buffer, hashBytes: number): boolean {
  if (index.length < 12 || index.toString("latin1", 0, 4) !== "DIRC") return true;
  const version = index.readUInt32BE(4);
  if (version < 2 || version > 4) return true;
  let offset = 12;
  for (let left = index.readUInt32BE(8); left > 0; left--) {
    let name = offset + STAT_BYTES + hashBytes + 2;
    if (name > index.length || index.readUInt16BE(name - 2) & (ASSUME_UNCHANGED | EXTENDED)) return true;
    if (index.readUInt32BE(offset + MODE_OFFSET) === SUBMODULE) return true;
    // Version 4 puts a number of varying length before each name, and no padding after it.
    if (version === 4) while ((index[name++] ?? 0) & 0x80);
    const end = index.indexOf(0, name);
    if (end < 0) return true;
    offset = version === 4 ? end + 1 : offset + ((end - offset + 8) & ~7);
  }
  // A split index keeps most entries in another file, and says so in an extension.
  return index.includes("link\0", offset, "latin1");
}
