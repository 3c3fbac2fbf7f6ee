import { firstLineOf } from "../../core/errors.js";
import type { Unchecked, UncheckedCause } from "../../core/finding.js";

/** Stops the audit of one file, column chunk or index. The rest goes on. */
export class Unreadable extends Error {
  constructor(
    readonly reason: UncheckedCause,
    message: string,
  ) {
    super(message);
  }
}

export function corrupt(message: string): Unreadable {
  return new Unreadable("corrupt", message);
}

export type Obstacle = Pick<Unchecked, "cause" | "message">;

export function obstacleOf(error: unknown): Obstacle {
  if (error instanceof Unreadable) return { cause: error.reason, message: error.message };
  if (error instanceof Error && "syscall" in error) return { cause: "io_error", message: firstLineOf(error) };
  // Decoders leave bounds checks to DataView and to the codecs, which throw errors of their own.
  return { cause: "corrupt", message: `the bytes cannot be decoded (${firstLineOf(error)})` };
}

/** Tells a refusal, which may be of one bucket or prefix alone, from a server that is away. */
export const S3_REFUSED = "S3 refused the request";
