/** Every span attribute that prunewatch writes or reads. docs/spans.md describes them. */
export const Attribute = {
  system: "db.system.name",
  queryText: "db.query.text",
  namespace: "db.namespace",
  table: "db.collection.name",
  rowsReturned: "db.response.returned_rows",
  postgresValues: "db.postgresql.values",
  errorType: "error.type",
  service: "service.name",
  source: "prunewatch.source",
  queryHash: "prunewatch.query.hash",
  replay: "prunewatch.query.replay",
  snapshot: "prunewatch.snapshot",
  snapshotPaths: "prunewatch.snapshot.paths",
  layoutVersion: "prunewatch.layout.version",
  partitionsConsidered: "prunewatch.partitions.considered",
  partitionsRead: "prunewatch.partitions.read",
  groupsConsidered: "prunewatch.groups.considered",
  groupsRead: "prunewatch.groups.read",
  bytesOpened: "prunewatch.bytes.opened",
  columns: "prunewatch.columns",
  columnsUsed: "prunewatch.columns.used",
  rowsScanned: "prunewatch.rows.scanned",
  rowsSurviving: "prunewatch.rows.surviving",
  checksum: "prunewatch.result.checksum",
  order: "prunewatch.result.order",
  engineVersion: "prunewatch.engine.version",
  cachePolicy: "prunewatch.cache.policy",
} as const;

/** Names from earlier versions of OpenTelemetry's database conventions, which many instrumentations still send. */
export const OLDER_NAMES: Readonly<Record<string, string>> = {
  [Attribute.system]: "db.system",
  [Attribute.queryText]: "db.statement",
  [Attribute.namespace]: "db.name",
  [Attribute.table]: "db.sql.table",
};

export const DEFAULT_PORT = 4318;
export const DEFAULT_GRPC_PORT = 4317;
export const DEFAULT_URL = `http://127.0.0.1:${DEFAULT_PORT}`;
