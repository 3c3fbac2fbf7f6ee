// Writes sample data to ./orders: a file for December 2026 and one for January 2027.
// node write-orders.js [--sort-by COLUMN] [--tax RATE] [MONTH...]
import { mkdirSync } from "node:fs";
import { parseArgs } from "node:util";
import { DuckDBConnection } from "@duckdb/node-api";

const { values, positionals } = parseArgs({
  options: { "sort-by": { type: "string", default: "customer" }, tax: { type: "string", default: "0" } },
  allowPositionals: true,
});

const db = await DuckDBConnection.create();
for (const month of positionals.length > 0 ? positionals : ["2026-12", "2027-01"]) {
  mkdirSync(`orders/month=${month}`, { recursive: true });
  await db.run(
    `COPY (
       SELECT id, ($month || '-01')::DATE + (id % 31)::INTEGER AS day, id % 997 AS customer,
              ((10 + id % 90) * (1 + $tax::DECIMAL(4, 2)))::DECIMAL(10, 2) AS total
       FROM range(100000) AS ids(id) ORDER BY "${values["sort-by"]}", id
     ) TO 'orders/month=${month}/part-0.parquet' (ROW_GROUP_SIZE 8192)`,
    { month, tax: values.tax },
  );
}
