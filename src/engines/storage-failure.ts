import { Inconclusive } from "../core/verdict.js";
import { S3_REFUSED, Unreadable } from "../metadata/auditor/unreadable.js";
import { UnreadableTable } from "../metadata/files/table-files.js";
import { EngineOutage } from "./engine.js";

/** What it means for a rerun that a table's files could not be listed or fetched. Other errors stay as they are. */
export function storageFailure(error: unknown): unknown {
  const obstacle =
    error instanceof UnreadableTable
      ? error.gap
      : error instanceof Unreadable && { cause: error.reason, message: error.message };
  if (!obstacle) return error;
  if (obstacle.cause === "unavailable")
    return new EngineOutage(obstacle.message.includes(S3_REFUSED) ? "refused" : "unreachable", obstacle.message);
  if (obstacle.cause === "changed")
    return new Inconclusive("data_changed", "A file changed while it was being fetched.");
  // After a colon comes a path, which may name a partition.
  const detail = `A table cannot be read in full: ${obstacle.message.split(": ")[0]}.`;
  return new Inconclusive("not_replayable", detail, (error as Error).message);
}
