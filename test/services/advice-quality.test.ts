import { join } from "node:path";
import { DuckDBConnection } from "@duckdb/node-api";
import { beforeAll, expect, test } from "vitest";
import { advise } from "../../src/engines/duckdb/advice/advise.js";
import { duck } from "../layout/support.js";
import { times } from "../support/parquet.js";
import { scratchFolders } from "../support/scratch.js";
import { sourceOf } from "../support/sources.js";

const ROWS = 600_000;
const scratch = scratchFolders();
const folder = scratch();
const table = join(folder, "events.parquet");

const band = (at, width) =>
  `ts BETWEEN ${Math.floor((at * 0.618 * ROWS) % (ROWS * (1 - width)))} AND ${Math.floor(((at * 0.618 * ROWS) % (ROWS * (1 - width))) + width * ROWS)}`;
const shapes = {
  band: times(4, (at) => band(at + 1, 0.02)),
  tenant: times(4, (at) => `tenant = ${(at * 377 + 50) % 1000}`),
  box: times(4, (at) => `${band(at + 1, 0.12)} AND tenant BETWEEN ${(at * 377) % 880} AND ${((at * 377) % 880) + 120}`),
};
const sqlOf = (from, condition) => `SELECT sum(amount), max(note) FROM ${from} WHERE ${condition}`;

/** Every workload filters on both columns, so that all have the same candidates. */
const WORKLOADS = [
  ["time bands", { band: 920, tenant: 2, box: 78 }, { kind: "sort", first: "ts" }],
  ["tenant lookups", { tenant: 920, band: 2, box: 78 }, { kind: "sort", first: "tenant" }],
  ["boxes", { box: 900, band: 50, tenant: 50 }, { kind: "z_order", first: expect.any(String) }],
];

/** The mean bytes of each shape, from DuckDB's own profile and none of prunewatch's code. */
async function bytesByShape(pattern) {
  const connection = await DuckDBConnection.create();
  const bytes = {};
  for (const [shape, conditions] of Object.entries(shapes)) {
    bytes[shape] = 0;
    for (const condition of conditions) {
      const explained = await connection.runAndReadAll(
        `EXPLAIN (ANALYZE, FORMAT json) ${sqlOf(`'${pattern}'`, condition)}`,
      );
      bytes[shape] += JSON.parse(explained.getRows()[0][1]).io.total_bytes_read / conditions.length;
    }
  }
  connection.closeSync();
  return bytes;
}

const costOf = (bytes, weights) =>
  Object.entries(weights).reduce((sum, [shape, n]) => sum + (n / 1000) * bytes[shape], 0);
const rivals = [];

beforeAll(async () => {
  await duck(`COPY (
    SELECT i AS ts, (hash(i) % 1000)::INT AS tenant, hash(i + 1) % 100000 / 100 AS amount, md5(i::TEXT)[:12] AS note
    FROM range(${ROWS}) t(i) ORDER BY hash(i + 2)) TO '${table}'`);
  const bits = times(
    10,
    (bit) =>
      `((ts * 1024 // ${ROWS} >> ${bit} & 1) << ${2 * bit + 1}) + ((tenant * 1024 // 1000 >> ${bit} & 1) << ${2 * bit})`,
  );
  for (const order of ["ts", "tenant", "tenant, ts", bits.join(" + ")]) {
    for (const size of [8192, 32_768, 131_072]) {
      const path = join(scratch(), "rival.parquet");
      await duck(`COPY (FROM '${table}' ORDER BY ${order}) TO '${path}' (ROW_GROUP_SIZE ${size})`);
      rivals.push(await bytesByShape(path));
    }
  }
}, 300_000);

test.each(WORKLOADS)(
  "advice from a sample, for %s, is within 10% of the best on the full table",
  async (_, weights, expected) => {
    const workload = Object.entries(weights).map(([shape, spans]) => ({
      ...{ hash: shape, text: shape, spans, namesTable: true },
      replays: shapes[shape].map((condition) => ({ sql: sqlOf("events", condition) })),
    }));
    const source = sourceOf({ tables: { events: table } });
    const { advice, sample } = await advise(
      { source, table: "events", workload, sampleRows: ROWS / 4, seconds: 600 },
      scratch(),
    );
    expect(sample.one_in).toBe(4);
    expect({ kind: advice.order.kind, first: advice.order.columns[0] }).toEqual(expected);
    expect(advice).toMatchObject({ changed: [], unchecked: [] });

    await duck(advice.statement);
    const [, target] = /\) TO '([^']+)'/.exec(advice.statement);
    const applied = costOf(await bytesByShape(`${target}/*.parquet`), weights);
    const best = Math.min(...rivals.map((bytes) => costOf(bytes, weights)));
    expect(applied).toBeLessThanOrEqual(1.1 * best);
    expect(Math.abs(advice.bytes_read / applied - 1)).toBeLessThan(0.25);
  },
  300_000,
);
