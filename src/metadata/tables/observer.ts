import { converter } from "../auditor/convert-value.js";
import type { FileClaims } from "../auditor/file-claims.js";
import type { Observed, Witness } from "../auditor/observed.js";
import { checkPieceSize } from "../files/read-window.js";
import type { LoggedFile } from "../files/table.js";
import type { ChunkUnderAudit } from "../parquet/audit-chunk.js";
import { scalarOf } from "../parquet/decoding/scalar-of.js";
import type { Leaf } from "../parquet/format/schema.js";
import { filterOf } from "../parquet/page-scanner.js";
import { scanChunk } from "../parquet/scan-chunk.js";
import { scanLiveRows } from "../parquet/scan-live-rows.js";
import { claimsOf } from "./claims.js";
import { deletedRows } from "./deleted-rows.js";
import { ancestryOf, type Field, requireMatchable } from "./schema.js";

/** A column chunk as the table sees it: in the table's type, with rows counted from the start of the file. */
export interface Sighting {
  column: string;
  rowGroup: number;
  observed: Observed;
  /** For each of the file's partition rules, the first value that it does not admit. */
  strays: (Witness | undefined)[];
}

/** Gathers, while a file's own metadata is audited, what its table's claims are to be held against. */
export class TableObserver {
  /** The file's leaves under the table's names. Undefined for those that it has dropped. */
  readonly leaves: (Leaf | undefined)[];
  /** The table's columns that the file has, each with the first of its leaves. */
  readonly columns = new Map<string, Leaf>();
  private readonly columnAt = new Map<Leaf, { column: string; field: Field }>();
  private readonly claims: FileClaims;
  private deleted?: Promise<Uint8Array>;

  constructor(
    private readonly file: LoggedFile,
    stored: Leaf[],
  ) {
    requireMatchable(stored, file.entry.schema);
    this.claims = claimsOf(file.entry);
    this.leaves = stored.map((leaf) => {
      const ancestry = ancestryOf(leaf, file.entry.schema);
      const field = ancestry?.at(-1);
      if (!ancestry || !field) return undefined;
      const names = ancestry.map(({ name }) => name);
      const path = [...names, ...leaf.path.slice(names.length)];
      const renamed = { ...leaf, path, name: path.join(".") };
      const column = names.join(".");
      if (!this.columns.has(column)) {
        this.columns.set(column, renamed);
        this.columnAt.set(renamed, { column, field });
      }
      return renamed;
    });
  }

  async sight(
    subject: ChunkUnderAudit,
    all: Observed,
    rowGroup: number,
    firstRow: number,
  ): Promise<Sighting | undefined> {
    const { window, chunk, leaf } = subject;
    const { column, field } = this.columnAt.get(leaf) ?? {};
    if (column === undefined || !field) return undefined;
    const convert = field.type && converter(leaf.type.meaning, field.type.meaning);
    const place = (witness: Witness | undefined): Witness | undefined =>
      witness && convert && { value: convert(witness.value), row: firstRow + witness.row };

    const strays: Sighting["strays"] = [];
    for (const [index, { admits, column: ruled }] of this.claims.partitions.entries()) {
      if (!admits || !convert || ruled.name !== column) continue;
      const filter = filterOf((view, start, end) => admits(convert(scalarOf(leaf.type.layout, view, start, end))));
      strays[index] = place((await scanChunk(window, chunk, leaf, filter)).denied);
    }

    const deleted = (await this.deletedFlags()).subarray(firstRow, firstRow + all.rows);
    const seen = deleted.includes(1) ? await scanLiveRows(window, chunk, leaf, deleted) : all;
    const [nullRow, nanRow] = [seen.nullRow, seen.nanRow].map((row) => (row === undefined ? row : firstRow + row));
    // The first null entry of a list may be one of its elements.
    const isList = leaf.maxRepetition > 0;
    const byRow = { values: seen.rows, nulls: seen.nullRows, nullElements: seen.nullRows, emptyLists: 0 };
    const placed = { min: place(seen.min), max: place(seen.max), nullRow: isList ? undefined : nullRow, nanRow };
    return { column, rowGroup, observed: { ...seen, ...byRow, ...placed }, strays };
  }

  private deletedFlags(): Promise<Uint8Array> {
    this.deleted ??= (this.claims.ofLiveRows ? deletedRows(this.file) : Promise.resolve([])).then(flagsOf);
    return this.deleted;
  }
}

function flagsOf(rows: number[]): Uint8Array {
  const length = (rows.at(-1) ?? -1) + 1;
  checkPieceSize(length);
  const flags = new Uint8Array(length);
  for (const row of rows) flags[row] = 1;
  return flags;
}
