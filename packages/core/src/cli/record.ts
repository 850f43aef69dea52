// The records that pass between binaries.

export type Fields = Record<string, unknown>;

export interface ResultRecord extends Fields {
  ok: boolean;
  kind: string;
}

/** What one step found or did. These never pass to the next step's record; all other fields do. */
const OUTCOME = new Set(
  `ok exit result reason message hint stack warnings dry_run resolved_by status screen tail
   answer matched_line via cause detail background waited_ms dialog question options
   composer would_send evidence actions keys chose saved_draft secret expected found set_aside
   activity attention session_match context_percent context listed_session custom_status ttl_ms turns text
   foreground herdr trust_accepted undone kept copied`.split(/\s+/),
);

export function carried(record: Fields): Fields {
  return Object.fromEntries(Object.entries(record).filter(([field]) => !OUTCOME.has(field)));
}

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value if it is a string with something in it. */
export function textOrNull(value: unknown): string | null {
  return typeof value === "string" && value !== "" ? value : null;
}

/** The exit status that a record stands for. */
export function statusOf(record: Fields): number {
  if (record.ok !== false) return 0;
  const { exit } = record;
  return typeof exit === "number" && Number.isInteger(exit) && exit > 0 && exit < 256 ? exit : 1;
}
