import type { Span } from "../core/span.js";
import { BinaryRows } from "./binary-copy.js";
import type { SpanRow } from "./schema.js";

const USUAL_ROW_BYTES = 500;
/** The ids come first, and have fixed lengths. A row starts with two bytes, and each field with four. */
const TRACE_ID = { offset: 6, length: 32 };
const SPAN_ID = { offset: 42, length: 16 };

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

/** Spans as rows for a binary COPY into `SPAN_COLUMNS`. Each is known by its place. */
export class SpanRows {
  readonly times: number[] = [];
  private readonly rows: BinaryRows;

  constructor(expectedSpans: number) {
    this.rows = new BinaryRows(USUAL_ROW_BYTES * expectedSpans);
  }

  add(span: Span): number {
    const place = this.rows.startRow(WRITERS.length);
    for (const write of WRITERS) write(this.rows, span);
    this.times.push(span.startedAt.getTime());
    return place;
  }

  /** The places in the order of the table's key, and of equal keys only the first. */
  distinct(): number[] {
    const { rows, times } = this;
    const byKey = (one: number, other: number): number =>
      (times[one] as number) - (times[other] as number) ||
      rows.compare(one, other, TRACE_ID.offset, TRACE_ID.length) ||
      rows.compare(one, other, SPAN_ID.offset, SPAN_ID.length);
    const sorted = times.map((_, place) => place).sort(byKey);
    return sorted.filter((place, at) => at === 0 || byKey(sorted[at - 1] as number, place) !== 0);
  }

  keyOf(place: number): [startedAt: Date, traceId: string, spanId: string] {
    const idOf = ({ offset, length }: typeof SPAN_ID): string => this.rows.ascii(place, offset, length);
    return [new Date(this.times[place] as number), idOf(TRACE_ID), idOf(SPAN_ID)];
  }

  select(places: number[]): Buffer {
    return this.rows.select(places);
  }
}
