import type { DuckDBValue } from "@duckdb/node-api";
import type { Budget } from "../../../core/source.js";
import { bringToDisk, type OnDisk } from "../../../metadata/files/local-copies.js";
import { filesOpened } from "../../../metadata/files/table.js";
import type { Footers } from "../../../metadata/layout/footers.js";
import { failureOf } from "../failure.js";
import { Sandbox } from "../sandbox.js";
import { scanWithPlaces } from "./table-scan.js";

/** What DuckDB did with one condition. */
export interface Trace {
  /** Indexes into the table's row groups. */
  read: Set<number>;
  rows: number;
  /** The filters that it pushed into the scan, in its own words. */
  pushed: string;
}

/** The rows of one row group that pass each filter alone, and together with all before it. */
export interface Matches {
  alone: number[];
  surviving: number[];
}

/** Asks DuckDB itself which row groups it reads, so there is no model of its pruning that could be wrong. */
export class Probe {
  private constructor(
    private readonly sandbox: Sandbox,
    private readonly footers: Footers,
    private readonly scan: string,
    private readonly onDisk: OnDisk,
  ) {}

  static async open(footers: Footers, budget: Budget, scratch: string): Promise<Probe> {
    const onDisk = await bringToDisk(footers.files, scratch);
    const scan = await scanWithPlaces(footers, onDisk);
    const sandbox = await Sandbox.create(budget, scratch);
    await sandbox.connection.run("CALL enable_logging(['PhysicalOperator'])");
    await sandbox.lockTo(filesOpened(footers.files.map(onDisk)));
    // Within one transaction the clock stands still, so now() is the same in every run.
    await sandbox.connection.run("BEGIN");
    return new Probe(sandbox, footers, scan, onDisk);
  }

  async trace(condition: string): Promise<Trace> {
    await this.sandbox.switchTo("pruned");
    await this.ask("CALL truncate_duckdb_logs()");
    // A bare count could be answered from the footers, and would show no group as read.
    const [[rows] = []] = await this.ask(`SELECT count(*), sum(file_row_number) FROM ${this.scan} WHERE ${condition}`);
    const events = "FROM duckdb_logs_parsed('PhysicalOperator') WHERE event = 'ReadRowGroup'";
    const read = await this.ask(`SELECT info['file'], info['row_group_id'] ${events}`);
    const [[pushed] = []] = await this.ask(`SELECT parameters['Filters'] ${events} LIMIT 1`);
    const firstGroups = new Map(this.footers.files.map(this.onDisk).map(({ path, firstGroup }) => [path, firstGroup]));
    // The log also has the files of deletes, which are none of the table's.
    const groups = read
      .filter(([path]) => firstGroups.has(String(path)))
      .map(([path, group]) => (firstGroups.get(String(path)) ?? 0) + Number(group));
    if (groups.length === 0 && Number(rows) > 0)
      throw new Error("DuckDB's log does not name the row groups that it read.");
    return { read: new Set(groups), rows: Number(rows), pushed: String(pushed ?? "") };
  }

  /** By row group, with pruning off. A filter may rely on an earlier one to keep away rows that it would fail on. */
  async matches(filters: string[]): Promise<Matches[]> {
    const flags = filters.map((sql, index) => `TRY(CASE WHEN ${sql} THEN true END) AS f${index}`);
    const names = filters.map((_, index) => `f${index}`);
    const conditions = [...names, ...names.map((_, index) => names.slice(0, index + 1).join(" AND "))];
    const { groups, rows } = this.footers;
    const places = groups.map(({ fileIndex, firstRow, rows }, index) => [index, fileIndex, firstRow, firstRow + rows]);
    // Rows meet their group in a hash join on buckets of about a group's size, so nothing is sorted or kept.
    const width = Math.ceil(rows / groups.length) || 1;
    await this.sandbox.switchTo("reference");
    const counts = await this.ask(
      `WITH places AS MATERIALIZED (
        SELECT p[1] AS id, p[2] AS file, p[3] AS low, p[4] AS high, unnest(range(low // ${width}, high // ${width} + 1)) AS bucket
        FROM unnest($1::VARCHAR::BIGINT[][]) AS given(p))
      SELECT id, ${conditions.map((condition) => `count(*) FILTER (${condition})`).join(", ")}
      FROM (SELECT file_index::BIGINT AS in_file, file_row_number AS at_row, ${flags.join(", ")} FROM ${this.scan})
      JOIN places ON in_file = file AND at_row // ${width} = bucket AND at_row >= low AND at_row < high
      GROUP BY id`,
      [JSON.stringify(places)],
    );
    const byGroup = new Map(counts.map(([id, ...values]) => [Number(id), values.map(Number)]));
    return groups.map((_, index) => {
      const values = byGroup.get(index) ?? conditions.map(() => 0);
      return { alone: values.slice(0, filters.length), surviving: values.slice(filters.length) };
    });
  }

  async countUnpruned(condition: string): Promise<number> {
    await this.sandbox.switchTo("reference");
    const [[rows] = []] = await this.ask(`SELECT count(*) FROM ${this.scan} WHERE ${condition}`);
    return Number(rows);
  }

  /** The text of each constant as a value of the column, or null where it is none. */
  async spell(column: string, constants: string[]): Promise<(string | null)[]> {
    const [[, type] = []] = await this.ask(`DESCRIBE SELECT ${column} FROM ${this.scan}`);
    const [texts = []] = await this.ask(`SELECT ${constants.map((sql) => `TRY_CAST((${sql}) AS ${type})::VARCHAR`)}`);
    return texts.map((text) => (text === null ? null : String(text)));
  }

  close(): void {
    this.sandbox.close();
  }

  private async ask(sql: string, values?: DuckDBValue[]): Promise<DuckDBValue[][]> {
    try {
      return (await this.sandbox.connection.runAndReadAll(sql, values)).getRows();
    } catch (error) {
      // A failure may have ended the transaction.
      await this.sandbox.connection.run("ROLLBACK; BEGIN");
      throw failureOf(error);
    }
  }
}
