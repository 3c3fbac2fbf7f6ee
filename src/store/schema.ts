import type { ColumnType, Generated, Kysely } from "kysely";
import type { Obstacle } from "../core/span.js";
import type { ExampleRow, Outcome, RunSummary } from "../core/verdict.js";

export type Store = Kysely<Schema>;

/** Written as JSON text, and read back parsed. */
type JsonColumn<Value> = ColumnType<Value, string | null, never>;

export interface Schema {
  "prunewatch.queries": { query_hash: string; normalised_text: string };
  "prunewatch.spans": SpanRow;
  /** When a query was last sampled for being the first of its kind. */
  "prunewatch.firsts": { key: string; seen_at: Date };
  "prunewatch.samples": {
    id: Generated<number>;
    trace_id: string;
    span_id: string;
    chosen_by: "first" | "rate";
    chosen_at: Generated<Date>;
  };
  /** Samples that await a verdict. A claim moves `available_at` to the end of its lease. */
  "prunewatch.queue": { sample_id: number; source: string; available_at: Generated<Date>; attempts: Generated<number> };
  "prunewatch.verdicts": VerdictRow;
  "prunewatch_private.replays": { sample_id: number; replay: string };
  "prunewatch_private.evidence": {
    sample_id: number;
    missing_rows: JsonColumn<ExampleRow[]>;
    extra_rows: JsonColumn<ExampleRow[]>;
    engine_message: string | null;
  };
}

export interface SpanRow {
  trace_id: string;
  span_id: string;
  parent_span_id: string | null;
  started_at: Date;
  duration_ms: number | null;
  failed: boolean;
  service: string | null;
  system: string | null;
  namespace: string | null;
  source: string | null;
  table_name: string | null;
  query_hash: string;
  snapshot: string | null;
  layout_version: string | null;
  partitions_considered: number | null;
  partitions_read: number | null;
  groups_considered: number | null;
  groups_read: number | null;
  bytes_opened: number | null;
  columns: string[] | null;
  rows_scanned: number | null;
  rows_surviving: number[] | null;
  rows_returned: number | null;
  checksum: string | null;
  order_checksum: string | null;
  engine_version: string | null;
  cache_policy: string | null;
  obstacle_reason: Obstacle["reason"] | null;
  obstacle_detail: string | null;
}

type PlainFields = "verdict" | "basis" | "reason" | "cause" | "detail" | "tolerance" | "snapshot" | "engine_version";

interface VerdictRow extends Pick<Outcome, PlainFields> {
  sample_id: number;
  decided_at: Generated<Date>;
  settings: JsonColumn<Outcome["settings"]>;
  pruned: JsonColumn<RunSummary | null>;
  reference: JsonColumn<RunSummary | null>;
}
