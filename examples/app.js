import { DuckDBConnection } from "@duckdb/node-api";
import { instrumentDuckDB, shutdown } from "prunewatch/client";

const db = instrumentDuckDB(await DuckDBConnection.create(), { source: "lake" });
await db.run("CREATE VIEW orders AS FROM read_parquet('orders/**/*.parquet')");
const result = await db.runAndReadAll("SELECT sum(total) FROM orders WHERE day = $1", ["2027-01-15"]);
console.log(result.getRowsJson());
await shutdown();
