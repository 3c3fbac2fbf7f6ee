// An application that knows nothing of prunewatch. Its arguments are the collector, the database and "values" or "bare".
const { NodeSDK } = require("@opentelemetry/sdk-node");
const { OTLPTraceExporter } = require("@opentelemetry/exporter-trace-otlp-proto");
const { PgInstrumentation } = require("@opentelemetry/instrumentation-pg");

const [collector, connectionString, mode] = process.argv.slice(2);
const sdk = new NodeSDK({
  traceExporter: new OTLPTraceExporter({ url: `${collector}/v1/traces` }),
  instrumentations: [new PgInstrumentation({ enhancedDatabaseReporting: mode === "values" })],
  autoDetectResources: false,
  metricReaders: [],
  logRecordProcessors: [],
});
sdk.start();

const pool = new (require("pg").Pool)({ connectionString });

async function main() {
  await pool.query("SELECT id FROM faulty WHERE shift(id) = 3999999");
  await pool.query("SELECT v FROM faulty WHERE shift(id) = $1 AND at < $2", [3999999, new Date()]);
  await pool.query("SELECT id FROM sound WHERE v = $1", [null]);
  await pool.query("SELECT id FROM sound WHERE v = ANY ($1)", [[10, 20]]);
  await pool.end();
  await sdk.shutdown();
}

main();
