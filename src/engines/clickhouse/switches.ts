import type { Incident, Mitigation } from "../../core/incident.js";

export type Settings = Record<string, string>;

/** The ways in which ClickHouse skips data, each with the settings that allow it. All are 0 in the reference. */
export const MECHANISMS = {
  "skip index": [
    "use_skip_indexes",
    "query_plan_direct_read_from_text_index",
    "query_plan_optimize_count_from_text_index",
  ],
  "primary key": [
    "use_primary_key",
    "optimize_read_in_order",
    "optimize_aggregation_in_order",
    "optimize_distinct_in_order",
    "optimize_limit_by_in_order",
    "optimize_read_in_window_order",
    "query_plan_reuse_storage_ordering_for_window_functions",
    "query_plan_join_shard_by_pk_ranges",
    "use_top_k_dynamic_filtering",
    "query_plan_optimize_lazy_final",
    "split_parts_ranges_into_intersecting_and_non_intersecting_final",
    "split_intersecting_parts_ranges_into_layers_final",
  ],
  "partition key": [
    "use_partition_pruning",
    "use_partition_minmax_for_primary_key_pruning",
    "optimize_skip_unused_shards",
    "do_not_merge_across_partitions_select_final",
    "enable_automatic_decision_for_merging_across_partitions_for_final",
    ...["aggregate", "limit_by", "distinct", "window", "creating_set"].map(
      (step) => `allow_${step}_partitions_independently`,
    ),
  ],
  projections: ["optimize_use_projections", "optimize_use_implicit_projections", "optimize_use_projection_filtering"],
  statistics: [
    "use_statistics_for_part_pruning",
    "optimize_trivial_count_query",
    "optimize_trivial_count_with_sparsity_filter",
    "optimize_using_constraints",
  ],
  "file metadata": [
    "input_format_parquet_filter_push_down",
    "input_format_parquet_bloom_filter_push_down",
    "input_format_parquet_page_filter_push_down",
    "input_format_parquet_dictionary_filter_push_down",
    "input_format_parquet_spatial_filter_push_down",
    "input_format_orc_filter_push_down",
    "use_parquet_metadata_cache",
    "optimize_count_from_files",
    "use_cache_for_count_from_files",
    "use_iceberg_partition_pruning",
    "use_paimon_partition_pruning",
    "delta_lake_enable_engine_predicate",
  ],
  "condition cache": ["use_query_condition_cache"],
};

export type Mechanism = keyof typeof MECHANISMS;

export const SWITCHES = Object.values(MECHANISMS).flat();

/** The main switch of each mechanism, as it is by default. */
export const PRUNING_ON: Settings = Object.fromEntries(Object.values(MECHANISMS).map(([name]) => [name, "1"]));

/** Other names that the server takes for a switch. */
export const ALIASES = new Map([
  ["use_partition_key", "use_partition_pruning"],
  ["allow_experimental_projection_optimization", "optimize_use_projections"],
]);

/** Settings that say how a mechanism skips once its switch is on. They go by family, since each version adds some. */
const STEERING = [
  /^(use_skip_indexes_|ignore_data_skipping_indices$|secondary_indices_|(use_|query_plan_)?text_index_)/,
  /^(use_index_for_|analyze_index_|merge_tree_coarse_index_)|^(use|enable)_\w+_index_analysis$/,
  /^(read_in_order_|query_plan_(read|aggregation)_in_order|optimize_aggregation_in_order_)|_top_k(_|$)|_for_lazy_final$/,
  /^(defer_partition_pruning_|(allow_nondeterministic_)?optimize_skip_unused_shards)|_partitions_(independently$|for_independent_)/,
  /^preferred_optimize_projection_name$|_to_use_projection_index$|_for_projection_match$/,
  /^(use_statistics|query_condition_cache_|optimize_(append_index|substitute_columns|trivial_approximate_count_query)$)/,
];

/** These change a query's meaning, so both sides get them. */
export const ANSWER_SETTINGS = new Set([
  "session_timezone",
  "final",
  "join_use_nulls",
  "group_by_use_nulls",
  "transform_null_in",
  "cast_keep_nullable",
  "union_default_mode",
  "aggregate_functions_null_for_empty",
  "prefer_column_name_to_alias",
  "date_time_input_format",
  "apply_prewhere_after_final",
  "apply_row_policy_after_final",
]);

/** Whether a rerun takes this setting from the application and from the query's own SETTINGS. It drops the rest. */
export function isRestored(name: string): boolean {
  return (
    ANSWER_SETTINGS.has(name) ||
    SWITCHES.includes(name) ||
    ALIASES.has(name) ||
    STEERING.some((family) => family.test(name))
  );
}

/** A SET fails as a whole on a name that the server lacks. */
const SINCE_26_8 = /_count_from_text_index|_(dictionary|spatial)_filter_|_(distinct|window|creating_set)_partitions_/;

export function mitigate({ findings }: Pick<Incident, "findings">): Mitigation {
  const atFault = findings.flatMap(({ field }) => MECHANISMS[field as Mechanism] ?? []);
  // A wrong run leaves its skips in the condition cache.
  const off = [...new Set(atFault.length > 0 ? [...atFault, ...MECHANISMS["condition cache"]] : SWITCHES)];
  const assignments = off.map((name) => `${name} = 0`);
  const newer = assignments.filter((assignment) => SINCE_26_8.test(assignment));
  return {
    setting: `SET ${assignments.filter((assignment) => !newer.includes(assignment)).join(", ")};`,
    advice: [
      "Put it in the application's settings profile, less any name that your version lacks.",
      ...(newer.length > 0 ? [`From 26.8, add ${newer.join(", ")}.`] : []),
      "After the repair, run SYSTEM DROP QUERY CONDITION CACHE.",
    ].join(" "),
  };
}
