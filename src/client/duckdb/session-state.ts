import type { DuckDBConnection, DuckDBPreparedStatement } from "@duckdb/node-api";
import { ANSWER_SETTINGS } from "../../engines/duckdb/context.js";

const SETTINGS = [
  ...ANSWER_SETTINGS,
  "search_path",
  "file_search_path",
  "cache_local_files",
  "parquet_metadata_cache",
  "enable_profiling",
] as const;

const SEPARATOR = "\u001f";

// One string, since each column of a result costs as much as a setting does.
const SETTINGS_SQL = `SELECT concat_ws('${SEPARATOR}', ${SETTINGS.map((name) => `current_setting('${name}')`).join(", ")})`;

// A replaced view gets a new oid, whichever connection replaced it.
const VIEWS_SQL = `
  SELECT sum(digest) FROM (
    SELECT hash(view_oid, view_name) AS digest FROM duckdb_views() WHERE NOT internal
    UNION ALL SELECT hash(name, value, type) FROM duckdb_variables())`;

export type Settings = Partial<Record<(typeof SETTINGS)[number], string>>;

/** What any connection may change at any time, and what is cheap enough to read often. */
export interface SessionState {
  settings: Settings;
  /** Changes when a setting that can affect an answer does. */
  settingsKey: string;
  /** Changes when what a name stands for may have, macros aside. */
  namesKey: string;
}

export class SessionStateReader {
  private readonly statements = new Map<string, DuckDBPreparedStatement>();

  constructor(private readonly connection: DuckDBConnection) {}

  async read(): Promise<SessionState> {
    // concat_ws leaves out a NULL, and only the last setting can be one.
    const values = (await this.valueOf(SETTINGS_SQL)).split(SEPARATOR);
    const settings: Settings = Object.fromEntries(values.map((value, index) => [SETTINGS[index], value]));
    const settingsKey = values.slice(0, ANSWER_SETTINGS.length).join();
    return { settings, settingsKey, namesKey: `${await this.valueOf(VIEWS_SQL)} ${settings.search_path}` };
  }

  private async valueOf(sql: string): Promise<string> {
    const statement = this.statements.get(sql) ?? (await this.connection.prepare(sql));
    this.statements.set(sql, statement);
    return String((await statement.run()).getChunk(0).getColumnVector(0).getItem(0));
  }
}
