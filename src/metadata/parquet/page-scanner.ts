import { nothingObserved, type Observed, type Witness, widen } from "../auditor/observed.js";
import { corrupt } from "../auditor/unreadable.js";
import { type Decompress, recycle } from "./decoding/codecs.js";
import { openDataPage, type StoredPage } from "./decoding/data-page.js";
import { Dictionary } from "./decoding/dictionary.js";
import { extremesOf } from "./decoding/extremes.js";
import type { PageLevels } from "./decoding/levels.js";
import { scalarOf } from "./decoding/scalar-of.js";
import { valueReader } from "./decoding/value-reader.js";
import { BATCH, type ValueReader, type Values } from "./decoding/values.js";
import type { BloomFilter } from "./format/bloom-filter.js";
import type { Leaf } from "./format/schema.js";

/** How much of a dictionary the claims on a chunk make it necessary to look at. */
export type Need = "extremes" | "all values" | "each page's values" | "every row";

/** A bloom filter, or anything else that every value has to pass. */
export type ValueFilter = Pick<BloomFilter, "firstDenied">;

/** From a test of the value that lies between `start` and `end`. */
export function filterOf(passes: (view: DataView, start: number, end: number) => boolean): ValueFilter {
  return {
    firstDenied: ({ view, starts, ends, count }) =>
      starts.subarray(0, count).findIndex((start, at) => !passes(view, start, ends[at] as number)),
  };
}

/** Observes the pages of one column chunk, in order. */
export class PageScanner {
  /** The first value that the bloom filter denies. */
  denied: Witness | undefined;
  private dictionary: Dictionary | undefined;

  constructor(
    private readonly leaf: Leaf,
    private readonly decompress: Decompress,
    private readonly need: Need,
    private readonly bloomFilter: ValueFilter | undefined,
  ) {}

  /** False when no row uses the dictionary's lowest or highest entry. The true extremes then take all values. */
  get foundExtremes(): boolean {
    return !this.dictionary?.isStillSeeking;
  }

  loadDictionary(body: Uint8Array, uncompressedSize: number, entries: number): void {
    if (this.dictionary) throw corrupt("a column chunk has a second dictionary");
    const bytes = this.decompress(body, uncompressedSize);
    this.dictionary = new Dictionary(
      bytes === body ? body.slice() : bytes,
      entries,
      this.leaf.type,
      this.need === "extremes",
    );
  }

  scan(page: StoredPage): { observed: Observed; continuesRow: boolean } {
    const observed = nothingObserved();
    if (page.content.values === 0) return { observed, continuesRow: false };
    if (this.need === "each page's values") this.dictionary?.forgetUses(page.content.values);
    if (this.need === "every row") this.dictionary?.giveRepeats();
    const { levels, encoded } = openDataPage(page, this.leaf, this.decompress);
    // A page of nulls may have no encoded values at all, not even a header.
    let read: ValueReader | undefined;
    for (let left = page.content.values; left > 0; left -= BATCH) {
      const count = levels.read(Math.min(left, BATCH), observed);
      this.onLevels?.(levels, Math.min(left, BATCH));
      if (count === 0) continue;
      read ??= valueReader(encoded, page.content.encoding, this.leaf.type, this.dictionary);
      const values = read(count);
      if (values.count > 0) this.observe(values, levels, observed);
    }
    recycle(encoded);
    return { observed, continuesRow: levels.continuesRow };
  }

  /** After the last page. */
  finish(): void {
    if (this.dictionary) recycle(this.dictionary.page);
  }

  protected onLevels?(levels: PageLevels, count: number): void;

  protected observe(values: Values, levels: PageLevels, observed: Observed): void {
    const { layout } = this.leaf.type;
    const { min, max, nans, firstNan } = extremesOf(values, layout);
    const witness = (index: number): Witness => ({
      value: scalarOf(layout, values.view, values.starts[index] as number, values.ends[index] as number),
      row: levels.rowOf(values.positions?.[index] ?? index),
    });
    if (min >= 0) widen(observed, witness(min), witness(max));
    if (nans > 0) observed.nanRow ??= witness(firstNan).row;
    observed.nans += nans;
    if (this.bloomFilter && !this.denied) {
      const index = this.bloomFilter.firstDenied(values);
      if (index >= 0) this.denied = witness(index);
    }
  }
}
