import type { Counters } from "./counters.js";

/** One recorded run of a query. Only `replay` and `snapshotPaths` hold literals. */
export interface Span extends Counters {
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  startedAt: Date;
  durationMs?: number;
  failed: boolean;
  service?: string;
  system?: string;
  namespace?: string;
  source?: string;
  table?: string;
  queryHash: string;
  normalisedText?: string;
  snapshot?: string;
  /** The absolute files and globs that the snapshot is of. */
  snapshotPaths?: string[];
  columnsUsed?: string[];
  layoutVersion?: string;
  rowsReturned?: number;
  checksum?: string;
  order?: string;
  engineVersion?: string;
  cachePolicy?: string;
  /** A `Replay` as JSON. It is vetted and stored for samples only. */
  replay?: string;
  /** Why the span cannot be replayed, when that is plain on arrival. */
  obstacle?: Obstacle;
}

export interface Obstacle {
  reason: "no_source" | "not_replayable" | "refused";
  detail: string;
}
