import { crc32 } from "node:zlib";
import { accumulate, nothingObserved, type Observed, type Witness, widen } from "../auditor/observed.js";
import { corrupt, Unreadable } from "../auditor/unreadable.js";
import type { ReadWindow } from "../files/read-window.js";
import { type Decompress, decompressorFor } from "./decoding/codecs.js";
import { openDataPage, type StoredPage } from "./decoding/data-page.js";
import { Dictionary } from "./decoding/dictionary.js";
import { extremesOf } from "./decoding/extremes.js";
import type { PageLevels } from "./decoding/levels.js";
import { scalarOf } from "./decoding/scalar-of.js";
import { valueReader } from "./decoding/value-reader.js";
import { BATCH, type ValueReader, type Values } from "./decoding/values.js";
import type { BloomFilter } from "./format/bloom-filter.js";
import type { Chunk } from "./format/footer.js";
import { readPageHeader } from "./format/page-header.js";
import type { PageLocation } from "./format/page-index.js";
import type { Leaf } from "./format/schema.js";

export interface ScannedPage extends PageLocation {
  continuesRow: boolean;
  /** Its bounds are complete only in a chunk with a column index. */
  observed: Observed;
}

export interface ScannedChunk {
  observed: Observed;
  /** Kept only for a chunk with a page index. */
  pages: ScannedPage[];
  /** The first value that the bloom filter denies. */
  denied: Witness | undefined;
}

/** Decodes every page of a column chunk. No statistic, count or index has a say in what is read. */
export async function scanChunk(
  window: ReadWindow,
  chunk: Chunk,
  leaf: Leaf,
  bloomFilter?: BloomFilter,
): Promise<ScannedChunk> {
  if (chunk.encrypted) throw new Unreadable("encrypted", "the column is encrypted");
  const decompress = await decompressorFor(chunk.codec);
  const scanner = new PageScanner(leaf, decompress, bloomFilter, chunk.columnIndex !== undefined);
  const observed = nothingObserved();
  const pages: ScannedPage[] = [];
  const end = chunk.pages.offset + chunk.pages.length;

  for (let offset = chunk.pages.offset; offset < end; ) {
    const header = await readPageHeader(window, offset, end).catch((error: unknown) => {
      // Some writers count padding, or a copy of the chunk's metadata, as part of the chunk.
      if (observed.values !== chunk.values) throw error;
    });
    if (!header) break;
    const { content, uncompressedSize, crc } = header;
    // Old parquet-mr states too short a chunk, so the last page may run past `end`.
    const body = await window.borrow(offset + header.length, header.compressedSize, end);
    if (crc && crc32(body) !== crc >>> 0) throw corrupt(`the page at offset ${offset} fails its checksum`);
    const size = header.length + body.length;

    if (content.type === "dictionary") {
      const bytes = decompress(body, uncompressedSize);
      scanner.dictionary = new Dictionary(bytes === body ? body.slice() : bytes, content.values, leaf.type);
    } else if (content.type !== "other") {
      const firstRow = observed.rows;
      const page = scanner.scan({ content, body, uncompressedSize, firstRow });
      if (page.continuesRow && observed.values === 0) throw corrupt("the first value continues a row");
      accumulate(observed, page.observed);
      if (chunk.offsetIndex || chunk.columnIndex) pages.push({ offset, size, firstRow, ...page });
    }
    offset += size;
  }
  return { observed, pages, denied: scanner.denied };
}

class PageScanner {
  dictionary: Dictionary | undefined;
  denied: Witness | undefined;

  constructor(
    private readonly leaf: Leaf,
    private readonly decompress: Decompress,
    private readonly bloomFilter: BloomFilter | undefined,
    private readonly needsPageBounds: boolean,
  ) {}

  scan(page: StoredPage): Pick<ScannedPage, "observed" | "continuesRow"> {
    const observed = nothingObserved();
    if (page.content.values === 0) return { observed, continuesRow: false };
    if (this.needsPageBounds) this.dictionary?.forgetUses();
    const { levels, encoded } = openDataPage(page, this.leaf, this.decompress);
    // A page of nulls may have no encoded values at all, not even a header.
    let read: ValueReader | undefined;
    for (let left = page.content.values; left > 0; left -= BATCH) {
      const count = levels.read(Math.min(left, BATCH), observed);
      if (count === 0) continue;
      read ??= valueReader(encoded, page.content.encoding, this.leaf.type, this.dictionary);
      this.observe(read(count), count, levels, observed);
    }
    return { observed, continuesRow: levels.continuesRow };
  }

  private observe(values: Values, stored: number, levels: PageLevels, observed: Observed): void {
    if (values.count === 0) return;
    const { layout } = this.leaf.type;
    const { min, max, nans, firstNan } = extremesOf(values, layout);
    if (nans > 0 && values.positions && this.dictionary?.givesRepeats === false) {
      this.observe(this.dictionary.withRepeats(stored), stored, levels, observed);
      return;
    }
    const witness = (index: number): Witness => ({
      value: scalarOf(layout, values.view, values.starts[index] as number, values.ends[index] as number),
      row: levels.rowOf(values.positions?.[index] ?? index),
    });
    if (min >= 0) widen(observed, witness(min), witness(max));
    if (nans > 0) observed.nanRow ??= witness(firstNan).row;
    observed.nans += nans;
    if (this.bloomFilter && !this.denied) {
      const index = firstDenied(values, this.bloomFilter);
      if (index >= 0) this.denied = witness(index);
    }
  }
}

function firstDenied({ bytes, starts, ends, count }: Values, filter: BloomFilter): number {
  for (let i = 0; i < count; i++) if (!filter.mayContain(bytes, starts[i] as number, ends[i] as number)) return i;
  return -1;
}
