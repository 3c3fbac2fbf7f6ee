import { DuckDBInstance } from "@duckdb/node-api";
import { Checksum } from "../dist/core/checksum/checksum.js";
import { ChunkBatch } from "../dist/engines/duckdb/results/chunk-batch.js";
import { type Benchmark, type Figure, race } from "./measure.js";

const ROWS = 500_000;

const SHAPES = {
  mixed: "range, range::INT, range / 7, 'user-' || range, TIMESTAMP '2027-01-01' + to_seconds(range)",
  numbers: "range::INT, (range % 100)::INT, range / 7, range / 3",
  one_integer: "range::INT",
  long_text: "repeat(md5(range::TEXT), 4) || 'é'",
  nested: "[range, range + 1], {a: (range / 100)::DECIMAL(12, 2), b: if(range % 3 = 0, NULL, 'x')}",
};

/** Both contenders start from the same materialised result. The checksum's time includes decoding the values. */
export const checksumBenchmark: Benchmark = async () => {
  const connection = await (await DuckDBInstance.create()).connect();
  const figures: Figure[] = [];
  for (const [name, columns] of Object.entries(SHAPES)) {
    const result = await connection.run(`SELECT ${columns} FROM range(${ROWS})`);
    const indexes = Array.from({ length: result.chunkCount }, (_, index) => index);
    const times = await race(5, {
      async decode() {
        for (const index of indexes) result.getChunk(index).getRows();
      },
      async checksum() {
        const checksum = new Checksum();
        for (const index of indexes) checksum.add(new ChunkBatch(result.getChunk(index)));
      },
    });
    const ratio = times.decode / times.checksum;
    const measured = {
      decode_rows_per_s: (1000 * ROWS) / times.decode,
      checksum_rows_per_s: (1000 * ROWS) / times.checksum,
    };
    figures.push({ name: `checksum_vs_decode_${name}`, measured, ratio, target: "at least 0.5", met: ratio >= 0.5 });
  }
  return figures;
};
