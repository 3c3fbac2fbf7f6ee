import { crc32 } from "node:zlib";
import { accumulate, nothingObserved, type Observed, type Witness } from "../auditor/observed.js";
import { corrupt, Unreadable } from "../auditor/unreadable.js";
import type { ReadWindow } from "../files/read-window.js";
import { decompressorFor } from "./decoding/codecs.js";
import type { Chunk } from "./format/footer.js";
import { readPageHeader, usesDictionary } from "./format/page-header.js";
import type { PageLocation } from "./format/page-index.js";
import type { Leaf } from "./format/schema.js";
import { type Need, PageScanner, type ValueFilter } from "./page-scanner.js";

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
  /** A value from the first page that does not go by the dictionary. */
  outsideDictionary: Witness | undefined;
}

/** Decodes every page of a column chunk. No statistic, count or index has a say in what is read. */
export async function scanChunk(
  window: ReadWindow,
  chunk: Chunk,
  leaf: Leaf,
  bloomFilter?: ValueFilter,
): Promise<ScannedChunk> {
  if (chunk.encrypted) throw new Unreadable("encrypted", "the column is encrypted");
  const decompress = decompressorFor(chunk.codec);
  const scannerFor = (need: Need): PageScanner => new PageScanner(leaf, decompress, need, bloomFilter);
  if (chunk.columnIndex) return scanPages(window, chunk, scannerFor("each page's values"));
  if (!bloomFilter) {
    const scanner = scannerFor("extremes");
    const scanned = await scanPages(window, chunk, scanner);
    if (scanner.foundExtremes) return scanned;
  }
  return scanPages(window, chunk, scannerFor("all values"));
}

export async function scanPages(window: ReadWindow, chunk: Chunk, scanner: PageScanner): Promise<ScannedChunk> {
  const observed = nothingObserved();
  const pages: ScannedPage[] = [];
  let outsideDictionary: Witness | undefined;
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
      scanner.loadDictionary(body, uncompressedSize, content.values);
    } else if (content.type !== "other") {
      // A few bytes can stand for billions of nulls. Counting them is worth it only if the footer agrees.
      if (content.values > Math.max(chunk.values, 2 ** 24)) throw corrupt("a page has more values than its chunk");
      const firstRow = observed.rows;
      const page = scanner.scan({ content, body, uncompressedSize, firstRow });
      if (page.continuesRow && observed.values === 0) throw corrupt("the first value continues a row");
      accumulate(observed, page.observed);
      if (!usesDictionary(content.encoding)) outsideDictionary ??= page.observed.max;
      if (chunk.offsetIndex || chunk.columnIndex) pages.push({ offset, size, firstRow, ...page });
    }
    offset += size;
  }
  scanner.finish();
  return { observed, pages, denied: scanner.denied, outsideDictionary };
}
