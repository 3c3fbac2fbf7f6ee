import { type RawBuilder, sql } from "kysely";
import type { CoverageState } from "../../core/coverage.js";
import { after } from "../after.js";
import { rowsOf } from "../rows-of.js";
import type { Store } from "../schema.js";
import type { SignalRow } from "./tables.js";

const DAY = 86_400;

/** As much of a span as trends need. */
export interface Reading {
  started_at: Date;
  source: string;
  table_name: string;
  query_hash: string;
  service: string | null;
  engine: string;
  cache_policy: string;
  snapshot: string | null;
  bytes_opened: number | null;
  groups_read: number | null;
  coverage: CoverageState;
}

/** From and to so many seconds ago. */
export type Period = [from: number, to: number];

// Each span is looked up by itself, so that the cost follows the number of keys even with no planner statistics.
const readingsOf = (keys: RawBuilder<unknown>): RawBuilder<Reading> => sql<Reading>`
  SELECT reading.* FROM (${keys}) AS keys, LATERAL (
    SELECT started_at, source, table_name, query_hash, service, engine, cache_policy, snapshot, bytes_opened, groups_read, coverage
    FROM prunewatch_views.spans
    WHERE (started_at, trace_id, span_id) = (keys.started_at, keys.trace_id, keys.span_id) AND NOT failed LIMIT 1
  ) AS reading`;

const keysIn = ([from, to]: Period, limit: number): RawBuilder<unknown> => sql`
  SELECT started_at, trace_id, span_id FROM prunewatch.spans WHERE started_at >= ${after(-from)} AND started_at < ${after(-to)}
  ORDER BY started_at LIMIT ${limit}`;

/** With stale statistics or none, the planner would sort a whole period to take its first rows. */
function byIndex<Row>(store: Store, query: RawBuilder<Row>): Promise<Row[]> {
  return store.transaction().execute(async (transaction) => {
    await sql`SELECT set_config('enable_sort', 'off', true), set_config('jit', 'off', true)`.execute(transaction);
    return (await query.execute(transaction)).rows;
  });
}

export async function holdsMoreThan(store: Store, period: Period, limit: number): Promise<boolean> {
  return (await byIndex(store, sql`SELECT FROM (${keysIn(period, limit + 1)}) AS keys OFFSET ${limit}`)).length > 0;
}

export function readFirstSpans(store: Store, period: Period, limit: number): Promise<Reading[]> {
  return byIndex(store, readingsOf(keysIn(period, limit)));
}

/** The spans behind the newest verdicts of the last day that are not inconclusive. */
export function readDecidedSpans(store: Store, limit: number): Promise<Reading[]> {
  const keys = sql`
    SELECT sample.* FROM (
      SELECT sample_id, verdict FROM prunewatch.verdicts WHERE decided_at > ${after(-DAY)}
      ORDER BY decided_at DESC LIMIT ${limit}) AS newest,
    LATERAL (SELECT started_at, trace_id, span_id FROM prunewatch.samples WHERE id = sample_id LIMIT 1) AS sample
    WHERE verdict <> 'inconclusive'`;
  return byIndex(store, readingsOf(keys));
}

export function replaceTrends(store: Store, trends: SignalRow[]): Promise<void> {
  return store.transaction().execute(async (transaction) => {
    await sql`LOCK prunewatch.trends IN EXCLUSIVE MODE`.execute(transaction);
    // A trend that has gone stays a while as a zero, or Prometheus would hold on to its last value.
    await sql`
      DELETE FROM prunewatch.trends WHERE found_at < ${after(-300)} OR (signal, source, table_name) IN (
        SELECT signal, source, table_name FROM ${rowsOf("prunewatch.trends", trends)})`.execute(transaction);
    await transaction.updateTable("prunewatch.trends").set({ value: 0 }).execute();
    if (trends.length > 0) await transaction.insertInto("prunewatch.trends").values(trends).execute();
  });
}
