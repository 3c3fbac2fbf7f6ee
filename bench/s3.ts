import { execFile } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { startSeaweed } from "../test/support/seaweedfs.js";
import { ROWS_PER_FILE, tableOf, writeOrders } from "./audit-data.js";
import { type Benchmark, type Figure, race } from "./measure.js";

const TARGET = 1.5;
const run = (script: string, ...options: string[]): Promise<unknown> =>
  promisify(execFile)(process.execPath, [fileURLToPath(new URL(script, import.meta.url)), ...options]);

/** Both are timed as whole commands, against a SeaweedFS on loopback that shares the machine's cores. */
export const s3Benchmark: Benchmark = async (scratch) => {
  const server = await startSeaweed().catch((error: Error) => error);
  if (server instanceof Error) return [{ name: "audit_s3", measured: {}, target: `not run: ${server.message}` }];
  const versus = async (name: string, rows: number, files: number): Promise<Figure> => {
    const file = await writeOrders(join(scratch, `${name}.parquet`), rows, "WRITE_BLOOM_FILTER false");
    const url = await server.upload(tableOf(file, join(scratch, name), files, "link"), name);
    const measured = await race(5, {
      audit_ms: () => run("../dist/cli/main.js", "audit", url),
      download_ms: () => run("s3-download.mjs", "lake", `${name}/`),
    });
    const ratio = measured.audit_ms / measured.download_ms;
    return { name, measured, ratio, target: `at most ${TARGET}x`, met: ratio <= TARGET };
  };
  try {
    return [await versus("audit_s3", ROWS_PER_FILE, 10), await versus("audit_s3_1200_small_files", 1000, 1200)];
  } finally {
    await server.stop();
  }
};
