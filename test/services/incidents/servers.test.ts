import { sql } from "kysely";
import pg from "pg";
import { expect, onTestFinished, test, vi } from "vitest";
import { conceal } from "../../../src/core/secret.js";
import { muteIncident } from "../../../src/store/incidents/mute.js";
import { jsonSpan, sendSpans } from "../../support/otlp.js";
import { startWhole } from "../../support/service.js";
import { sourceOf } from "../../support/sources.js";
import { newStoreLocation } from "../../support/stores.js";

const shift = (by) =>
  `CREATE OR REPLACE FUNCTION shift(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 + ${by}; END'`;

test("a second stale index ends an acknowledgement, and only a rebuild resolves, not the setting", async () => {
  const { url: database } = await newStoreLocation();
  const db = new pg.Pool({ connectionString: database });
  onTestFinished(() => db.end());
  await db.query(`${shift(0)}; CREATE TABLE t AS SELECT id, 2 * id AS v FROM generate_series(1, 20000) AS id;
    CREATE INDEX t_id ON t (shift(id)); CREATE INDEX t_v ON t (shift(v)); ANALYZE t; ${shift(100_000)}`);
  const { url, store, stop } = await startWhole("", {
    sources: [sourceOf({ engine: "postgres", url: conceal(database) })],
  });
  onTestFinished(stop);
  const ask = (column) =>
    sendSpans(url, [
      jsonSpan({ "prunewatch.source": "lake", "db.query.text": `SELECT id FROM t WHERE shift(${column}) = 100010` }),
    ]);
  const untilIncident = (expected) =>
    vi.waitFor(
      async () => {
        await sql`UPDATE prunewatch.incidents SET recheck_at = now()`.execute(store);
        const incident = await (await fetch(`${url}/api/incidents/1`)).json();
        expect(incident).toMatchObject(expected);
        return incident;
      },
      { timeout: 30_000, interval: 100 },
    );

  await ask("id");
  await untilIncident({ state: "open" });
  await muteIncident(store, 1, { kind: "acknowledged", note: "on it" });
  await ask("v");
  const { mitigation } = await untilIncident({
    state: "open",
    findings: [{ file: "public.t_id" }, { file: "public.t_v" }],
  });

  const name = new URL(database).pathname.slice(1);
  await db.query(mitigation.setting.replaceAll("SET ", `ALTER DATABASE ${name} SET `));
  expect(await (await fetch(`${url}/api/incidents/1/check`, { method: "POST" })).json()).toMatchObject({
    verdict: "mismatch",
  });
  await sql`UPDATE prunewatch.incidents SET open_because = NULL`.execute(store);
  await untilIncident({ state: "open", open_because: "A query that failed still does." });
  await db.query("REINDEX TABLE t");
  await untilIncident({ state: "resolved" });
});
