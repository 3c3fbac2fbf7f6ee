import type { Unchecked } from "../../core/finding.js";
import type { Column } from "../tables/schema.js";
import type { Bounds } from "./judge-bounds.js";
import type { Objection } from "./notebook.js";
import type { Observed } from "./observed.js";
import type { Scalar } from "./scalar.js";

/** What a table's log says of one data file, in terms that no format owns. */
export interface FileClaims {
  /** Deleted rows included. */
  rows: Count[];
  deletedRows?: Count;
  /** Whether the claims on columns leave deleted rows out. */
  ofLiveRows: boolean;
  statistics: ColumnClaims[];
  partitions: PartitionRule[];
  /** What each row holds in a column that the file lacks, by the column's name. Null unless it is here. */
  constants: Map<string, Scalar | null>;
  /** Claims that could not be understood. */
  unchecked: Omit<Unchecked, "file" | "row_group">[];
}

export interface Count {
  field: string;
  value: number;
}

export interface ColumnClaims extends Bounds {
  column: Column;
  nulls?: Count;
  /** Set when the null count says something only if it is 0, or else this number of rows. */
  allNullAt?: number;
  nans?: Count;
  values?: Count;
}

/** Says which values a column may have in the file. */
export interface PartitionRule {
  column: Column;
  field: string;
  /** Set when the extremes cannot tell, as with a hash. The first value to fail it is the `stray`. */
  admits?: (value: Scalar) => boolean;
  judge(observed: Observed, stray: Observed["min"]): Objection[];
}
