import { corrupt } from "../../auditor/unreadable.js";
import type { ColumnType } from "../format/column-type.js";
import { Cursor, EndOfBytes } from "../format/cursor.js";
import { HybridReader } from "./hybrid.js";
import { locateByteArrays, plainBooleanReader } from "./plain.js";
import { BATCH, sharedEnds, sharedStarts, type ValueReader, Values } from "./values.js";

const indices = new Int32Array(BATCH);
const positions = new Int32Array(BATCH);

/**
 * A column chunk's dictionary. Its readers give each entry only where it is first used: a repeat can neither move a
 * bound nor miss a bloom filter. Entries that no row uses never come out.
 */
export class Dictionary {
  /** For counting NaNs, which needs every use. */
  givesRepeats = false;
  /** Where the entries lie, if their lengths vary. */
  private readonly entries: Values | undefined;
  private readonly batch: Values;
  private readonly width: number;
  private readonly unused: Uint8Array;
  private unusedCount: number;

  constructor(
    page: Uint8Array,
    private readonly size: number,
    type: ColumnType,
  ) {
    const bytes = type.physical === "BOOLEAN" ? plainBooleanReader(page)(Math.min(size, 2)).bytes.slice(0, 2) : page;
    this.width = type.width;
    if (size * (this.width || 4) > bytes.length) throw new EndOfBytes();
    if (this.width === 0) {
      this.entries = new Values(bytes, new Int32Array(size), new Int32Array(size)).first(size);
      locateByteArrays(this.entries, 0);
    }
    this.batch = new Values(bytes, sharedStarts, sharedEnds, positions);
    this.unused = new Uint8Array(size).fill(1);
    this.unusedCount = size;
  }

  /** Lets every entry come out once more, for a page that needs bounds of its own. */
  forgetUses(): void {
    this.unused.fill(1);
    this.unusedCount = this.size;
  }

  reader(page: Uint8Array): ValueReader {
    const cursor = new Cursor(page);
    const width = cursor.byte();
    const runs = new HybridReader(cursor.rest(), width);
    return (count) => {
      runs.read(indices, count);
      return this.lookUp(this.givesRepeats ? this.pickAll(count) : this.pickFirstUses(count));
    };
  }

  /** Gives the last batch again, with its repeats. */
  withRepeats(count: number): Values {
    this.givesRepeats = true;
    return this.lookUp(this.pickAll(count));
  }

  private pickAll(count: number): number {
    this.checkIndices(count);
    for (let i = 0; i < count; i++) positions[i] = i;
    return count;
  }

  private pickFirstUses(count: number): number {
    this.checkIndices(count);
    if (this.unusedCount === 0) return 0;
    const { unused } = this;
    let picked = 0;
    for (let i = 0; i < count; i++) {
      const index = indices[i] as number;
      positions[picked] = i;
      picked += unused[index] as number;
      unused[index] = 0;
    }
    this.unusedCount -= picked;
    return picked;
  }

  private checkIndices(count: number): void {
    const last = this.size - 1;
    let signs = 0;
    for (let i = 0; i < count; i++) signs |= (indices[i] as number) | (last - (indices[i] as number));
    if (signs < 0) throw corrupt("a value points outside the dictionary");
  }

  private lookUp(picked: number): Values {
    const { entries, width } = this;
    for (let i = 0; i < picked; i++) {
      const index = indices[positions[i] as number] as number;
      sharedStarts[i] = entries ? (entries.starts[index] as number) : index * width;
      sharedEnds[i] = entries ? (entries.ends[index] as number) : index * width + width;
    }
    return this.batch.first(picked);
  }
}
