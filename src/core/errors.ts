/** A mistake that the user can fix. Its message is one line that names the cause and the fix. */
export class UsageError extends Error {}

export function messageOf(error: unknown): string {
  // Node reports a refused connection to a dual-stack host as an AggregateError with no message.
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

export function firstLineOf(error: unknown): string {
  return messageOf(error).split("\n", 1)[0] ?? "";
}

/** The `code` of a Node system error or a Postgres error. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}
