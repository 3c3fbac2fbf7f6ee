import type { Observed } from "../../auditor/observed.js";
import { Unreadable } from "../../auditor/unreadable.js";
import type { Cursor } from "../format/cursor.js";
import { Encoding } from "../format/page-header.js";
import type { Leaf } from "../format/schema.js";
import { HybridReader } from "./hybrid.js";
import { BATCH } from "./values.js";

export interface LevelReader {
  read(target: Int32Array, count: number): void;
  skipRunOf(level: number, count: number): boolean;
}

const widthOf = (maxLevel: number): number => 32 - Math.clz32(maxLevel);

/** Undefined where every level is 0, and none is stored. */
export function levelsV2(bytes: Uint8Array, maxLevel: number): LevelReader | undefined {
  return maxLevel === 0 ? undefined : new HybridReader(bytes, widthOf(maxLevel), maxLevel);
}

export function levelsV1(page: Cursor, encoding: number, maxLevel: number, count: number): LevelReader | undefined {
  if (maxLevel === 0) return undefined;
  if (encoding === Encoding.rle) return levelsV2(page.take(page.littleEndian(4)), maxLevel);
  if (encoding !== Encoding.bitPacked) throw new Unreadable("unsupported", `level encoding ${encoding} is unknown`);
  const width = widthOf(maxLevel);
  return bigEndianLevels(page.take(Math.ceil((count * width) / 8)), width);
}

function bigEndianLevels(bytes: Uint8Array, width: number): LevelReader {
  let bit = 0;
  return {
    skipRunOf: () => false,
    read(target, count) {
      for (let i = 0; i < count; i++, bit += width) {
        const pair = ((bytes[bit >>> 3] as number) << 8) | (bytes[(bit >>> 3) + 1] ?? 0);
        target[i] = (pair >> (16 - width - (bit & 7))) & ((1 << width) - 1);
      }
    },
  };
}

const repetitions = new Int32Array(BATCH);
const definitions = new Int32Array(BATCH);
const rowOfValue = new Int32Array(BATCH);

/** Turns the levels of one page into counts of rows and nulls, and tells which row a value belongs to. */
export class PageLevels {
  /** Whether the page starts in the middle of a row. */
  continuesRow = false;
  private batchRow = 0;
  private isDense = true;

  constructor(
    private readonly leaf: Leaf,
    private readonly repetition: LevelReader | undefined,
    private readonly definition: LevelReader | undefined,
    private readonly firstRow: number,
  ) {}

  /** Adds the next `count` entries to the page's counts. Returns how many of them have a value. */
  read(count: number, page: Observed): number {
    const { maxDefinition, elementDefinition, rowDefinition } = this.leaf;
    const allDefined = this.definition?.skipRunOf(maxDefinition, count) ?? true;
    const isFirstBatch = page.values === 0;
    this.batchRow = this.firstRow + page.rows;
    this.isDense = allDefined && !this.repetition;
    page.values += count;
    if (this.isDense) {
      page.rows += count;
      return count;
    }

    if (allDefined) definitions.fill(maxDefinition, 0, count);
    else this.definition?.read(definitions, count);
    this.repetition?.read(repetitions, count);
    if (isFirstBatch && this.repetition) this.continuesRow = repetitions[0] !== 0;

    const { rows, defined } = this.repetition
      ? placeInLists(count, maxDefinition)
      : { rows: count, defined: place(count, maxDefinition) };
    page.rows += rows;
    if (defined === count) return count;
    const nulls = count - defined;
    const outsideList = elementDefinition === 0 ? 0 : countBelow(count, elementDefinition);
    page.nulls += nulls;
    page.nullElements += nulls - outsideList;
    page.nullRows += elementDefinition === 0 ? nulls : outsideList && countBelow(count, rowDefinition);
    if (outsideList > 0) page.emptyLists += outsideList - countBelow(count, elementDefinition - 1);
    page.nullRow ??= this.batchRow + this.rowOfFirstNull();
    return defined;
  }

  /** The rows of the last batch, of `count` entries, in which the column itself is null. */
  nullRows(count: number): number[] {
    const rows: number[] = [];
    for (let i = 0, row = this.batchRow - 1; i < count && !this.isDense; i++) {
      if (this.startsRow(i)) row++;
      if ((definitions[i] as number) < this.leaf.rowDefinition) rows.push(row);
    }
    return rows;
  }

  /** The row, within the row group, of the value at `position` in the last batch. */
  rowOf(position: number): number {
    return this.batchRow + (this.isDense ? position : (rowOfValue[position] as number));
  }

  private rowOfFirstNull(): number {
    for (let i = 0, row = -1; ; i++) {
      if (this.startsRow(i)) row++;
      if ((definitions[i] as number) < this.leaf.maxDefinition) return row;
    }
  }

  private startsRow(entry: number): boolean {
    return !this.repetition || repetitions[entry] === 0;
  }
}

// Nulls and list ends fall at random, so these loops count with sign bits instead of branches.

/** Notes each value's row, and gives the number of values. */
function place(count: number, maxDefinition: number): number {
  let defined = 0;
  for (let i = 0; i < count; i++) {
    rowOfValue[defined] = i;
    defined = (defined + ((maxDefinition - 1 - (definitions[i] as number)) >>> 31)) | 0;
  }
  return defined;
}

function placeInLists(count: number, maxDefinition: number): { rows: number; defined: number } {
  let row = -1;
  let defined = 0;
  for (let i = 0; i < count; i++) {
    row += ((repetitions[i] as number) - 1) >>> 31;
    rowOfValue[defined] = row;
    defined += (maxDefinition - 1 - (definitions[i] as number)) >>> 31;
  }
  return { rows: row + 1, defined };
}

function countBelow(count: number, level: number): number {
  let below = 0;
  for (let i = 0; i < count; i++) below += ((definitions[i] as number) - level) >>> 31;
  return below;
}
