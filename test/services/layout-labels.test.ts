import { expect, onTestFinished, test } from "vitest";
import { cli } from "../support/cli.js";
import { jsonSpan, sendSpans } from "../support/otlp.js";
import { scratchFolders } from "../support/scratch.js";
import { startCollector } from "../support/service.js";
import { sourceOf } from "../support/sources.js";
import { newStoreLocation } from "../support/stores.js";

const scratch = scratchFolders();

test("a span that names no layout version gets its table's label of that time, across restarts", async () => {
  const location = await newStoreLocation(scratch());
  const begin = (layoutVersion) =>
    startCollector("", { sources: [sourceOf({ tables: { Orders: { path: scratch(), layoutVersion } } })], location });
  const send = ({ url }, at = Date.now(), more = {}) =>
    sendSpans(url, [jsonSpan({ "db.query.text": 'SELECT 1 FROM main."orders" o', ...more }, { at })]);
  let service = await begin("v1");
  const beforeLabel = Date.now();
  await send(service, beforeLabel - 86_400_000);
  const given = await cli(["label", "v2", "--source", "lake", "--table", "orders", "--url", service.url]);
  expect(given.stdout).toMatch(/lake +Orders +v2/);
  await send(service, beforeLabel);
  await service.stop();
  service = await begin("v1");
  await send(service);
  await service.stop();
  service = await begin("v3");
  onTestFinished(service.stop);
  await send(service);
  await send(service, Date.now() + 1, { "prunewatch.layout.version": "mine" });
  const spans = await service.store.selectFrom("prunewatch.spans").selectAll().orderBy("started_at").execute();
  expect(spans.map((span) => `${span.table_name} ${span.layout_version}`)).toEqual(
    ["v1", "v1", "v2", "v3", "mine"].map((version) => `Orders ${version}`),
  );
});
