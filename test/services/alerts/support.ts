import { sql } from "kysely";
import { onTestFinished } from "vitest";
import { startService } from "../../../src/cli/service/service.js";
import { DEFAULT_RETENTION } from "../../../src/core/retention.js";
import { conceal } from "../../../src/core/secret.js";
import { DEFAULT_BUDGET } from "../../../src/core/source.js";
import { Alerter } from "../../../src/reconciler/alerts/alerter.js";
import { byName, quiet } from "../../support/service.js";
import { newStoreLocation } from "../../support/stores.js";

export const LAKE = { name: "lake", engine: "duckdb", tables: {}, roots: [], budget: DEFAULT_BUDGET };

export const run = async (store, text) => (await sql.raw(text).execute(store)).rows;

export async function start({ location = undefined, only = undefined, webhook = undefined, ...rest } = {}) {
  const config = {
    sources: byName([LAKE]),
    sampling: { rate: 0, cooldownSeconds: 3600 },
    retention: DEFAULT_RETENTION,
    alerts: { webhook: webhook && conceal(webhook) },
    host: "127.0.0.1",
    port: 0,
    tokens: [],
    ...rest,
  };
  location ??= await newStoreLocation();
  const service = await startService(config, location, quiet, only);
  let stopped: Promise<void> | undefined;
  const stop = () => (stopped ??= service.stop());
  onTestFinished(stop);
  return { ...service, location, stop };
}

export function startAlerter(store, webhook, log = quiet) {
  const alerter = new Alerter(store, { webhook: conceal(webhook), externalUrl: "http://prunewatch.test" }, log);
  onTestFinished(() => alerter.stop());
  return alerter;
}

export async function scrape(url) {
  const lines = (await (await fetch(`${url}/metrics`)).text()).split("\n").filter((line) => /^\w/.test(line));
  return Object.fromEntries(
    lines.map((line) => /^(.*) (\S+)$/.exec(line)).map(([, name, value]) => [name, Number(value)]),
  );
}

export async function openIncident(store, table, severity = "page") {
  const incident = {
    source: "lake",
    engine: "duckdb",
    subject: table,
    table_name: table,
    cause: "metadata",
    flawed_columns: [],
    severity,
  };
  return (await store.insertInto("prunewatch.incidents").values(incident).returning("id").executeTakeFirst()).id;
}

/** Spans spread evenly from and to so many minutes ago. The other fields are SQL, and may use the span's number `n`. */
export async function addSpans(store, amount, [from, to], fields = {}) {
  const all = { source: "'lake'", table_name: "'orders'", query_hash: "'shape'", ...fields };
  await run(
    store,
    `SELECT prunewatch.add_partition(now() - n * interval '1 minute') FROM generate_series(${Math.floor(to)}, ${Math.ceil(from)}) AS n`,
  );
  return run(
    store,
    `INSERT INTO prunewatch.spans (trace_id, span_id, started_at, failed, ${Object.keys(all)})
    SELECT md5(random()::text), left(md5(n::text), 16), now() - interval '1 minute' * (${from} - ${from - to}.0 * n / ${amount + 1}),
      false, ${Object.values(all)} FROM generate_series(1, ${amount}) AS n`,
  );
}

/** As if a batch had arrived every five minutes in each of these spells, given in minutes ago. */
export async function hadTraffic(store, ...spells) {
  await addSpans(store, 1, [1, 0]);
  await run(store, "DELETE FROM prunewatch.activity WHERE name = 'spans'");
  for (const [from, to] of spells) {
    await run(
      store,
      `INSERT INTO prunewatch.activity SELECT 'spans', 'lake', date_bin('5 minutes', at, 'epoch'), 0, 10, at
      FROM generate_series(now() - interval '${from} minutes', now() - interval '${to} minutes', '5 minutes') AS at`,
    );
  }
}

export const enqueueAll = (store, minutesAgo) =>
  run(
    store,
    `WITH sample AS (
      INSERT INTO prunewatch.samples (started_at, trace_id, span_id, chosen_by, chosen_at)
      SELECT started_at, trace_id, span_id, 'rate', now() - interval '${minutesAgo} minutes' FROM prunewatch.spans
      WHERE source = 'lake' AND obstacle_reason IS DISTINCT FROM 'no_source'
      ON CONFLICT DO NOTHING RETURNING id)
    INSERT INTO prunewatch.queue (sample_id, source) SELECT id, 'lake' FROM sample`,
  );
