import { quoteIdentifier } from "../../../core/sql/quote.js";
import { rowsOf } from "../catalogue.js";
import { requireNothingSkipped } from "../results/nothing-skipped.js";
import type { Sandbox } from "../sandbox.js";

/** Text is kept as a dictionary if its values repeat this often in the first rows, and are not too many in all. */
const SAMPLE_ROWS = 500_000;
const LEAST_REPEATS = 4;
const MOST_WORDS = 250_000;

/** It fails when it is read. `error()` would too, but is volatile, and that turns some joins into cross products. */
const NOT_COPIED = "CAST(CAST('not copied' AS INTEGER) AS VARCHAR)";

export interface Column {
  name: string;
  type: string;
}

/** Decodes some columns of one scan into a table, and makes a view of it that has the scan's own columns. */
export class Copier {
  /** Columns go by their place here, so that no name from a file can clash with one of ours. */
  private readonly scan: string;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly view: string,
    select: string,
    private readonly columns: Column[],
  ) {
    this.scan = `(${select}) AS scan(${columns.map((_, place) => `c${place}`).join(", ")})`;
  }

  /** Throws unless the view has the scan's names, types and number of rows. */
  async copy(wanted: Column[], rows: number): Promise<void> {
    const { view, columns } = this;
    const [stored, joins, shown]: [string[], string[], string[]] = [[], [], []];
    for (const [place, column] of columns.entries()) {
      const [name, words] = [`c${place}`, `${view}_words${place}`];
      const isWanted = wanted.includes(column);
      const isCoded = isWanted && column.type === "VARCHAR" && (await this.makeDictionary(name, words));
      if (isWanted) stored.push(isCoded ? `${words}.code AS ${name}` : name);
      // A join finds the codes several times faster than a cast does.
      if (isCoded) joins.push(`LEFT JOIN ${words} ON ${words}.word = ${name}`);
      // The other columns keep their place, so that names and stars mean what they did.
      const value = isWanted && !isCoded ? name : `CAST(${isWanted ? name : NOT_COPIED} AS ${column.type})`;
      shown.push(`${value} AS ${quoteIdentifier(column.name)}`);
    }
    await this.decode(`CREATE TABLE ${view}_rows AS SELECT ${stored.join(", ")} FROM ${this.scan} ${joins.join(" ")}`);
    await this.sandbox.connection.run(`CREATE VIEW ${view} AS SELECT ${shown.join(", ")} FROM ${view}_rows`);
    const hasSameColumns = JSON.stringify(await describe(this.sandbox, `FROM ${view}`)) === JSON.stringify(columns);
    if (!hasSameColumns || (await countRows(this.sandbox, `FROM ${view}_rows`)) !== rows) {
      throw new Error("The copy differs from its scan.");
    }
  }

  /** DuckDB scans text in memory several times slower than numbers, and looks a code up only for the rows that need it. */
  private async makeDictionary(column: string, words: string): Promise<boolean> {
    const values = `SELECT ${column} AS word FROM ${this.scan}`;
    const repeats = `FROM (${values} LIMIT ${SAMPLE_ROWS}) SELECT 1 HAVING count(*) >= ${LEAST_REPEATS} * approx_count_distinct(word)`;
    if ((await countRows(this.sandbox, repeats)) === 0) return false;
    await this.decode(`CREATE TABLE ${words} AS SELECT DISTINCT word FROM (${values}) WHERE word IS NOT NULL`);
    const size = await countRows(this.sandbox, `FROM ${words}`);
    const fits = size > 0 && size <= MOST_WORDS;
    await this.sandbox.connection.run(
      fits
        ? `CREATE TYPE ${words}_code AS ENUM (FROM ${words});
          CREATE OR REPLACE TABLE ${words} AS SELECT word, CAST(word AS ${words}_code) AS code FROM ${words}`
        : `DROP TABLE ${words}`,
    );
    return fits;
  }

  /** Reads the files as any reference does, and is held to the same proof. */
  private async decode(statement: string): Promise<void> {
    await this.sandbox.switchTo("reference");
    await this.sandbox.connection.run(statement);
    requireNothingSkipped(this.sandbox.profile.read(), true);
  }
}

export function describe({ connection }: Sandbox, select: string): Promise<Column[]> {
  return rowsOf(connection, `SELECT column_name AS name, column_type AS type FROM (DESCRIBE ${select})`);
}

export async function countRows({ connection }: Sandbox, select: string): Promise<number> {
  const [row] = await rowsOf<{ rows: string }>(connection, `SELECT count(*) AS rows FROM (${select})`);
  return Number(row?.rows);
}
