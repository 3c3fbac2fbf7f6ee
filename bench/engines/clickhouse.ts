import { join } from "node:path";
import { createClient } from "@clickhouse/client";
import { startClickHouse } from "../../test/support/clickhouse.js";
import type { Contender } from "./contender.js";

export async function clickhouse(scratch: string): Promise<Contender> {
  const { url, run, stop } = await startClickHouse(join(scratch, "clickhouse"));
  await run(`CREATE TABLE events ENGINE = MergeTree ORDER BY id AS SELECT number AS id, number % 100 AS tenant FROM numbers(100000000);
    OPTIMIZE TABLE events FINAL`);
  const client = createClient({ url, clickhouse_settings: { max_threads: 1 } });
  const sql = "SELECT id, tenant FROM events WHERE id BETWEEN 2000000 AND 2000999";
  const off = "SETTINGS use_primary_key = 0, use_query_condition_cache = 0, use_statistics_for_part_pruning = 0";
  const read = async (query: string): Promise<unknown> =>
    (await client.query({ query, format: "JSONCompactEachRow" })).json();
  return {
    source: { engine: "clickhouse", url },
    sql,
    bare: () => read(sql).then(() => read(`${sql} ${off}`)),
    stop: () => client.close().then(stop),
  };
}
