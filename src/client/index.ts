export { instrumentDuckDB } from "./duckdb/connection.js";
export type { ClientOptions } from "./options.js";
export { shutdown } from "./shutdown.js";
