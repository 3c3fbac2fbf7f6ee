import { unescape as percentDecode } from "node:querystring";
import { isRecord } from "../../core/json.js";
import type { FileClaims } from "../auditor/file-claims.js";
import { judgePartition } from "../auditor/judge-partition.js";
import type { Objection } from "../auditor/notebook.js";
import { observeConstant } from "../auditor/observed.js";
import { parseValue } from "../auditor/parse-value.js";
import type { Scalar, ValueType } from "../auditor/scalar.js";
import { hivePartitions } from "../files/hive-partitions.js";
import type { Entry } from "../files/table.js";
import { parseExactJson } from "../tables/exact-json.js";
import { type Column, columnsOf } from "../tables/schema.js";
import type { Add } from "./actions.js";
import type { DeltaSchema } from "./schema.js";
import { addStatistics, memberAt } from "./statistics.js";

export interface DeltaEntry extends Entry {
  format: "delta";
  schema: DeltaSchema;
  add: Add;
}

export function deltaClaims({ add, schema }: DeltaEntry): FileClaims {
  const cardinality = add.deletionVector?.cardinality;
  const claims: FileClaims = {
    rows: [],
    deletedRows: cardinality === undefined ? undefined : { field: "deletionVector.cardinality", value: cardinality },
    ofLiveRows: true,
    statistics: [],
    partitions: [],
    constants: new Map(),
    unchecked: [],
  };
  const columns = columnsOf(schema.fields);
  for (const column of columns.filter(({ field }) => field.isPartition)) addPartition(claims, column, add);
  const context = { columns, prefixLength: schema.prefixLength };
  if (add.stats_parsed) addStatistics(claims, "stats_parsed", add.stats_parsed, context);
  const stats = parseStats(add.stats);
  if (isRecord(stats)) addStatistics(claims, "stats", stats, context);
  else claims.unchecked.push({ column: null, cause: "corrupt", message: "stats is no JSON object" });
  return claims;
}

/** The empty string is null, whatever the type. */
export function partitionOf({ partitionValues }: Add, { fields }: DeltaSchema): Record<string, string | null> {
  const partitioned = fields.filter(({ isPartition }) => isPartition);
  return Object.fromEntries(
    partitioned.map((field) => [field.name, String(memberAt(partitionValues, [field]) ?? "") || null]),
  );
}

function parseStats(text: string | null | undefined): unknown {
  try {
    return parseExactJson(text || "null") ?? {};
  } catch {
    return undefined;
  }
}

function addPartition(claims: FileClaims, column: Column, add: Add): void {
  const type = column.field.type?.meaning;
  const text = String(memberAt(add.partitionValues, column.ancestry) ?? "");
  const value = type && partitionValue(text, type);
  if (!type || value === undefined) {
    const message = `partitionValues: it cannot be read as a value of the column's type, ${column.field.declared}`;
    claims.unchecked.push({ column: column.name, cause: "unsupported", message });
    return;
  }
  claims.constants.set(column.name, value);
  const claim = {
    column: column.name,
    field: "partitionValues",
    text: text || "NULL",
    readings: text ? [text] : [null, ""],
  };
  claims.partitions.push({ column, field: claim.field, judge: (observed) => judgePartition(claim, observed, type) });

  claims.partitions.push({ column, field: "folder name", judge: () => judgeFolder(add.path, column, value, type) });

  // Spark skips files on a checkpoint's typed copy, and fills the column from the text.
  if (!add.partitionValues_parsed) return;
  const copy = partitionValue(String(memberAt(add.partitionValues_parsed, column.ancestry) ?? ""), type);
  if (copy === undefined) return;
  const field = "partitionValues_parsed";
  const judge = (): Objection[] =>
    judgePartition(claim, observeConstant(copy, 1), type).map(({ kind, claimed, actual }) => ({
      kind,
      field,
      message: `${field} differs from partitionValues`,
      claimed: actual,
      actual: claimed,
    }));
  claims.partitions.push({ column, field, judge });
}

/** The protocol gives folders no meaning, but every writer names them truly, so one that disagrees is a bad sign. */
function judgeFolder(uri: string, { field }: Column, value: Scalar | null, type: ValueType): Objection[] {
  const folder = hivePartitions("/", `/${percentDecode(uri)}`).findLast(
    ({ column }) => column === field.storedNames[0],
  );
  try {
    return (folder ? judgePartition(folder, observeConstant(value, 1), type) : []).map(({ row, ...objection }) => ({
      ...objection,
      hazard: "partition_folder",
      message: "the folder names another partition than the log does",
    }));
  } catch {
    // A name that is in doubt is no claim to leave unchecked.
    return [];
  }
}

function partitionValue(text: string, type: ValueType): Scalar | null | undefined {
  return text === "" ? null : parseValue(text, type);
}
