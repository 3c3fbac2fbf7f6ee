import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DuckDBInstance } from "@duckdb/node-api";
import { afterAll } from "vitest";
import { instrumentDuckDB } from "../../src/client/index.js";
import { verify } from "../../src/reconciler/verify.js";
import { writeNumbers } from "../support/parquet.js";
import { scratchFolders } from "../support/scratch.js";
import { sourceOf } from "../support/sources.js";
import { startSpanSink } from "../support/span-sink.js";

/** The client gives no snapshot for a file that was written within the last clock tick. */
export const letFilesSettle = () => sleep(20);

/** Call it at the top of a test file. */
export async function applications() {
  const scratch = scratchFolders();
  const sink = await startSpanSink();
  afterAll(() => sink.close());

  async function start({ lie = undefined, options = {}, config = {} } = {}) {
    const folder = scratch();
    const file = writeNumbers(join(folder, "t", "a.parquet"), lie);
    const instance = await DuckDBInstance.create(":memory:", config);
    const raw = await instance.connect();
    await raw.run(`CREATE VIEW t AS FROM '${folder}/t/*.parquet'`);
    await letFilesSettle();
    const db = instrumentDuckDB(raw, {
      url: sink.url,
      source: "lake",
      layoutVersion: folder,
      sampleRate: 1,
      ...options,
    });
    const rerun = ({ replay, snapshot, checksum, order, rowsReturned: rows, engineVersion }) => {
      const reported = { snapshot, checksum, order, rows, engineVersion };
      return verify({ source: sourceOf({ roots: [folder] }), replay: JSON.parse(replay), reported }, scratch());
    };
    return { folder, file, instance, raw, db, rerun };
  }
  return { start, sink, scratch };
}
