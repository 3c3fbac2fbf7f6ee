import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  mkdirSync,
  mkdtempSync,
  openSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { installed } from "./installed.js";
import { freePort } from "./ports.js";

const PLUGINS = ["hive", "delta-lake", "iceberg", "http-event-listener"];
const START_MS = 300_000;
// Tests are short, so the quick compiler and the simple collector serve them best.
const JVM = ["-Xmx1G", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Djdk.attach.allowAttachSelf=true"];

/** Runs one statement, and gives its rows. Integers above 2^53 are rounded. */
export async function trinoQuery(url, sql, headers = {}) {
  const rows = [];
  const request = { method: "POST", body: sql, headers: { "X-Trino-User": "test", ...headers } };
  for (let response = await fetch(`${url}/v1/statement`, request); ; ) {
    const { data = [], error, nextUri } = await response.json();
    if (error) throw new Error(`${error.message}, in: ${sql}`);
    rows.push(...data);
    if (!nextUri) return rows;
    response = await fetch(nextUri);
  }
}

/**
 * A real Trino on loopback, with the catalogues `hive`, `delta` and `iceberg`. Each has a schema `test`, whose tables
 * are folders under `${warehouse}/CATALOGUE/test`. Its event listener posts to `eventsPort`, where nothing need listen.
 * Without `worker`, the coordinator runs the queries itself, which is lighter.
 */
export async function startTrino({ worker = true } = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "prunewatch-trino-")));
  const warehouse = join(folder, "warehouse");
  const [port, eventsPort] = [await freePort(), await freePort()];
  const url = `http://127.0.0.1:${port}`;
  mkdirSync(join(folder, "plugin"));
  for (const name of PLUGINS)
    symlinkSync(installed(`trino/opt/trino-server/plugin/${name}`), join(folder, "plugin", name));

  const shared = { "discovery.uri": url, "plugin.dir": join(folder, "plugin") };
  const coordinator = {
    coordinator: true,
    "node-scheduler.include-coordinator": !worker,
    "http-server.http.port": port,
  };
  const listener = {
    "event-listener.name": "http",
    "http-event-listener.log-completed": true,
    "http-event-listener.connect-ingest-uri": `http://127.0.0.1:${eventsPort}/v1/trino`,
  };
  const nodes = [
    startNode(folder, "coordinator", { config: { ...shared, ...coordinator }, "event-listener": listener }),
  ];
  if (worker) {
    const config = { ...shared, coordinator: false, "http-server.http.port": await freePort() };
    nodes.push(startNode(folder, "worker", { config }));
  }
  const stop = async () => {
    for (const { child } of nodes) child.kill("SIGKILL");
    await Promise.all(nodes.map(({ exited }) => exited));
    rmSync(folder, { recursive: true, force: true });
  };
  try {
    await untilReady(url, nodes);
  } catch (error) {
    await stop();
    throw error;
  }
  return { url, warehouse, eventsPort, stop };
}

function catalogues(warehouse) {
  const at = (name) => ({ "hive.metastore.catalog.dir": `file://${join(warehouse, name)}` });
  const files = { "hive.metastore": "file" };
  return {
    "catalog/hive": {
      "connector.name": "hive",
      ...files,
      ...at("hive"),
      "hive.storage-format": "PARQUET",
      "hive.timestamp-precision": "MICROSECONDS",
      "hive.security": "allow-all",
      "hive.non-managed-table-writes-enabled": true,
    },
    "catalog/delta": {
      "connector.name": "delta_lake",
      ...files,
      ...at("delta"),
      "delta.enable-non-concurrent-writes": true,
      "delta.unique-table-location": false,
      "delta.register-table-procedure.enabled": true,
    },
    "catalog/iceberg": {
      "connector.name": "iceberg",
      "iceberg.catalog.type": "TESTING_FILE_METASTORE",
      ...at("iceberg"),
      "iceberg.file-format": "PARQUET",
      "iceberg.unique-table-location": false,
      "iceberg.register-table-procedure.enabled": true,
    },
  };
}

function startNode(folder, name, files) {
  const home = join(folder, name);
  for (const [file, properties] of Object.entries({ ...files, ...catalogues(join(folder, "warehouse")) })) {
    const path = join(home, "etc", `${file}.properties`);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(
      path,
      Object.entries(properties)
        .map(([key, value]) => `${key}=${value}\n`)
        .join(""),
    );
  }
  const node = { environment: "test", id: name, "bind-ip": "127.0.0.1", "internal-address": "127.0.0.1" };
  const options = [
    ...JVM,
    ...Object.entries(node).map(([key, value]) => `-Dnode.${key}=${value}`),
    "-Dconfig=etc/config.properties",
  ];
  const classes = ["-cp", `${installed("trino/opt/trino-server/lib")}/*`, "io.trino.server.TrinoServer"];
  const log = join(home, "log");
  const output = openSync(log, "w");
  const child = spawn(installed("trino/bin/java"), [...options, ...classes], {
    cwd: home,
    stdio: ["ignore", output, output],
  });
  return { child, log, exited: once(child, "exit") };
}

/** The server answers long before its catalogues and its worker do. */
async function untilReady(url, nodes) {
  for (const deadline = Date.now() + START_MS; ; await sleep(1000)) {
    const dead = nodes.find(({ child }) => child.exitCode !== null);
    if (dead) throw new Error(`Trino did not start:\n${readFileSync(dead.log, "utf8").slice(-3000)}`);
    try {
      for (const name of ["hive", "delta", "iceberg"])
        await trinoQuery(url, `CREATE SCHEMA IF NOT EXISTS ${name}.test`);
      await trinoQuery(url, "CREATE TABLE IF NOT EXISTS hive.test.ready AS SELECT 1 AS one");
      return;
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
