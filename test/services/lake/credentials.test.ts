import { expect, onTestFinished, test } from "vitest";
import { applications } from "../../client/application.js";
import { dumpOf } from "../../support/dump.js";
import { jsonSpan, sendSpans } from "../../support/otlp.js";
import { startCollector } from "../../support/service.js";
import { sourceOf } from "../../support/sources.js";

const { start, sink, scratch } = await applications();

// This DuckDB has no httpfs and may not fetch it, so each of these fails before it could reach anything.
const OFFLINE = { autoinstall_known_extensions: "false", autoload_known_extensions: "false" };
const STATEMENTS = [
  "CREATE OR REPLACE TEMPORARY\nSECRET s (TYPE s3, KEY_ID 'id', SECRET 'hunter2')",
  "SET s3_secret_access_key = 'hunter2'",
  "FROM read_parquet('s3://lake/a.parquet?s3_secret_access_key=hunter2')",
  "FROM 's3://id:hunter2@lake/a.parquet'",
];

test("a credential in SQL reaches no span of the client's", async () => {
  const { db } = await start({ config: OFFLINE });
  for (const text of STATEMENTS) await expect(db.run(text)).rejects.toThrow();
  const spans = await sink.take();
  expect(spans.length).toBeGreaterThan(0);
  expect(spans.flatMap(({ obstacle }) => obstacle?.detail ?? [])).toHaveLength(spans.length);
  expect(JSON.stringify(spans)).not.toContain("hunter2");
});

test("a credential in another sender's SQL does not reach the store", async () => {
  const { url, store, stop } = await startCollector(scratch(), { sources: [sourceOf({ roots: [scratch()] })] });
  onTestFinished(stop);
  await sendSpans(
    url,
    [...STATEMENTS, "SELECT 'kept'"].map((text) => jsonSpan({ "db.query.text": text })),
  );
  const stored = await dumpOf(store);
  expect([stored.includes("'kept'"), stored.includes("hunter2")]).toEqual([true, false]);
});

test("a query on a plain s3:// path can be replayed, and has no snapshot", async () => {
  const { db } = await start({ config: OFFLINE });
  await expect(db.run("FROM 's3://lake/*.parquet'")).rejects.toThrow();
  expect(await sink.take()).toMatchObject([{ replay: expect.stringContaining("s3://lake"), snapshot: undefined }]);
});
