import { SYSTEM } from "../../engines/duckdb/catalogue.js";
import { ANSWER_SETTINGS } from "../../engines/duckdb/context.js";
import { type OwnStatements, setting } from "./own-statements.js";

const SETTINGS = [
  ...ANSWER_SETTINGS,
  "search_path",
  "file_search_path",
  "cache_local_files",
  "parquet_metadata_cache",
  "lock_configuration",
  "enable_external_access",
  "enable_profiling",
] as const;

const SEPARATOR = "\u001f";

// One string, since each column of a result costs as much as a setting does.
const SETTINGS_SQL = `SELECT ${SYSTEM}.concat_ws('${SEPARATOR}', ${SETTINGS.map(setting).join(", ")})`;

// A replaced view gets a new oid, whichever connection replaced it.
const VIEWS_SQL = `
  SELECT ${SYSTEM}.sum(digest) FROM (
    SELECT ${SYSTEM}.hash(view_oid, view_name) AS digest FROM ${SYSTEM}.duckdb_views() WHERE NOT internal
    UNION ALL SELECT ${SYSTEM}.hash(name, value, type) FROM ${SYSTEM}.duckdb_variables())`;

export type Settings = Partial<Record<(typeof SETTINGS)[number], string>>;

export async function readSettings(statements: OwnStatements): Promise<Settings> {
  // concat_ws leaves out a NULL, and only the last setting can be one.
  const values = (await statements.valueOf(SETTINGS_SQL)).split(SEPARATOR);
  return Object.fromEntries(values.map((value, index) => [SETTINGS[index], value]));
}

/** Changes when a view or a variable does. */
export function readViewsKey(statements: OwnStatements): Promise<string> {
  return statements.valueOf(VIEWS_SQL);
}
