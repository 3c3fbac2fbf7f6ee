import { sql } from "kysely";
import type { Exposure, SnapshotState } from "../core/coverage.js";
import { betweenSums } from "./rollups.js";
import { rowsOf } from "./rows-of.js";
import type { Store } from "./schema.js";

export interface PendingSnapshot {
  snapshot: string;
  paths: string[];
}

export type SnapshotProgress = Exposure & { snapshot: string; state: SnapshotState };

export function readPendingSnapshots(store: Store, source: string, limit: number): Promise<PendingSnapshot[]> {
  return store
    .selectFrom("prunewatch_private.snapshot_paths as pending")
    .innerJoin("prunewatch.snapshots as known", (join) =>
      join.onRef("known.source", "=", "pending.source").onRef("known.snapshot", "=", "pending.snapshot"),
    )
    .select(["pending.snapshot", "paths"])
    .where("pending.source", "=", source)
    .orderBy("first_seen_at")
    .limit(limit)
    .execute();
}

/** A snapshot that has gone keeps the flaws that were found in it while it was there. */
export async function recordSnapshotProgress(
  store: Store,
  source: string,
  progress: SnapshotProgress[],
): Promise<void> {
  if (progress.length === 0) return;
  const update = sql`
    WITH updated AS (
      UPDATE prunewatch.snapshots AS known
      SET state = found.state, unchecked_columns = found.unchecked_columns,
        flawed_columns = ARRAY(SELECT DISTINCT unnest(known.flawed_columns || found.flawed_columns))
      FROM ${rowsOf("prunewatch.snapshots", progress)} AS found
      WHERE known.source = ${source} AND known.snapshot = found.snapshot AND known.state = 'pending'
      RETURNING known.snapshot, found.state
    )
    DELETE FROM prunewatch_private.snapshot_paths
    WHERE source = ${source} AND snapshot IN (SELECT snapshot FROM updated WHERE state <> 'pending')`;
  // A sum that is under way may have seen the snapshots as they were, and has yet to show that it used them.
  await betweenSums(store, update);
}
