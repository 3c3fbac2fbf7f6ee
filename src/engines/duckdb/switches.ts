import type { Incident, Mitigation } from "../../core/incident.js";
import type { Side } from "../engine.js";

/**
 * `filter_pushdown` alone is not enough: statistics also answer `max()`, narrow sort keys and size hash tables, and
 * joins and top-n push filters of their own. Turning the whole optimiser off would make comma joins cross products.
 */
export const DISABLED_OPTIMIZERS: Record<Side, string> = {
  pruned: "",
  reference: [
    "filter_pushdown",
    "cte_filter_pusher",
    "statistics_propagation",
    "compressed_materialization",
    "join_filter_pushdown",
    "top_n",
    "top_n_window_elimination",
    "row_group_pruner",
    "late_materialization",
    "partitioned_execution",
    // Not pruning: it makes a long IN list a join, under which comma joins stay cross products without pushdown.
    "in_clause",
  ].join(","),
};

const PRUNING_OFF = `SET disabled_optimizers = '${DISABLED_OPTIMIZERS.reference.replaceAll(",", ", ")}';`;
const SLOWER = "Run it in each application, where it holds for the whole instance. Queries then read every row group.";

export function mitigate({ cause, findings }: Pick<Incident, "cause" | "findings">): Mitigation {
  if (cause === "unreproduced") {
    const setting = "SET parquet_metadata_cache = false; SET enable_external_file_cache = false;";
    return { setting, advice: "Restart the application with this, so that it keeps no old footers or pages." };
  }
  const kinds = new Set(cause === "metadata" ? findings.map(({ kind }) => kind) : []);
  const limits = [
    kinds.has("partition") && "It does not mend a false partition value: read with hive_partitioning = false too.",
    kinds.has("null_count") && "DuckDB still takes a chunk for all NULL if its null count says so.",
    kinds.has("row_count") && "DuckDB still believes row counts.",
    kinds.has("page_index") && "DuckDB reads no page index. Turn it off in the table's other readers.",
  ];
  return { setting: PRUNING_OFF, advice: [SLOWER, ...limits.filter(Boolean)].join(" ") };
}
