import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { sql } from "kysely";
import { expect, onTestFinished, vi } from "vitest";
import { instrumentDuckDB } from "../../../src/client/index.js";
import { Auditor } from "../../../src/reconciler/audit/auditor.js";
import { Rechecker } from "../../../src/reconciler/incidents/rechecker.js";
import { letFilesSettle } from "../../client/application.js";
import { jsonSpan, sendSpans } from "../../support/otlp.js";
import { scratchFolders } from "../../support/scratch.js";
import { byName, quiet, startCollector } from "../../support/service.js";
import { sourceOf } from "../../support/sources.js";

export const scratch = scratchFolders();
export const until = (check) => vi.waitFor(check, { timeout: 40_000, interval: 50 });
export const stock = (text) => jsonSpan({ "db.system.name": "duckdb", "db.query.text": text });
export const HIT = "SELECT s FROM orders WHERE v = 1000";

export async function start({ budget = {}, rate = 1, begin = startCollector, tokens = [] } = {}) {
  const lake = scratch();
  const [orders, other, exports] = ["orders", "other", "exports"].map((name) => join(lake, name));
  for (const folder of [orders, other, exports]) mkdirSync(folder);
  const source = sourceOf({ tables: { orders, other }, roots: [exports], budget });
  const service = await begin(scratch(), { sources: [source], rate, tokens });
  onTestFinished(service.stop);
  const { url, store } = service;
  const get = async (path) => (await fetch(`${url}/api/incidents${path}`)).json();
  const work = (Worker, ...rest) => {
    const worker = new Worker(store, byName([source]), quiet, ...rest);
    onTestFinished(() => worker.stop());
    return worker;
  };
  return {
    ...service,
    ...{ orders, other, exports, get },
    bad: join(orders, "a.parquet"),
    audit: () => work(Auditor, 50),
    recheck: () => work(Rechecker),
    all: async () => (await get("?all")).incidents,
    run: async (...queries) => {
      await sendSpans(url, queries.map(stock));
      await service.reconcile();
    },
    /** Each try brings the next recheck forward. */
    untilIncident: (expected, id = 1) =>
      until(async () => {
        await sql`UPDATE prunewatch.incidents SET recheck_at = now()`.execute(store);
        expect(await get(`/${id}`)).toMatchObject(expected);
      }),
    mute: (body, id = 1) => fetch(`${url}/api/incidents/${id}/events`, { method: "POST", body: JSON.stringify(body) }),
  };
}

export async function application(url, view) {
  await letFilesSettle();
  const db = instrumentDuckDB(await (await DuckDBInstance.create()).connect(), {
    source: "lake",
    url,
    serviceName: "shop",
    sampleRate: 1,
  });
  await db.run(`CREATE VIEW orders AS FROM '${view}/*.parquet'`);
  return db;
}

export const because = (text) => ({ state: "open", open_because: expect.stringContaining(text) });
