// DuckDB's catalogue does not say which aggregates depend on order, or which macros read the clock. A test holds these
// lists against it, so that a new version cannot bring an unclassified function.

const names = (list: string): ReadonlySet<string> => new Set(list.trim().split(/\s+/));

export const TABLE_FUNCTIONS = names(
  "read_parquet parquet_scan range generate_series unnest repeat json_each json_tree",
);

/** These act, or look at the engine and not at the data. */
export const REFUSED = names(`
  sleep_ms pg_sleep write_log nextval setval currval setseed getenv json_serialize_plan stats vector_type
  format_type get_block_size pg_get_constraintdef pg_get_viewdef`);

/** These describe the application's session, which a rerun does not have. */
export const SESSION = names(`
  current_setting getvariable current_database current_catalog current_schema current_schemas in_search_path
  current_query current_query_id current_connection_id current_transaction_id txid_current`);

export const RANDOM = names("random uuid uuidv4 uuidv7 gen_random_uuid");

/** Some are written without brackets, and then parse as columns. */
export const CLOCKS = names(`
  now today ago current_date current_time current_timestamp localtime localtimestamp current_localtime
  current_localtimestamp get_current_time get_current_timestamp transaction_timestamp pg_conf_load_time
  pg_postmaster_start_time`);

const ORDER_FREE_AGGREGATES = names(`
  count count_star count_if countif min max bool_and bool_or bit_and bit_or bit_xor bitstring_agg histogram
  histogram_exact median mad quantile quantile_cont quantile_disc regr_count decimal_average sum_no_overflow`);

/** Their rounding depends on the order of their input. For `sum` and `avg` that holds only over floats. */
export const FLOAT_AGGREGATES = names(`
  sum avg mean favg fsum kahan_sum sumkahan product entropy corr covar_pop covar_samp kurtosis kurtosis_pop skewness
  sem stddev stddev_pop stddev_samp var_pop var_samp variance regr_avgx regr_avgy regr_intercept regr_r2 regr_slope
  regr_sxx regr_sxy regr_syy`);

/** Which value they return, or in which order, depends on the order of their input. */
export const ORDER_DEPENDENT_AGGREGATES = names(`
  first last any_value arbitrary mode list array_agg string_agg group_concat listagg arg_max arg_max_null
  arg_max_nulls_last arg_min arg_min_null arg_min_nulls_last argmax argmin max_by min_by variant_group_object`);

/** Approximate aggregates, and built-in macros whose aggregates are out of a rewrite's reach. */
export const UNSETTLED_AGGREGATES = names(`
  approx_count_distinct approx_quantile approx_top_k reservoir_quantile lttb combine_aggr geomean geometric_mean wavg
  weighted_avg json_group_array json_group_object json_group_structure variant_group_array`);

/** Window functions that tell tied rows apart. */
export const POSITIONAL_WINDOWS = names("row_number ntile lag lead first_value last_value nth_value first last fill");

export function isAggregate(name: string): boolean {
  return [ORDER_FREE_AGGREGATES, FLOAT_AGGREGATES, ORDER_DEPENDENT_AGGREGATES, UNSETTLED_AGGREGATES].some((group) =>
    group.has(name),
  );
}
