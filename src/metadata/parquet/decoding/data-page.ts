import { Cursor } from "../format/cursor.js";
import type { PageContent } from "../format/page-header.js";
import type { Leaf } from "../format/schema.js";
import type { Decompress } from "./codecs.js";
import { levelsV1, levelsV2, PageLevels } from "./levels.js";

export type DataPageContent = Extract<PageContent, { type: "v1" | "v2" }>;

export interface StoredPage {
  content: DataPageContent;
  body: Uint8Array;
  uncompressedSize: number;
  firstRow: number;
}

/** Splits a data page of either version into its levels and its encoded values. */
export function openDataPage(
  { content, body, uncompressedSize, firstRow }: StoredPage,
  leaf: Leaf,
  decompress: Decompress,
): { levels: PageLevels; encoded: Uint8Array } {
  if (content.type === "v1") {
    const page = new Cursor(decompress(body, uncompressedSize));
    const repetition = levelsV1(page, content.repetitionEncoding, leaf.maxRepetition, content.values);
    const definition = levelsV1(page, content.definitionEncoding, leaf.maxDefinition, content.values);
    return { levels: new PageLevels(leaf, repetition, definition, firstRow), encoded: page.rest() };
  }
  const page = new Cursor(body);
  const repetition = levelsV2(page.take(content.repetitionBytes), leaf.maxRepetition);
  const definition = levelsV2(page.take(content.definitionBytes), leaf.maxDefinition);
  const size = uncompressedSize - page.offset;
  const stored = page.rest();
  const encoded = content.compressed && stored.length > 0 ? decompress(stored, size) : stored;
  return { levels: new PageLevels(leaf, repetition, definition, firstRow), encoded };
}
