/** A fault that the caller can mend. Its message names the cause and the fix. */
export class UserError extends Error {
  override name = "UserError";
}

/** A command line that cannot be understood. */
export class UsageError extends UserError {
  override name = "UsageError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
