import type { Count, FileClaims } from "../auditor/file-claims.js";
import { judgeMembership } from "../auditor/judge-partition.js";
import { parseValue } from "../auditor/parse-value.js";
import { compare, type Scalar } from "../auditor/scalar.js";
import { obstacleOf, Unreadable } from "../auditor/unreadable.js";
import type { Entry } from "../files/table.js";
import { type Column, columnsOf } from "../tables/schema.js";
import type { Metrics } from "./manifests.js";
import type { SpecField } from "./metadata.js";
import { bindSpec, type PartitionField, partitionText } from "./partitions.js";
import { boundsOf, tupleValue } from "./values.js";

export interface IcebergEntry extends Entry {
  format: "iceberg";
  metrics: Metrics;
  spec: SpecField[];
  tuple: unknown[];
}

/** A manifest speaks of every row in a file, deleted or not. */
export function icebergClaims({ schema, metrics, spec, tuple }: IcebergEntry): FileClaims {
  const claims: FileClaims = {
    rows: [{ field: "record_count", value: metrics.rows }],
    ofLiveRows: false,
    statistics: [],
    partitions: [],
    constants: new Map(),
    unchecked: [],
  };
  // A filter cannot name what is inside a list or a map, so nothing is skipped on their metrics.
  for (const column of columnsOf(schema.fields).filter(({ field }) => field.kind === "value")) {
    try {
      addMetrics(claims, column, metrics);
    } catch (error) {
      claims.unchecked.push({ column: column.name, ...obstacleOf(error) });
    }
  }
  for (const field of bindSpec(spec, schema).fields)
    addPartition(claims, field, tupleValue(tuple[field.index], field.transform.result));
  return claims;
}

function addMetrics(claims: FileClaims, column: Column, metrics: Metrics): void {
  const { id = -1, type, declared, initial } = column.field;
  const countOf = (field: string, counts: Map<number, number>): Count | undefined => {
    const value = counts.get(id) ?? -1;
    return value < 0 ? undefined : { field, value };
  };
  const counts = {
    values: countOf("value_counts", metrics.values),
    nulls: countOf("null_value_counts", metrics.nulls),
    nans: countOf("nan_value_counts", metrics.nans),
  };
  const [lower, upper] = [metrics.lower.get(id), metrics.upper.get(id)];
  if (type && initial !== undefined) claims.constants.set(column.name, parseValue(initial, type.meaning) ?? null);
  if (![lower, upper, ...Object.values(counts)].some(Boolean)) return;
  if (!type) throw new Unreadable("unsupported", `the metrics of a column of type ${declared} are not supported`);
  claims.statistics.push({
    column,
    ...counts,
    ...boundsOf(["lower_bounds", lower], ["upper_bounds", upper], type.meaning),
  });
}

function addPartition(claims: FileClaims, partition: PartitionField, value: Scalar | null): void {
  const { name, declared, column, transform } = partition;
  if (declared === "identity") claims.constants.set(column.name, value);
  const admits = (stored: Scalar): boolean => {
    if (value === null || Number.isNaN(value) || Number.isNaN(stored)) return Object.is(value, stored);
    return compare(transform.apply(stored), value) === 0;
  };
  const claim = { field: `partition.${name}`, text: partitionText(value, partition), admits };
  claims.partitions.push({
    column,
    field: claim.field,
    admits: transform.keepsOrder ? undefined : admits,
    judge: (observed, stray) => judgeMembership(claim, observed, stray, column.field.type?.meaning ?? transform.result),
  });
}
