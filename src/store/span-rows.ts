import type { Span } from "../core/span.js";
import { BinaryRows } from "./binary-copy.js";
import type { SpanRow } from "./schema.js";

const USUAL_ROW_BYTES = 600;

const COLUMNS: Record<keyof SpanRow, (row: BinaryRows, span: Span) => void> = {
  trace_id: (row, span) => row.text(span.traceId),
  span_id: (row, span) => row.text(span.spanId),
  parent_span_id: (row, span) => row.text(span.parentSpanId),
  started_at: (row, span) => row.timestamp(span.startedAt),
  duration_ms: (row, span) => row.double(span.durationMs),
  failed: (row, span) => row.boolean(span.failed),
  service: (row, span) => row.text(span.service),
  system: (row, span) => row.text(span.system),
  namespace: (row, span) => row.text(span.namespace),
  source: (row, span) => row.text(span.source),
  table_name: (row, span) => row.text(span.table),
  query_hash: (row, span) => row.text(span.queryHash),
  snapshot: (row, span) => row.text(span.snapshot),
  layout_version: (row, span) => row.text(span.layoutVersion),
  partitions_considered: (row, span) => row.bigint(span.partitionsConsidered),
  partitions_read: (row, span) => row.bigint(span.partitionsRead),
  groups_considered: (row, span) => row.bigint(span.groupsConsidered),
  groups_read: (row, span) => row.bigint(span.groupsRead),
  bytes_opened: (row, span) => row.bigint(span.bytesOpened),
  columns: (row, span) => row.texts(span.columns),
  columns_used: (row, span) => row.texts(span.columnsUsed),
  rows_scanned: (row, span) => row.bigint(span.rowsScanned),
  rows_surviving: (row, span) => row.bigints(span.rowsSurviving),
  rows_returned: (row, span) => row.bigint(span.rowsReturned),
  checksum: (row, span) => row.text(span.checksum),
  order_checksum: (row, span) => row.text(span.order),
  engine_version: (row, span) => row.text(span.engineVersion),
  cache_policy: (row, span) => row.text(span.cachePolicy),
  obstacle_reason: (row, span) => row.text(span.obstacle?.reason),
  obstacle_detail: (row, span) => row.text(span.obstacle?.detail),
};

const WRITERS = Object.values(COLUMNS);

export const SPAN_COLUMNS = Object.keys(COLUMNS);

/** The spans as rows for a binary COPY into `SPAN_COLUMNS`. */
export function spanRows(spans: Span[]): Buffer {
  const rows = new BinaryRows(USUAL_ROW_BYTES * spans.length);
  for (const span of spans) {
    rows.startRow(WRITERS.length);
    for (const write of WRITERS) write(rows, span);
  }
  return rows.finish();
}
