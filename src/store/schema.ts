import type { ColumnType, Generated, Kysely } from "kysely";
import type { CoverageState, Exposure, SnapshotState } from "../core/coverage.js";
import type { AuditVerdict, Finding, Hazard, HazardName, Unchecked, ValueField } from "../core/finding.js";
import type { Obstacle } from "../core/span.js";
import type { ExampleRow, Outcome, RunSummary } from "../core/verdict.js";
import type { AlertTables } from "./alerts/tables.js";
import type { BackfillTables } from "./backfills/schema.js";
import type { IncidentTables } from "./incidents/schema.js";
import type { LayoutLabel } from "./layout-labels.js";
import type { Pause } from "./pauses.js";

export type Store = Kysely<Schema>;

/** Written as JSON text, and read back parsed. */
export type JsonColumn<Value> = ColumnType<Value, string | null, never>;

export interface Schema extends IncidentTables, AlertTables, BackfillTables {
  "prunewatch.queries": { query_hash: string; normalised_text: string };
  "prunewatch.spans": SpanRow;
  "prunewatch.sampled_spans": SpanRow & { sample_id: number };
  /** The time under which a span with a wrong clock was stored, so that it gets the same one if it is sent again. */
  "prunewatch.restamped": Pick<SpanRow, "trace_id" | "span_id" | "started_at">;
  /** When a query was last sampled for being the first of its kind. */
  "prunewatch.firsts": { key: string; seen_at: Date };
  "prunewatch.samples": {
    id: Generated<number>;
    trace_id: string;
    span_id: string;
    started_at: Date;
    chosen_by: "first" | "rate" | "incident";
    chosen_at: Generated<Date>;
  };
  /** Samples that await a verdict. A claim moves `available_at` to the end of its lease. */
  "prunewatch.queue": {
    sample_id: number;
    source: string;
    available_at: Generated<Date>;
    attempts: Generated<number>;
    urgent: Generated<boolean>;
  };
  "prunewatch.pauses": Pause<Generated<Date>>;
  "prunewatch.verdicts": VerdictRow;
  "prunewatch.auditors": {
    source: string;
    holder: string;
    held_until: Date;
    surveyed_at: Date | null;
    waiting: Generated<number>;
    problems: Generated<string[]>;
  };
  "prunewatch.file_audits": FileAuditRow;
  "prunewatch.findings": Omit<Finding, ValueField | "column" | "page" | "data_file" | "file"> & {
    audit_id: number;
    number: number;
    hazard: HazardName | null;
    column_name: string | null;
    page: number | null;
  };
  "prunewatch.snapshots": Exposure & {
    source: string;
    snapshot: string;
    first_seen_at: Generated<Date>;
    state: Generated<SnapshotState>;
  };
  "prunewatch.layout_labels": Omit<LayoutLabel, "since"> & { id: Generated<number>; since: Generated<Date> };
  "prunewatch_views.spans": {
    trace_id: string;
    span_id: string;
    coverage: CoverageState;
    unchecked_reason: string | null;
  };
  "prunewatch_private.finding_values": { audit_id: number; number: number; finding: JsonColumn<Finding | Hazard> };
  /** Kept only until the snapshot's state is final. */
  "prunewatch_private.snapshot_paths": { source: string; snapshot: string; paths: string[] };
  "prunewatch_private.replays": { sample_id: number; replay: string };
  "prunewatch_private.evidence": {
    sample_id: number;
    missing_rows: JsonColumn<ExampleRow[]>;
    extra_rows: JsonColumn<ExampleRow[]>;
    engine_message: string | null;
    findings: JsonColumn<Finding[]>;
    hazards: JsonColumn<Hazard[]>;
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
  columns_used: string[] | null;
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

/** One version of a data file, a summary, or a summary's claims about one data file. */
export interface FileAuditRow extends Exposure {
  id: Generated<number>;
  source: string;
  key: string;
  table_name: string | null;
  path: string;
  /** Set when `path` is a summary. */
  data_path: string | null;
  audited_at: Generated<Date>;
  /** False once the file has been rewritten or removed. */
  current: Generated<boolean>;
  /** When `current` last changed. */
  changed_at: Generated<Date>;
  verdict: AuditVerdict;
  findings: number;
  hazards: number;
  unchecked: JsonColumn<Unchecked[]>;
}

type PlainFields = "verdict" | "basis" | "reason" | "cause" | "detail" | "tolerance" | "snapshot" | "engine_version";

interface VerdictRow extends Pick<Outcome, PlainFields> {
  sample_id: number;
  decided_at: Generated<Date>;
  findings: JsonColumn<Omit<Finding, ValueField>[]>;
  settings: JsonColumn<Outcome["settings"]>;
  pruned: JsonColumn<RunSummary | null>;
  reference: JsonColumn<RunSummary | null>;
}
