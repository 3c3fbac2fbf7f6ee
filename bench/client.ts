import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { DuckDBConnection, DuckDBInstance } from "@duckdb/node-api";
import { instrumentDuckDB, shutdown } from "../dist/client/index.js";
import { eventsTable } from "./events-table.js";
import { type Benchmark, type Figure, race } from "./measure.js";

/** Queries are timed in blocks, so that sampled queries and exports, which come now and then, are counted too. */
const BLOCK = 50;
const ROUNDS = 11;

export const clientBenchmark: Benchmark = async (scratch) => {
  const sink = createServer((request, response) => request.resume().on("end", () => response.end()));
  await once(sink.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(sink.address() as AddressInfo).port}`;
  const small = await eventsTable(join(scratch, "small"), 200_000);
  const large = await eventsTable(join(scratch, "large"), 10_000_000);
  const thousand = (from: string, n: number): string => `FROM ${from} WHERE id >= ${97 * n} AND id < ${97 * n + 1000}`;
  const cases = [
    ["one_row", small, (n: number) => `SELECT sum(amount) FROM events WHERE part = 0 AND id = ${n}`],
    ["1000_rows", small, (n: number) => thousand("events", n)],
    ["1000_rows_read_parquet", small, (n: number) => thousand(`read_parquet('${small.files}')`, n)],
    ["scan_10m_rows", large, (n: number) => `SELECT tenant, count(*) FROM events WHERE amount > ${n % 7} GROUP BY 1`],
  ] as const;

  const figures: Figure[] = [];
  for (const [name, { instance }, sqlFor] of cases) {
    const size = instance === large.instance ? BLOCK / 10 : BLOCK;
    const block = (db: DuckDBConnection) => async (round: number) => {
      for (let n = round * size; n < (round + 1) * size; n++) (await db.runAndReadAll(sqlFor(n))).getRows();
    };
    const wrapped = instrumentDuckDB(await instance.connect(), { url });
    const times = await race(ROUNDS, { bare: block(await instance.connect()), wrapped: block(wrapped) });
    figures.push(overhead(name, times.bare / size, times.wrapped / size));
  }
  figures.push(await afterAPause(small.instance, url, cases[0][2]));
  figures.push(await onANewConnection(small.instance, url, cases[0][2]));
  await shutdown();
  sink.close();
  return figures;
};

/** A query that does not follow closely on another pays for a fresh look at the session. */
async function afterAPause(instance: DuckDBInstance, url: string, sqlFor: (n: number) => string): Promise<Figure> {
  const [bare, wrapped] = [await instance.connect(), instrumentDuckDB(await instance.connect(), { url })];
  const times = await race(41, {
    pause: () => sleep(100),
    bare: (n) => bare.runAndReadAll(sqlFor(n)),
    secondPause: () => sleep(100),
    wrapped: (n) => wrapped.runAndReadAll(sqlFor(n)),
  });
  return overhead("one_row_after_a_pause", times.bare, times.wrapped);
}

/** The first query on a connection also lists its views. */
async function onANewConnection(instance: DuckDBInstance, url: string, sqlFor: (n: number) => string): Promise<Figure> {
  const queryOn = async (db: DuckDBConnection, n: number): Promise<unknown> =>
    db.runAndReadAll(sqlFor(n)).finally(() => db.closeSync());
  const times = await race(101, {
    bare: async (n) => queryOn(await instance.connect(), n),
    wrapped: async (n) => queryOn(instrumentDuckDB(await instance.connect(), { url }), n),
  });
  return overhead("one_row_on_a_new_connection", times.bare, times.wrapped);
}

function overhead(name: string, bare_ms: number, wrappedMs: number): Figure {
  const added_ms = wrappedMs - bare_ms;
  const met = added_ms <= Math.max(3, bare_ms / 10);
  return {
    name: `client_${name}`,
    measured: { bare_ms, added_ms },
    ratio: wrappedMs / bare_ms,
    target: "adds at most 3 ms or 10%",
    met,
  };
}
