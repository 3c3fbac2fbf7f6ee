import { UsageError } from "../../core/errors.js";
import type { GroupPlace, LayoutReport } from "../../core/layout.js";
import { remember } from "../../core/remember.js";
import type { ValueType } from "../auditor/scalar.js";
import { obstacleOf } from "../auditor/unreadable.js";
import { withFile } from "../files/byte-source.js";
import { hivePartitions } from "../files/hive-partitions.js";
import { reportName } from "../files/location.js";
import { ReadWindow } from "../files/read-window.js";
import type { DataFile, LayoutChange, TableListing } from "../files/table.js";
import { layoutChanges, listTable } from "../files/table-files.js";
import { type Chunk, type Footer, readFooter } from "../parquet/format/footer.js";
import type { Leaf } from "../parquet/format/schema.js";
import { ancestryOf } from "../tables/schema.js";
import { type Range, rangeOf } from "./range.js";

/** Enough to hide an object store's latency. */
const READ_AT_ONCE = 32;

export interface LaidOutFile extends DataFile {
  partition: Record<string, string | null>;
  /** Its row groups are this one of the table's and those that follow. */
  firstGroup: number;
}

export interface Group extends GroupPlace {
  fileIndex: number;
  firstRow: number;
  rows: number;
  bytes: number;
}

/** One leaf in one type. A column whose type differs between files is several, since their bounds do not compare. */
export interface Column {
  name: string;
  path: string[];
  type: ValueType;
  typeName: string;
  bytes: number;
  /** By row group, with a hole where the file lacks the column. */
  ranges: (Range | "all_null" | "unknown" | undefined)[];
  pageIndexes: number;
  bloomFilters: number;
  /** Whether the schema of every file that has it rules out NULL, and whether any gives it a field id. */
  isRequired: boolean;
  hasFieldId: boolean;
}

/** What a table's footers say of its layout. */
export class Footers {
  readonly files: LaidOutFile[] = [];
  readonly groups: Group[] = [];
  readonly unreadable: LayoutReport["unreadable"] = [];
  readonly bytesByCodec = new Map<number, number>();
  /** Of the files' key-value metadata. */
  readonly keys = new Set<string>();
  private readonly columnsByKey = new Map<string, Column>();

  private constructor(
    readonly table: TableListing,
    readonly changes: LayoutChange[],
  ) {}

  /** Throws a UsageError when the path leads to no file. */
  static async read(path: string): Promise<Footers> {
    const table = await listTable(path);
    if (table.files.length === 0) {
      throw new UsageError(`There are no data files at ${path}. Give a Parquet file, a folder or a quoted glob.`);
    }
    const footers = new Footers(table, await layoutChanges(path, table).catch(() => []));
    const read = (file: DataFile): Promise<Footer> => withFile(file, (source) => readFooter(new ReadWindow(source)));
    for (let start = 0; start < table.files.length; start += READ_AT_ONCE) {
      const files = table.files.slice(start, start + READ_AT_ONCE);
      const results = await Promise.allSettled(files.map(read));
      for (const [index, result] of results.entries()) footers.add(files[index] as DataFile, result);
    }
    return footers;
  }

  get columns(): Column[] {
    return [...this.columnsByKey.values()];
  }

  get rows(): number {
    return this.groups.reduce((total, { rows }) => total + rows, 0);
  }

  get partitionColumns(): string[] {
    return [...new Set(this.files.flatMap(({ partition }) => Object.keys(partition)))];
  }

  /** Those that some row group lacks, or has in another type. */
  get patchyColumns(): string[] {
    const patchy = this.columns.filter(({ ranges }) => ranges.filter(Boolean).length < this.groups.length);
    return [...new Set(patchy.map(({ name }) => name))];
  }

  /** SQL names ignore case. */
  columnsNamed(name: string): Column[] {
    return this.columns.filter((column) => column.name.toLowerCase() === name.toLowerCase());
  }

  private add(file: DataFile, result: PromiseSettledResult<Footer>): void {
    const { root } = this.table;
    const name = reportName(root, file.path);
    if (result.status === "rejected") {
      this.unreadable.push({ file: name, message: obstacleOf(result.reason).message });
      return;
    }
    const { leaves, rowGroups, keys } = result.value;
    for (const key of keys) this.keys.add(key);
    const fileIndex = this.files.length;
    const partition =
      file.partition ?? Object.fromEntries(hivePartitions(root, file.path).map(({ column, text }) => [column, text]));
    this.files.push({ ...file, partition, firstGroup: this.groups.length });
    const columns = leaves.map((leaf) => this.columnOf(leaf));
    let firstRow = 0;
    for (const [row_group, { rows, chunks }] of rowGroups.entries()) {
      const group = { file: name, row_group, fileIndex, firstRow, rows, bytes: 0 };
      for (const [index, chunk] of chunks.entries()) {
        this.addChunk(columns[index] as Column, leaves[index] as Leaf, chunk);
        group.bytes += chunk.pages.length;
      }
      this.groups.push(group);
      firstRow += rows;
    }
  }

  private addChunk(column: Column, leaf: Leaf, chunk: Chunk): void {
    column.bytes += chunk.pages.length;
    column.ranges[this.groups.length] = rangeOf(chunk, leaf.type);
    column.isRequired &&= leaf.isRequired;
    column.hasFieldId ||= leaf.ids.at(-1) !== undefined;
    if (chunk.columnIndex) column.pageIndexes++;
    if (chunk.bloomFilterOffset) column.bloomFilters++;
    this.bytesByCodec.set(chunk.codec, (this.bytesByCodec.get(chunk.codec) ?? 0) + chunk.pages.length);
  }

  /** A table with a log may have renamed a column since the file was written, or dropped it. */
  private columnOf(leaf: Leaf): Column {
    const { schema } = this.table;
    const fields = (schema && ancestryOf(leaf, schema))?.map(({ name }) => name);
    const path = fields ? [...fields, ...leaf.path.slice(fields.length)] : leaf.path;
    const name = path.join(".") + (schema && !fields ? " (dropped)" : "");
    const type = leaf.type.meaning;
    const typeName = nameOf(type);
    return remember(this.columnsByKey, `${typeName} ${name}`, () => {
      const counts = { bytes: 0, pageIndexes: 0, bloomFilters: 0 };
      return { name, path, type, typeName, ranges: [], ...counts, isRequired: true, hasFieldId: false };
    });
  }
}

function nameOf(type: ValueType): string {
  if (type.name === "float") return `float${type.bits}`;
  if (type.name === "decimal") return `decimal(scale ${type.scale})`;
  return "fractionDigits" in type ? `${type.name}${type.utc ? "tz" : ""}(${type.fractionDigits})` : type.name;
}
