export { instrumentClickHouse } from "./clickhouse.js";
export { instrumentDuckDB } from "./duckdb/connection.js";
export type { ClientOptions } from "./options.js";
export { instrumentPg } from "./postgres/pool.js";
export { shutdown } from "./shutdown.js";
