import type { Incident, Mitigation } from "../core/incident.js";
import type { EngineName } from "../core/source.js";
import { quoteIdentifier } from "../core/sql/quote.js";
import { mitigate as mitigateClickHouse } from "./clickhouse/switches.js";
import { mitigate as mitigateDuckDB } from "./duckdb/switches.js";
import type { Engine } from "./engine.js";
import { mitigate as mitigatePostgres } from "./postgres/switches.js";
import { mitigate as mitigatePyArrow } from "./pyarrow/mitigate.js";
import { mitigate as mitigateTrino } from "./trino/switches.js";

interface Registration {
  /** The `db.system.name` of its spans. */
  system: string;
  /** A driver is loaded only by a process that runs queries on it. */
  load(): Promise<Engine>;
  /** A query that opens a table and reads no values, where `SELECT * FROM "table" LIMIT 0` will not do. */
  emptyRead?(table: string): string;
  mitigate(incident: Pick<Incident, "cause" | "findings">): Mitigation;
}

export const ENGINES: Record<EngineName, Registration> = {
  duckdb: { system: "duckdb", load: () => import("./duckdb/open.js"), mitigate: mitigateDuckDB },
  postgres: { system: "postgresql", load: () => import("./postgres/open.js"), mitigate: mitigatePostgres },
  clickhouse: { system: "clickhouse", load: () => import("./clickhouse/open.js"), mitigate: mitigateClickHouse },
  pyarrow: {
    system: "pyarrow",
    load: () => import("./pyarrow/open.js"),
    mitigate: mitigatePyArrow,
    emptyRead: (table) => JSON.stringify({ table, columns: [] }),
  },
  trino: {
    system: "trino",
    load: () => import("./trino/open.js"),
    mitigate: mitigateTrino,
    emptyRead: (table) => `SELECT * FROM ${table.split(".").map(quoteIdentifier).join(".")} LIMIT 0`,
  },
};
