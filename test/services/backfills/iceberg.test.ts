import { expect, test } from "vitest";
import { python } from "../../support/lake.js";
import { expectFailure, startLake } from "./support.js";

const { newTable, scratch } = await startLake(1);

test("PyIceberg's overwrite of one partition passes, and is read alone; one of another fails", async () => {
  const table = newTable();
  const prelude = `
from datetime import date
from pyiceberg.catalog.sql import SqlCatalog
catalog = SqlCatalog("test", uri=f"sqlite:///{home}/catalog.db", warehouse=f"file://{home}")
rows = lambda day, price: pa.table({"day": [date(2027, 1, day)] * 50, "zip": ["007", "10"] * 25, "price": list(range(price, price + 50))})`;
  const values = { home: scratch(), folder: table.folder };
  const run = (code) => python("iceberg", `${prelude}\n${code}`, values);
  const overwrite = (day) =>
    `catalog.load_table("test.t").overwrite(rows(${day}, 1000), overwrite_filter="day = '2027-01-0${day}'")`;
  await run(`
catalog.create_namespace("test")
table = catalog.create_table("test.t", rows(1, 0).schema, location=f"file://{folder}")
with table.update_spec() as spec: spec.add_identity("day").add_identity("zip")
for day in (1, 2, 3): table.append(rows(day, 0))`);

  await table.begin({ where: "day = DATE '2027-01-02' AND zip IN ('007', '10')" }, "sound");
  await run(`${overwrite(2)}\ncatalog.load_table("test.t").append(rows(4, 0))`);
  const { state, partitions } = await table.end("sound");
  expect([state, ...partitions.map(({ change }) => change).filter((_, index) => index % 2)]).toEqual([
    "passed",
    "none",
    "content",
    "none",
    "appended",
  ]);

  const { bytes_read, before } = await table.begin({ where: "day = DATE '2027-01-02'" });
  expect(bytes_read.checks_before).toBeLessThan(before.bytes / 3);
  await run(overwrite(3));
  await expectFailure(table, /outside --where changed/);
});
