import { withFile } from "../../metadata/files/byte-source.js";
import type { FileVersion } from "../../metadata/files/file-version.js";
import { ReadWindow } from "../../metadata/files/read-window.js";
import { type Chunk, readFooter } from "../../metadata/parquet/format/footer.js";
import type { Leaf } from "../../metadata/parquet/format/schema.js";
import { filterOf, type ValueFilter } from "../../metadata/parquet/page-scanner.js";
import { scanChunk } from "../../metadata/parquet/scan-chunk.js";

const WIDEST_DECIMAL = 38;

/** An INT96 starts with the nanoseconds of its day. */
const WHOLE_MICROSECONDS: ValueFilter = filterOf((view, start) => view.getBigInt64(start, true) % 1000n === 0n);

/**
 * The columns of which DuckDB drops digits without a word: it reads a wide decimal as a double, and an INT96 timestamp
 * to the microsecond. Most INT96 values have no more than that, so they are looked at.
 */
export function lossyColumns(file: FileVersion): Promise<string[]> {
  return withFile(file, async (source) => {
    const window = new ReadWindow(source);
    const { leaves, rowGroups } = await readFooter(window);
    const hasNanoseconds = async (leaf: Leaf, index: number): Promise<boolean> => {
      for (const { chunks } of rowGroups) {
        if ((await scanChunk(window, chunks[index] as Chunk, leaf, WHOLE_MICROSECONDS)).denied) return true;
      }
      return false;
    };
    const lossy: string[] = [];
    for (const [index, leaf] of leaves.entries()) {
      const { precision = 0, physical } = leaf.type;
      if (precision > WIDEST_DECIMAL || (physical === "INT96" && (await hasNanoseconds(leaf, index))))
        lossy.push(leaf.name);
    }
    return lossy;
  });
}
