import { nothingObserved, type Observed } from "../auditor/observed.js";
import type { ReadWindow } from "../files/read-window.js";
import { decompressorFor } from "./decoding/codecs.js";
import type { PageLevels } from "./decoding/levels.js";
import { BATCH, Values } from "./decoding/values.js";
import type { Chunk } from "./format/footer.js";
import type { Leaf } from "./format/schema.js";
import { PageScanner } from "./page-scanner.js";
import { scanPages } from "./scan-chunk.js";

const starts = new Int32Array(BATCH);
const ends = new Int32Array(BATCH);
const positions = new Int32Array(BATCH);

/**
 * Observes the rows of a chunk that are not deleted, where `deleted` has a 1 for each that is. A list counts as one
 * value, and as a null only if it is null itself.
 */
export async function scanLiveRows(
  window: ReadWindow,
  chunk: Chunk,
  leaf: Leaf,
  deleted: Uint8Array,
): Promise<Observed> {
  const scanner = new LiveRowScanner(leaf, chunk, deleted);
  const { observed } = await scanPages(window, chunk, scanner);
  const rows = observed.rows - deleted.subarray(0, observed.rows).reduce((sum, flag) => sum + flag, 0);
  const { nulls, nullRow } = scanner.live;
  return { ...observed, rows, values: rows, nulls, nullElements: nulls, nullRows: nulls, emptyLists: 0, nullRow };
}

class LiveRowScanner extends PageScanner {
  readonly live = nothingObserved();

  constructor(
    leaf: Leaf,
    chunk: Chunk,
    private readonly deleted: Uint8Array,
  ) {
    super(leaf, decompressorFor(chunk.codec), "every row", undefined);
  }

  protected override onLevels(levels: PageLevels, count: number): void {
    for (const row of levels.nullRows(count).filter((one) => !this.deleted[one])) {
      this.live.nulls++;
      this.live.nullRow ??= row;
    }
  }

  protected override observe(values: Values, levels: PageLevels, observed: Observed): void {
    let kept = 0;
    for (let i = 0; i < values.count; i++) {
      const position = values.positions?.[i] ?? i;
      if (this.deleted[levels.rowOf(position)]) continue;
      starts[kept] = values.starts[i] as number;
      ends[kept] = values.ends[i] as number;
      positions[kept++] = position;
    }
    if (kept > 0) super.observe(new Values(values.bytes, starts, ends, positions).first(kept), levels, observed);
  }
}
