// Exit statuses, and the one error type that every binary reports.

export const Exit = {
  done: 0,
  failed: 1,
  usage: 2,
  refused: 3,
  blocked: 4,
  idle: 5,
  gone: 6,
  gaveUp: 7,
  unknown: 8,
  timeout: 124,
} as const;

/** `hint` is the next command, ready to run. Every other entry becomes a field of the record. */
export type Evidence = { hint?: string } & Record<string, unknown>;

export class Failure extends Error {
  constructor(
    readonly status: number,
    readonly reason: string,
    message: string,
    readonly evidence: Evidence = {},
  ) {
    super(message);
  }

  /** The fields that this failure puts in a record. `exit` lets the next step of a pipe end with the same status. */
  fields(): { ok: false; reason: string; message: string; exit: number } & Evidence {
    return { ok: false, reason: this.reason, message: this.message, ...this.evidence, exit: this.status };
  }
}

export function usageError(message: string, hint?: string): Failure {
  return new Failure(Exit.usage, "usage", message, { hint });
}

export function refusal(reason: string, message: string, evidence?: Evidence): Failure {
  return new Failure(Exit.refused, reason, message, evidence);
}

export function failure(reason: string, message: string, evidence?: Evidence): Failure {
  return new Failure(Exit.failed, reason, message, evidence);
}

/** The `code` of a system error, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null)?.code;
  return typeof code === "string" ? code : undefined;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

const SYSTEM_FAULTS: Record<string, [reason: string, cause: string]> = {
  ENOSPC: ["disk_full", "The disk is full"],
  EDQUOT: ["disk_full", "The disk quota is used up"],
  EFBIG: ["disk_full", "The file size limit is reached"],
  EROFS: ["permission_denied", "The file system is read-only"],
  EACCES: ["permission_denied", "Permission is denied"],
  EPERM: ["permission_denied", "Permission is denied"],
  ENOTDIR: ["bad_path", "A file stands where a folder belongs"],
  EEXIST: ["bad_path", "A file stands in the way"],
  EISDIR: ["bad_path", "A folder stands where a file belongs"],
  ELOOP: ["bad_path", "Links form a loop"],
  ENAMETOOLONG: ["bad_path", "The path is too long"],
  ENOENT: ["bad_path", "A file or folder is missing"],
};

export function toFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  const fault = SYSTEM_FAULTS[errorCode(error) ?? ""];
  if (fault) return failure(fault[0], `${fault[1]} (${errorMessage(error)})`);
  const stack = process.env.DROVER_DEBUG && error instanceof Error ? error.stack : undefined;
  return failure("internal_error", errorMessage(error), { stack });
}
