import type { ColumnType } from "../format/column-type.js";
import { Cursor, EndOfBytes } from "../format/cursor.js";
import { extremesOf } from "./extremes.js";
import { HybridReader } from "./hybrid.js";
import { locateByteArrays, plainBooleanReader } from "./plain.js";
import { BATCH, fixedWidthValues, type ValueReader, Values } from "./values.js";

const indices = new Int32Array(BATCH);
const positions = new Int32Array(BATCH);
const pickedStarts = new Int32Array(BATCH);
const pickedEnds = new Int32Array(BATCH);

/**
 * A column chunk's dictionary. Its readers may leave out an entry after its first use, since a repeat can neither move
 * a bound nor miss a bloom filter. An entry that no row uses never comes out. NaNs are counted, so a dictionary that
 * has one gives every value.
 */
export class Dictionary {
  private readonly entries: Values;
  private readonly batch: Values;
  private readonly hasNan: boolean;
  /** When only the extremes matter: those of the two entries that no row has used so far. */
  private sought: number[] | undefined;
  private unused: Uint8Array | undefined;
  private unusedCount: number;
  /** In a page shorter than the dictionary, leaving out repeats costs more than it saves. */
  private repeatsAreRare = false;
  private indicesRead = 0;
  private readonly width: number;

  constructor(
    readonly page: Uint8Array,
    size: number,
    { physical, width, layout }: ColumnType,
    onlyExtremes: boolean,
  ) {
    const bytes = physical === "BOOLEAN" ? plainBooleanReader(page)(Math.min(size, 2)).bytes.slice(0, 2) : page;
    if (size * (width || 4) > bytes.length) throw new EndOfBytes();
    if (width > 0) {
      this.entries = fixedWidthValues(bytes, width, size);
    } else {
      this.entries = new Values(bytes, new Int32Array(size), new Int32Array(size)).first(size);
      locateByteArrays(this.entries, 0);
    }
    this.width = width;
    this.unusedCount = size;
    this.batch = new Values(bytes, pickedStarts, pickedEnds, positions);
    const extremes =
      size > 0 && (onlyExtremes || layout.startsWith("float")) ? extremesOf(this.entries, layout) : undefined;
    this.hasNan = extremes !== undefined && extremes.nans > 0;
    if (extremes && onlyExtremes && !this.hasNan) this.sought = [extremes.min, extremes.max];
  }

  get isStillSeeking(): boolean {
    return this.sought !== undefined && this.sought.length > 0;
  }

  /** Lets every entry come out once more, for a page that needs bounds of its own. */
  forgetUses(pageValues: number): void {
    this.repeatsAreRare = pageValues < this.entries.count;
    if (!this.repeatsAreRare) this.unused?.fill(1);
    this.unusedCount = this.entries.count;
  }

  giveRepeats(): void {
    this.forgetUses(-1);
  }

  reader(page: Uint8Array): ValueReader {
    const cursor = new Cursor(page);
    const width = cursor.byte();
    const runs = new HybridReader(cursor.rest(), width, this.entries.count - 1);
    return (count) => {
      const matters = this.mayMatter(count);
      runs.read(matters ? indices : undefined, count);
      this.indicesRead += count;
      const picked = matters ? this.pick(count) : 0;
      if (this.width > 0) lookUpFixedWidth(this.width, picked);
      else lookUp(this.entries, picked);
      return this.batch.first(picked);
    };
  }

  /** Whether the next indices are worth unpacking. */
  private mayMatter(count: number): boolean {
    // An empty dictionary makes every index a fault, which unpacking finds.
    if (!this.sought) return this.unusedCount > 0 || this.entries.count === 0;
    // Writers number entries as they meet them, so entry n is not among the first n indices. Where they do not, an
    // extreme may stay sought, and the chunk is read again in full.
    return this.sought.some((entry) => entry < this.indicesRead + count);
  }

  /** Fills `positions` with the places in the batch that matter, and returns how many there are. */
  private pick(count: number): number {
    if (this.hasNan || this.repeatsAreRare) return pickAll(count);
    if (!this.sought) {
      this.unused ??= new Uint8Array(this.entries.count).fill(1);
      const picked = pickFirstUses(this.unused, count);
      this.unusedCount -= picked;
      return picked;
    }
    const batch = indices.subarray(0, count);
    const found = this.sought.map((entry) => batch.indexOf(entry)).filter((position) => position >= 0);
    this.sought = this.sought.filter((entry) => !found.some((position) => batch[position] === entry));
    positions.set(found);
    return found.length;
  }
}

function pickAll(count: number): number {
  for (let i = 0; i < count; i++) positions[i] = i;
  return count;
}

function pickFirstUses(unused: Uint8Array, count: number): number {
  let picked = 0;
  for (let i = 0; i < count; i++) {
    const index = indices[i] as number;
    // First uses fall at random, so a branch would be mispredicted.
    positions[picked] = i;
    picked += unused[index] as number;
    unused[index] = 0;
  }
  return picked;
}

function lookUp({ starts, ends }: Values, picked: number): void {
  for (let i = 0; i < picked; i++) {
    const index = indices[positions[i] as number] as number;
    pickedStarts[i] = starts[index] as number;
    pickedEnds[i] = ends[index] as number;
  }
}

/** Multiplying is cheaper than a cache miss in the table of offsets. */
function lookUpFixedWidth(width: number, picked: number): void {
  for (let i = 0; i < picked; i++) {
    const start = Math.imul(indices[positions[i] as number] as number, width);
    pickedStarts[i] = start;
    pickedEnds[i] = start + width;
  }
}
